package view

import (
	"slices"
	"strings"

	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// storedWords picks the texts that only a record's own values can hold, so that the store may search for them.
func (v *View) storedWords(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		searcher := scan.NewSearcher(text, false)
		has := func(made string) bool { return searcher.In([]byte(made)) }
		for level := record.Trace; level <= record.Fatal; level++ { // however the record spelled it
			if has(level.String()) {
				return true
			}
		}
		// A comma or a space at its start may be what joins a list.
		return strings.Contains(text, ",") || strings.HasPrefix(text, " ") ||
			slices.ContainsFunc(v.fields, func(f *field) bool { return f.mayMake(text, has) })
	})
}

// mayMake is false if the field shows text only where a value has it.
func (f *field) mayMake(text string, has func(made string) bool) bool {
	switch {
	case f.source != nil, f.log != nil, slices.Contains(f.paths(), "received"), f.number != nil && f.number.mayMake(text):
		return true
	case f.Kind == Template:
		return strings.Contains(text, "?") || f.number != nil && strings.Contains(text, " ") || f.template.MayMake(text, has)
	case f.bits != nil:
		return slices.ContainsFunc(f.bits.of[:], has) || has(f.bits.none) || strings.Trim(strings.ToLower(text), "0123456789abcdefx") == ""
	case f.names != nil:
		for _, name := range f.names.exact {
			if has(name) {
				return true
			}
		}
	}
	return false
}

// mayMake holds for some of a number, some of the unit, or the end of one and the start of the other.
func (n *numberFormat) mayMake(text string) bool {
	rest := strings.TrimLeft(text, "0123456789-"+n.mark+n.thousands)
	return strings.Contains(strings.ToLower(n.unit), strings.ToLower(rest))
}
