package scan

import "edgelog/internal/storage/pattern"

// A Searcher looks for a text as Query.Text does, in values that are not stored. It is not safe for concurrent use.
type Searcher struct{ needle *pattern.Needle }

// NewSearcher prepares a search.
func NewSearcher(text string, wholeWords bool) Searcher {
	return Searcher{pattern.NewNeedle(text, reachOf(wholeWords))}
}

// In reports whether a value has the text.
func (s Searcher) In(value []byte) bool { return s.needle.In(value) }

func reachOf(wholeWords bool) pattern.Reach {
	if wholeWords {
		return pattern.Words
	}
	return pattern.Anywhere
}
