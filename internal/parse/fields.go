package parse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"edgelog/internal/storage/block"
)

const redacted = "[redacted]"

// Fields say what must not be stored. A glob names paths such as net.ip, and all that they hold;
// * stands for any run of characters, and letter case is ignored.
type Fields struct {
	Keep   []string // if any, other fields are dropped; keys that give parts stay
	Drop   []string // even keys that would give parts
	Redact []Redaction
}

// A Redaction replaces what Pattern matches, or else the whole value, in the fields that Field
// names, or else anywhere.
type Redaction struct {
	Field   string `toml:"field"`   // a glob; one with no dot fits at any depth
	Pattern string `toml:"pattern"` // a regular expression
	With    string `toml:"with"`    // "[redacted]" if empty; $1 is Pattern's first group

	inheritedKeys *Keys // those of the stream that the rule was written for, if they are not the parser's
}

// Inherit returns f together with what base drops and redacts, which comes first. A redaction that names a
// part, such as msg, goes on hiding the key that gives that part under baseKeys, whatever f's own keys are.
func (f Fields) Inherit(keys Keys, base Fields, baseKeys Keys) Fields {
	joined := Fields{Keep: f.Keep, Drop: slices.Concat(base.Drop, f.Drop)}
	for _, redaction := range base.Redact {
		if keys != baseKeys {
			redaction.inheritedKeys = &baseKeys
		}
		joined.Redact = append(joined.Redact, redaction)
	}
	for _, redaction := range f.Redact {
		if !slices.Contains(base.Redact, redaction) { // a pattern may match its own replacement
			joined.Redact = append(joined.Redact, redaction)
		}
	}
	return joined
}

// IsEmpty reports that everything is kept.
func (f *Fields) IsEmpty() bool { return len(f.Keep)+len(f.Drop)+len(f.Redact) == 0 }

// Hides reports whether a rule drops or redacts a path by name.
func (f *Fields) Hides(path string) bool {
	r, _ := f.compile()
	return slices.ContainsFunc(r.named, func(r *rule) bool { return r.glob.names(dotted(path)) })
}

func (f *Fields) equal(other *Fields) bool {
	return slices.Equal(f.Keep, other.Keep) && slices.Equal(f.Drop, other.Drop) && slices.Equal(f.Redact, other.Redact)
}

// rules are Fields, compiled. They are not safe for concurrent use.
type rules struct {
	Fields
	keep       []glob
	redactions []*rule
	named      []*rule // the drops, and the redactions that have a field
	byField    bool    // some rule names fields

	// batchKey is the key of the array that the current record is an element of, as in ".metrics", or empty.
	// Paths then start with it, and a rule may name a value with or without it: as it was sent, or as it is stored.
	batchKey string
	// spent has the patterns that start with ^ and matched the current text line. They are about the start of a
	// line, then, and not about the start of each value in it.
	spent []*rule

	finder pairFinder
	lower  []byte
}

// A rule drops or redacts.
type rule struct {
	field   string
	glob    glob
	pattern *regexp.Regexp // nil for the whole value
	with    []byte         // nil to drop

	isAnchored bool // pattern matches only at the start of a text

	inheritedKeys *Keys
}

// namesInheritedPart reports whether a path gives the rule's part in the stream that the rule comes from.
func (r *rule) namesInheritedPart(path string) bool {
	if r.inheritedKeys == nil {
		return false
	}
	role, _ := r.inheritedKeys.roleOf(path)
	return role.Part() == r.field
}

// compile makes a rule that it cannot read redact everything, and says so.
func (f *Fields) compile() (r *rules, err error) {
	r = &rules{Fields: Fields{slices.Clone(f.Keep), slices.Clone(f.Drop), slices.Clone(f.Redact)}}
	for _, field := range f.Keep {
		r.keep = append(r.keep, newGlob(field))
	}
	for _, field := range f.Drop {
		r.named = append(r.named, &rule{field: field, glob: newGlob(field)})
	}
	for _, given := range f.Redact {
		expression, bad := compiled(given.Pattern)
		if bad != nil {
			err = fmt.Errorf("the pattern to redact is no regular expression: %w", bad)
		} else if given.Field == "" && given.Pattern == "" {
			err = errors.New("a rule to redact needs a field, a pattern or both")
		}
		redaction := &rule{given.Field, newRedactionGlob(given.Field), expression, []byte(cmp.Or(given.With, redacted)), isAnchored(given.Pattern), given.inheritedKeys}
		if r.redactions = append(r.redactions, redaction); given.Field != "" {
			r.named = append(r.named, redaction)
		}
	}
	r.byField = len(r.keep)+len(r.named) > 0
	return r, err
}

