package block

import (
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
	"edgelog/store/record"
)

// maxDepth is deeper than any record that the parser takes. It stops the recursion on a corrupt block.
const maxDepth = 128

// A member is a key of a shape, or the elements of an array.
type member struct {
	key, exactKey []byte // quoted, with the colon; or a template's literal text
	role          Role
	spelling      Spelling
	column        int
}

// A cursor is the next cell of a column that the row being written out has not used.
type cursor struct {
	walk uint64
	next int
}

// A quotedValue is the JSON of one of a pattern's values, kept for the cells that share it.
type quotedValue struct {
	value uint32
	exact bool
	json  []byte
}

// A walk writes out one row.
type walk struct {
	frame *Frame
	row   uint32
	exact bool // keep parts, and bytes that are not UTF-8
}

// AppendRaw appends a record as it was sent.
func (f *Frame) AppendRaw(dst []byte, row uint32) []byte {
	return f.appendRecord(dst, walk{f, row, true})
}

// AppendFields appends the JSON object of a record's keys that gave no part, or nothing if it has none.
func (f *Frame) AppendFields(dst []byte, row uint32) []byte {
	w := walk{f, row, false}
	with := f.appendRecord(dst, w)
	if members := w.template(); members != nil {
		if len(with) > len(dst) {
			with = with[:len(with)-len("}")]
		} else {
			with = append(with, '{')
		}
		with = w.members(with, len(dst)+1, members, nil, 0)
	}
	if len(with) <= len(dst)+len("{}") {
		return with[:len(dst)]
	}
	return with
}

func (f *Frame) appendRecord(dst []byte, w walk) []byte {
	f.walk++
	return w.value(dst, f.block.pathless(Field), 0)
}

// IsLine reports whether a record is text rather than JSON.
func (f *Frame) IsLine(row uint32) bool {
	column := f.block.pathless(Field)
	if column < 0 {
		return false
	}
	c := f.Outline(column)
	cell, end := c.Cells(row)
	return cell < end && c.Patterns[c.PatternOf[c.Values[cell]]].Text.Kind() == pattern.Line
}

// AppendPart appends the text of a record's part, and returns its kind, which is 0 if it is absent.
func (f *Frame) AppendPart(dst []byte, row uint32, role Role) ([]byte, pattern.Kind) {
	for column, end := f.block.WithRole(role); column < end; column++ {
		c := f.Column(column)
		if cell, end := c.Cells(row); cell < end {
			value := c.Values[cell]
			if kind := c.Patterns[c.PatternOf[value]].Text.Kind(); kind.Scalar() {
				return c.AppendText(dst, value), kind
			}
		}
	}
	return dst, 0
}

// next takes the row's next value from a column.
func (w walk) next(column int) (c *Column, value uint32, ok bool) {
	if column >= 0 {
		c = w.frame.Column(column)
		if c.cursor.walk != w.frame.walk {
			c.cursor = cursor{w.frame.walk, c.firstCell(w.row)}
		}
		if cell := c.cursor.next; cell < len(c.Rows) && c.Rows[cell] == w.row {
			c.cursor.next++
			return c, c.Values[cell], true
		}
	}
	w.frame.fail(pack.Damaged("a record lacks a value that its shape names"))
	return nil, 0, false
}

// firstCell is quickest if rows are written out in order, as the cursor is then nearly there.
func (c *Column) firstCell(row uint32) int {
	if c.Dense {
		return int(row)
	}
	if next := c.cursor.next; next > 0 && next <= len(c.Rows) && c.Rows[next-1] < row {
		return Seek(c.Rows, next, row)
	}
	return Seek(c.Rows, 0, row)
}

