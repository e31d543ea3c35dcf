package parse

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"edgelog/internal/parse/lex"
)

// A glob is the text between the stars of a rule's field. Like the paths that it is tried on,
// it is in lower case and has a dot at each end.
type glob [][]byte

func newGlob(field string) glob { return bytes.Split(dotted(field), []byte{'*'}) }

// newRedactionGlob lets a name with no dot fit at any depth, since a secret is one wherever it stands.
// A dot in front holds such a name to the top of the record.
func newRedactionGlob(field string) glob {
	if strings.Contains(field, ".") {
		return newGlob(strings.TrimPrefix(field, "."))
	}
	return append(glob{nil}, newGlob(field)...)
}

// dotted spells a path for globs, which do not tell an array from its elements.
func dotted(path string) []byte {
	return bytes.ToLower(bytes.ReplaceAll([]byte("."+path+"."), []byte("[]"), nil))
}

// names reports whether the glob fits a path, or the path of something that holds it.
func (g glob) names(path []byte) bool { return bytes.HasPrefix(path, g[0]) && g.namesPartOf(path) }

// namesPartOf is names from any key of the path on.
func (g glob) namesPartOf(path []byte) (ok bool) {
	for _, piece := range g {
		if _, path, ok = bytes.Cut(path, piece); !ok {
			break
		}
	}
	return ok
}

// lastWord returns text that the last key of the glob must have, which may be empty.
func (g glob) lastWord() []byte {
	last := bytes.TrimSuffix(g[len(g)-1], []byte{'.'})
	if len(last) == 0 && len(g) > 1 {
		last = g[len(g)-2]
	}
	return last[bytes.LastIndexByte(last, '.')+1:]
}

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
