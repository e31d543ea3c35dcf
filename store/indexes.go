package store

import (
	"slices"
	"strings"

	"edgelog/store/block"
	"edgelog/store/scan"
	"edgelog/store/segment"
)

// DefaultKeywords are the words that people look for when something is broken.
var DefaultKeywords = []string{"timeout", "timed out", "panic", "watchdog", "exception", "assert", "fail", "reboot", "reset", "overflow", "out of memory", "denied", "refused"}

func (s *Store) indexing(stream string) (indexing segment.Indexing) {
	keywords := s.options.Keywords
	if keywords == nil {
		keywords = DefaultKeywords
	}
	for _, keyword := range keywords {
		indexing.Keywords = append(indexing.Keywords, strings.ToLower(keyword))
	}
	if paths := s.options.Indexes[stream]; len(paths) > 0 {
		indexing.Fields = func(name block.Name) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return scan.Columns(path)(name) })
		}
	}
	return indexing
}