func (w walk) value(dst []byte, column, depth int) []byte {
	if depth > maxDepth {
		column = -1
	}
	c, value, ok := w.next(column)
	if !ok {
		return dst
	}
	switch p := &c.Patterns[c.PatternOf[value]]; p.Text.Kind() {
	case pattern.String:
		return w.quoted(dst, c, p, value)
	case pattern.Line:
		if w.exact {
			return w.line(dst)
		}
		return dst
	case pattern.Template, pattern.ShuffledTemplate:
		w.frame.fail(pack.Damaged("a record's value is a template"))
		return dst
	case pattern.Array:
		dst = append(dst, '[')
		for i := int64(0); i < c.Var(value, 0) && w.frame.err == nil; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = w.value(dst, w.frame.membersOf(c, p)[0].column, depth+1)
		}
		return append(dst, ']')
	case pattern.Object:
		return w.object(dst, w.frame.membersOf(c, p), nil, depth)
	case pattern.Shuffled:
		var order [MaxShuffled]uint8
		for i := range order {
			order[i] = uint8(i)
		}
		members := w.frame.membersOf(c, p)
		if len(members) > MaxShuffled || !unshuffle(order[:len(members)], c, value) {
			w.frame.fail(pack.Damaged("an object's keys have no order"))
			return dst
		}
		return w.object(dst, members, order[:], depth)
	}
	return c.AppendText(dst, value)
}

func (w walk) object(dst []byte, members []member, order []uint8, depth int) []byte {
	return w.members(append(dst, '{'), len(dst)+1, members, order, depth)
}

// members finishes an object whose first member is at start.
func (w walk) members(dst []byte, start int, members []member, order []uint8, depth int) []byte {
	for i := range members {
		m := &members[i]
		if order != nil {
			m = &members[order[i]]
		}
		if !w.exact && m.role != Field {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if w.exact {
			dst = append(dst, m.exactKey...)
		} else {
			dst = append(dst, m.key...)
		}
		dst = w.value(dst, m.column, depth+1)
	}
	return append(dst, '}')
}

// quoted keeps the JSON of a constant, and of a value that the next cell shares, as a device's rows do its address.
func (w walk) quoted(dst []byte, c *Column, p *Pattern, value uint32) []byte {
	const maxKeptBytes = 128
	isConstant := len(p.Slots) == 0
	if last := &p.quoted; last.json != nil && (isConstant || last.value == value) && last.exact == w.exact {
		return append(dst, last.json...)
	}
	start, text := len(dst), c.AppendText(w.frame.text[:0], value)
	w.frame.text = text
	if w.exact {
		dst = record.AppendQuotedExact(dst, text)
	} else {
		dst = record.AppendQuoted(dst, text)
	}
	if next := c.cursor.next; next < len(c.Values) && (isConstant || c.Values[next] == value) && len(text) <= maxKeptBytes {
		p.quoted = quotedValue{value, w.exact, w.frame.keep(dst[start:])}
	}
	return dst
}

// membersOf finds the columns that the values of an object's or array's pattern go on in.
func (f *Frame) membersOf(c *Column, p *Pattern) []member {
	if p.members != nil {
		return p.members
	}
	path := c.Name.Path()
	if p.Text.Kind() == pattern.Array {
		p.members = append(f.members.Take(1)[:0], member{column: f.block.Find(NameOf(Field, path.Element()))})
		return p.members
	}
	count := 0
	for r := pack.NewReader(p.Text.Members()); r.Len() > 0; r.Bytes() {
		r.Take(1)
		count++
	}
	p.members = f.members.Take(count)
	r := pack.NewReader(p.Text.Members())
	for i := range p.members {
		role, spelling, key := readMember(&r)
		m := member{role: role, spelling: spelling, key: key, column: -1}
		switch {
		case role == Layout:
			p.members[i] = m
			continue
		case role != Field && len(key) == 0 && p.Text.Kind().IsTemplate():
			m.column = f.block.Find(NameOf(role, ""))
		default:
			m.column = f.block.Find(NameOf(role, path.Member(key)))
		}
		f.text = append(record.AppendQuoted(f.text[:0], key), ':')
		m.key = f.keep(f.text)
		f.text = append(record.AppendQuotedExact(f.text[:0], key), ':')
		m.exactKey = f.keep(f.text)
		p.members[i] = m
	}
	f.fail(r.Err())
	return p.members
}
