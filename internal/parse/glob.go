package parse

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"edgelog/internal/parse/lex"
	"edgelog/internal/text/wildcard"
)

// A glob is a rule's field, in which * matches any characters. Like the paths that it is tried on,
// it is in lower case and has a dot at each end.
type glob struct {
	fromStart, fromAnyKey wildcard.Pattern
	lastWord              []byte // text that the last key must have, which may be empty
}

func newGlob(field string) glob {
	text := string(dotted(field))
	last := strings.TrimSuffix(strings.TrimSuffix(text, "."), "*")
	return glob{wildcard.Star(text + "*"), wildcard.Star("*" + text + "*"), []byte(last[strings.LastIndexAny(last, ".*")+1:])}
}

// newRedactionGlob lets a name with no dot fit at any depth, since a secret is one wherever it stands.
// A dot in front holds such a name to the top of the record.
func newRedactionGlob(field string) glob {
	if strings.Contains(field, ".") {
		return newGlob(strings.TrimPrefix(field, "."))
	}
	g := newGlob(field)
	g.fromStart = g.fromAnyKey
	return g
}

// dotted spells a path for globs, which do not tell an array from its elements.
func dotted(path string) []byte {
	return bytes.ToLower(bytes.ReplaceAll([]byte("."+path+"."), []byte("[]"), nil))
}

// names reports whether the glob fits a path, or the path of something that holds it.
func (g glob) names(path []byte) bool { return g.fromStart.Matches(path) }

// namesPartOf is names from any key of the path on.
func (g glob) namesPartOf(path []byte) bool { return g.fromAnyKey.Matches(path) }

// appendLower is bytes.ToLower with no allocation.
func appendLower(dst, text []byte) []byte {
	for _, r := range lex.Borrow(text) {
		if r >= utf8.RuneSelf {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		} else if dst = append(dst, byte(r)); 'A' <= r && r <= 'Z' {
			dst[len(dst)-1] += 'a' - 'A'
		}
	}
	return dst
}
