package block

import (
	"iter"
	"math"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// A template is a text record with its values taken out: literal text, and members as in an object's
// shape. It also lists the fields that are in no record's text, such as its source's labels. A row has
// at most one, in the column of the role Layout.

// A Spelling says how a template's member is written in its line.
type Spelling byte

// The spellings.
const (
	Plain     Spelling = iota
	Hidden             // not at all
	Doubled            // with each double quote twice, as in CSV
	Escaped            // with a backslash for quotes, backslashes, line ends and tabs, as in logfmt
	Bracketed          // with a backslash before quotes, backslashes and ], as in syslog
	Comma              // with a decimal comma
	spellings
)

// A member's first byte has its role below this bit, and its spelling from it on.
const spellingShift = 4

// respelled lists the bytes that each spelling writes otherwise, and how.
var respelled = [spellings][]struct {
	plain   byte
	spelled string
}{
	Doubled:   {{'"', `""`}},
	Escaped:   {{'"', `\"`}, {'\\', `\\`}, {'\n', `\n`}, {'\r', `\r`}, {'\t', `\t`}},
	Bracketed: {{'"', `\"`}, {'\\', `\\`}, {']', `\]`}},
	Comma:     {{'.', ","}},
}

// Append appends a value as its line spells it.
func (s Spelling) Append(dst, value []byte) []byte {
	copied := 0
	for i, c := range value {
		for _, r := range respelled[s] {
			if c == r.plain {
				dst, copied = append(append(dst, value[copied:i]...), r.spelled...), i+1
			}
		}
	}
	return append(dst, value[copied:]...)
}

// AppendValue undoes Append. It reports false for text that Append would not have written.
func (s Spelling) AppendValue(dst, text []byte) ([]byte, bool) {
	for at := 0; at < len(text); {
		c, length, isBare := text[at], 1, false
		for _, r := range respelled[s] {
			if end := at + len(r.spelled); end <= len(text) && string(text[at:end]) == r.spelled {
				c, length, isBare = r.plain, len(r.spelled), false
				break
			}
			isBare = isBare || c == r.plain
		}
		if isBare {
			return dst, false
		}
		dst, at = append(dst, c), at+length
	}
	return dst, true
}

// AppendLiteral adds text to a template, which starts as its Kind alone.
func AppendLiteral(template pattern.Pattern, text []byte) pattern.Pattern {
	if len(text) == 0 {
		return template
	}
	return AppendMember(template, Layout, text)
}

// AppendSpelled adds a member, as AppendMember gave it, to a template.
func AppendSpelled(template pattern.Pattern, member []byte, spelling Spelling) pattern.Pattern {
	return append(append(template, member[0]|byte(spelling)<<spellingShift), member[1:]...)
}

// Seams yields all the text that a template's line may have outside its values.
// It yields nil where two values meet with nothing between them.
func Seams(template pattern.Pattern) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if template.Kind() == pattern.ShuffledTemplate && (!yield(openingBrace.key) || !yield(closingBrace.key)) {
			return
		}
		afterValue := false
		for r := pack.NewReader(template.Members()); r.Len() > 0; {
			role, spelling, text := readMember(&r)
			if role == Layout && !yield(text) || role != Layout && spelling != Hidden && afterValue && !yield(nil) {
				return
			}
			for _, r := range respelled[spelling] {
				if !yield([]byte(r.spelled)) {
					return
				}
			}
			afterValue = role != Layout && (afterValue || spelling != Hidden)
		}
	}
}

func readMember(r *pack.Reader) (Role, Spelling, []byte) {
	first := r.Count(math.MaxInt8)
	role, spelling := Role(first&(1<<spellingShift-1)), Spelling(first>>spellingShift)
	if spelling >= spellings {
		r.Fail()
		spelling = Plain
	}
	return role, spelling, r.Bytes()
}

// Templates returns the number of the block's column of templates, or -1.
func (b *Block) Templates() int {
	if last := len(b.columns) - 1; last >= 0 && b.columns[last].name.Role() == Layout {
		return last
	}
	return -1
}

// template returns the members of the row's template, or nil if it has none.
func (w walk) template() []member {
	column := w.frame.block.Templates()
	if column < 0 {
		return nil
	}
	c := w.frame.Column(column)
	cell, end := c.Cells(w.row)
	if cell == end {
		return nil
	}
	switch p := &c.Patterns[c.PatternOf[c.Values[cell]]]; p.Text.Kind() {
	case pattern.Template:
		return w.frame.membersOf(c, p)
	case pattern.ShuffledTemplate:
		return w.frame.unshuffleTemplate(c, c.Values[cell], w.frame.membersOf(c, p))
	}
	w.frame.fail(pack.Damaged("a record's template is no template"))
	return nil
}

// line writes a text record as it was sent.
func (w walk) line(dst []byte) []byte {
	members := w.template()
	if members == nil {
		dst, _ = w.frame.AppendPart(dst, w.row, Msg)
	}
	for i := range members {
		m := &members[i]
		if m.role == Layout {
			dst = append(dst, m.key...)
			continue
		}
		switch c, value, ok := w.next(m.column); {
		case !ok || m.spelling == Hidden:
		case !c.Patterns[c.PatternOf[value]].Text.Kind().Scalar():
			w.frame.fail(pack.Damaged("a line's value has no text"))
		case m.spelling == Plain:
			dst = c.AppendText(dst, value)
		default:
			w.frame.text = c.AppendText(w.frame.text[:0], value)
			dst = m.spelling.Append(dst, w.frame.text)
		}
	}
	return dst
}
