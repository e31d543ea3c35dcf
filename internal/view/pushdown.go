package view

import (
	"slices"
	"strings"

	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// textsForStore picks the search texts that can match only a record's stored values, and nothing that the
// view adds. The store can search for those itself.
func (v *View) textsForStore(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		searcher := scan.NewSearcher(text, false)
		isIn := func(added string) bool { return searcher.In([]byte(added)) }
		for level := record.Trace; level <= record.Fatal; level++ { // however the record spelled it
			if isIn(level.String()) {
				return true
			}
		}
		// A comma or a space at its start may be what joins a list.
		return strings.Contains(text, ",") || strings.HasPrefix(text, " ") ||
			slices.ContainsFunc(v.fields, func(f *field) bool { return f.mayAddText(text, isIn) })
	})
}

// mayAddText reports whether the field could show the text although no stored value contains it.
func (f *field) mayAddText(text string, isIn func(added string) bool) bool {
	switch {
	case f.source != nil, f.log != nil, slices.Contains(f.paths(), "received"), f.number != nil && f.number.mayAddText(text):
		return true
	case f.Kind == Template:
		return strings.Contains(text, "?") || f.number != nil && strings.Contains(text, " ") || f.template.MayMake(text, isIn)
	case f.bits != nil:
		return slices.ContainsFunc(f.bits.of[:], isIn) || isIn(f.bits.none) || strings.Trim(strings.ToLower(text), "0123456789abcdefx") == ""
	case f.names != nil:
		for _, name := range f.names.exact {
			if isIn(name) {
				return true
			}
		}
	}
	return false
}

// mayAddText reports whether the text could be part of a formatted number, of its unit, or of the two together.
func (n *numberFormat) mayAddText(text string) bool {
	rest := strings.TrimLeft(text, "0123456789-"+n.mark+n.thousands)
	return strings.Contains(strings.ToLower(n.unit), strings.ToLower(rest))
}