func isAnchored(pattern string) bool {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return false
	}
	program, err := syntax.Compile(parsed.Simplify())
	return err == nil && program.StartCond()&syntax.EmptyBeginText != 0
}

func (r *rule) drops() bool { return r.with == nil }

// apply never changes text in place, and its result must not be changed. Text may pass a rule several times, as a
// line, a wrapped record and a value, so a match within the rule's own replacement is left alone.
func (r *rule) apply(text []byte) []byte {
	switch {
	case r.pattern == nil:
		return r.with
	case !r.pattern.Match(text):
		return text
	case !bytes.Contains(text, r.with):
		return r.pattern.ReplaceAll(text, r.with)
	}
	var changed []byte
	copied := 0
	for _, match := range r.pattern.FindAllSubmatchIndex(text, -1) {
		start, end := match[0], match[1]
		if end-start > len(r.with) || !bytes.Contains(text[max(0, end-len(r.with)):min(len(text), start+len(r.with))], r.with) {
			changed, copied = r.pattern.Expand(append(changed, text[copied:start]...), r.with, text, match), end
		}
	}
	return append(changed, text[copied:]...)
}

// A treatment is what the rules do to the values of one node. It is worked out once.
type treatment struct {
	rules              *rules
	batchKey           string
	path               []byte // as globs want it
	dropped, isNotKept bool
	redactions         []*rule
	partRedactions     []*rule // if the node gives a part; these include the rules that name that part
}

func (r *rules) treatmentOf(n *node) *treatment {
	if n.treatment == nil || n.treatment.rules != r || n.treatment.batchKey != r.batchKey {
		n.treatment = r.findTreatment(strings.TrimPrefix(cmp.Or(string(n.path), block.Msg.Part()), "."), n.role)
		// No rule could be checked against a path that was cut short.
		n.treatment.dropped = n.treatment.dropped || r.byField && len(n.path) >= block.MaxPathBytes
	}
	return n.treatment
}

func (r *rules) findTreatment(path string, role block.Role) *treatment {
	f := &treatment{rules: r, batchKey: r.batchKey, path: append([]byte(r.batchKey), dotted(path)...)}
	f.isNotKept = r.isOutsideKept(f.path)
	f.dropped = slices.ContainsFunc(r.named, func(rule *rule) bool { return rule.drops() && r.names(rule.glob, f.path) })
	for _, redaction := range r.redactions {
		applies := redaction.field == "" || r.names(redaction.glob, f.path) || redaction.namesInheritedPart(path)
		if applies {
			f.redactions = append(f.redactions, redaction)
		}
		if applies || role != block.Field && redaction.field == role.Part() {
			f.partRedactions = append(f.partRedactions, redaction)
		}
	}
	return f
}

// enterBatch says that the next record is an element under a key. Like endRecord, it may be called on nil.
func (r *rules) enterBatch(key string) {
	if r != nil {
		r.batchKey = strings.TrimSuffix(string(dotted(key)), ".")
	}
}

// endRecord forgets what held only for a record's own values. It does not hold for its labels.
func (r *rules) endRecord() {
	if r != nil {
		r.batchKey, r.spent = "", r.spent[:0]
	}
}

// names reports whether a glob fits a path that starts with batchKey, or the rest of that path.
func (r *rules) names(g glob, path []byte) bool {
	return g.names(path) || r.batchKey != "" && g.names(path[len(r.batchKey):])
}

// isOutsideKept reports whether there are fields to keep, and a path is none of them.
func (r *rules) isOutsideKept(path []byte) bool {
	return len(r.keep) > 0 && !slices.ContainsFunc(r.keep, func(g glob) bool { return r.names(g, path) })
}

func (r *rules) keeps(n *node) bool {
	f := r.treatmentOf(n)
	return !f.dropped && !f.isNotKept
}

// mayHide reports whether a key, wherever it stands, could be one whose value must not be stored.
func (r *rules) mayHide(key string) bool {
	path := dotted(key)
	for _, rule := range r.named {
		for segment := range strings.SplitSeq(rule.field, ".") {
			if segment != "*" && newGlob(segment).names(path) {
				return true
			}
		}
		if rule.glob.names(path) {
			return true
		}
	}
	return r.isOutsideKept(append([]byte(r.batchKey), path...)) && !isDefaultKey(key)
}
