package block

import (
	"cmp"
	"slices"
	"strings"
)

type sourceColumn struct{ source, column int32 }

// noSource marks Head and Rank, which are gathered even if no source has them.
const noSource = -1

// sourceColumns are the columns of some sources, in order of name.
type sourceColumns struct {
	sources []*Block
	columns []sourceColumn
}

func (s *sourceColumns) nameOf(c sourceColumn) Name {
	if c.source == noSource {
		return roleNames[c.column]
	}
	return s.sources[c.source].columns[c.column].name
}

// listColumns lists the columns of the sources that give rows. A map would take many times the memory when no two records share a key.
func (g *Gatherer) listColumns(sources []*Block) sourceColumns {
	s, count := sourceColumns{sources: sources}, 2
	for source, b := range sources {
		if len(g.placesOf(source)) > 0 {
			count += len(b.columns)
		}
	}
	s.columns = append(make([]sourceColumn, 0, count), sourceColumn{noSource, int32(Head)}, sourceColumn{noSource, int32(Rank)})
	for source, b := range sources {
		for column := 0; len(g.placesOf(source)) > 0 && column < len(b.columns); column++ {
			s.columns = append(s.columns, sourceColumn{int32(source), int32(column)})
		}
	}
	slices.SortFunc(s.columns, func(a, b sourceColumn) int { return strings.Compare(string(s.nameOf(a)), string(s.nameOf(b))) })
	return s
}

func (s *sourceColumns) byName(yield func(Name, []sourceColumn) bool) {
	for rest := s.columns; len(rest) > 0; {
		name, count := s.nameOf(rest[0]), 1
		for count < len(rest) && s.nameOf(rest[count]) == name {
			count++
		}
		slices.SortFunc(rest[:count], func(a, b sourceColumn) int { return cmp.Compare(a.source, b.source) })
		if !yield(name, rest[:count]) {
			return
		}
		rest = rest[count:]
	}
}
