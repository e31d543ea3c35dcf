package parse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"edgelog/store/block"
)

// Fields say what must not be stored. A glob names paths such as net.ip, and all that they hold;
// * stands for any run of characters, and letter case is ignored.
type Fields struct {
	Keep   []string    `toml:"keep_fields"` // if any, other fields are dropped; keys that give parts stay
	Drop   []string    `toml:"drop_fields"` // even keys that would give parts
	Redact []Redaction `toml:"redact"`
}

// A Redaction replaces what Pattern matches, or else the whole value, in the fields that Field
// names, or else anywhere.
type Redaction struct {
	Field   string `toml:"field"`   // a glob
	Pattern string `toml:"pattern"` // a regular expression
	With    string `toml:"with"`    // "[redacted]" if empty; $1 is Pattern's first group
}

// rules are Fields, compiled.
type rules struct {
	Fields
	patterns []*regexp.Regexp // of each redaction, or nil
	byField  bool             // some rule names fields
}

// A fate is what rules say of one node.
type fate struct {
	rules           *rules
	dropped, unkept bool
	redactions      []int
	partRedactions  []int // if it gives its part, by whose name they may call it
}

// IsEmpty reports that everything is kept.
func (f *Fields) IsEmpty() bool { return len(f.Keep)+len(f.Drop)+len(f.Redact) == 0 }

// Hides reports whether a rule drops or redacts a path by name.
func (f *Fields) Hides(path string) bool {
	return slices.ContainsFunc(f.Drop, func(glob string) bool { return namesPath(glob, path) }) ||
		slices.ContainsFunc(f.Redact, func(r Redaction) bool { return r.Field != "" && namesPath(r.Field, path) })
}

func (f *Fields) equal(other *Fields) bool {
	return slices.Equal(f.Keep, other.Keep) && slices.Equal(f.Drop, other.Drop) && slices.Equal(f.Redact, other.Redact)
}

// compile makes a rule that it cannot read redact everything, and says so.
func (f *Fields) compile() (r *rules, err error) {
	r = &rules{Fields: Fields{slices.Clone(f.Keep), slices.Clone(f.Drop), slices.Clone(f.Redact)}, byField: len(f.Keep)+len(f.Drop) > 0}
	for _, redaction := range f.Redact {
		expression, bad := compiled(redaction.Pattern)
		if bad != nil {
			err = fmt.Errorf("the pattern to redact is no regular expression: %w", bad)
		} else if redaction.Field == "" && redaction.Pattern == "" {
			err = errors.New("a rule to redact needs a field, a pattern or both")
		}
		r.patterns, r.byField = append(r.patterns, expression), r.byField || redaction.Field != ""
	}
	return r, err
}

var partNames = [block.Field]string{block.Stamp: "ts", block.Device: "device", block.Type: "type", block.Level: "level",
	block.Module: "module", block.Msg: "msg", block.Seq: "seq"}

func (r *rules) fateOf(n *node) *fate {
	if n.fate != nil && n.fate.rules == r {
		return n.fate
	}
	path := strings.ReplaceAll(strings.TrimPrefix(string(n.path), "."), "[]", "")
	if n.path == "" {
		path = partNames[block.Msg]
	}
	names := func(glob string) bool { return namesPath(glob, path) }
	f := &fate{rules: r, unkept: len(r.Keep) > 0 && !slices.ContainsFunc(r.Keep, names)}
	// No rule could be checked against a path that was cut short.
	f.dropped = slices.ContainsFunc(r.Drop, names) || r.byField && len(n.path) >= block.MaxPathBytes
	for i, redaction := range r.Redact {
		applies := redaction.Field == "" || names(redaction.Field)
		if applies {
			f.redactions = append(f.redactions, i)
		}
		if applies || n.role != block.Field && redaction.Field == partNames[n.role] {
			f.partRedactions = append(f.partRedactions, i)
		}
	}
	n.fate = f
	return f
}

func (r *rules) keeps(n *node) bool {
	f := r.fateOf(n)
	return !f.dropped && !f.unkept
}

// namesPath reports whether a glob fits a path, or the path of something that holds it.
func namesPath(glob, path string) bool {
	pieces := strings.Split(strings.ToLower(strings.ReplaceAll(glob, "[]", ""))+".", "*")
	rest, ok := strings.CutPrefix(strings.ToLower(path)+".", pieces[0])
	for _, piece := range pieces[1:] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok
}

// mayHide reports whether a key, wherever it stands, could be one whose value must not be stored.
func (r *rules) mayHide(key string) bool {
	names := func(glob string) bool {
		for segment := range strings.SplitSeq(glob, ".") {
			if segment != "*" && namesPath(segment, key) {
				return true
			}
		}
		return namesPath(glob, key)
	}
	return slices.ContainsFunc(r.Drop, names) || slices.ContainsFunc(r.Redact, func(r Redaction) bool { return r.Field != "" && names(r.Field) }) ||
		len(r.Keep) > 0 && !slices.ContainsFunc(r.Keep, func(glob string) bool { return namesPath(glob, key) }) && !isDefaultKey(normalKey(key))
}
