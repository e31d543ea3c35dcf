package scan

import (
	"slices"
	"sort"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/segment"
)

// A sieve is the memory for testing a block's rows against conditions.
type sieve struct {
	hits, more []uint32 // rows that match in the columns so far, and in the one in hand
	matched    []uint8  // 1 for each of its patterns that does
	verdicts   []pattern.Verdict

	// For narrowAcross.
	lacking, crossing []uint32
	line              []byte
}

func (s *sieve) narrow(f *block.Frame, c *condition, rows []uint32, places *segment.Places, number int) []uint32 {
	if c.across != nil && f.Block().Templates() >= 0 {
		return s.narrowAcross(f, c, rows, places, number)
	}
	b := f.Block()
	s.hits = s.hits[:0]
	for column := 0; column < b.Columns() && len(s.hits) < len(rows); column++ {
		name := b.Name(column)
		if name.Role().IsVector() || !c.In(name) || places != nil && !places.Has(number, name) {
			continue
		}
		if decoded := s.judge(f, c, column); decoded != nil {
			s.more = s.match(slices.Grow(s.more[:0], len(rows))[:len(rows)], c, decoded, rows)
			s.addHits()
		}
	}
	if c.negated {
		return Without(rows, s.hits)
	}
	return append(rows[:0], s.hits...)
}

// addHits merges more into hits, from the back so that it needs no third list.
func (s *sieve) addHits() {
	if len(s.hits) == 0 {
		s.hits, s.more = s.more, s.hits
		return
	}
	i, j, all := len(s.hits), len(s.more), append(s.hits, s.more...)
	for j > 0 {
		if i > 0 && all[i-1] > s.more[j-1] {
			all[i+j-1], i = all[i-1], i-1
		} else {
			all[i+j-1], j = s.more[j-1], j-1
		}
	}
	s.hits = slices.Compact(all)
}

// judge fills s.verdicts, and decodes as much of the column as they call for. It gives nil if nothing can match.
func (s *sieve) judge(f *block.Frame, c *condition, column int) (decoded *block.Column) {
	outline, undecided := f.Outline(column), false
	s.verdicts = s.verdicts[:0]
	for i := range outline.Patterns {
		verdict, _ := c.Judge(outline.Patterns[i].Text)
		if s.verdicts = append(s.verdicts, verdict); verdict != pattern.None {
			decoded, undecided = outline, undecided || verdict != pattern.All
		}
	}
	if undecided {
		decoded = f.Column(column)
	}
	if f.Err() != nil {
		return nil
	}
	if undecided && c.ruleOut != nil {
		c.ruleOut(decoded, s.verdicts)
	}
	if !slices.ContainsFunc(s.verdicts, func(verdict pattern.Verdict) bool { return verdict != pattern.None }) {
		return nil
	}
	return decoded
}

// match fills the start of hits with those of the rows that have a matching value in a column.
func (s *sieve) match(hits []uint32, c *condition, column *block.Column, rows []uint32) []uint32 {
	switch {
	case !column.Dense:
		return s.matchCells(hits[:0], c, column, rows)
	case !slices.ContainsFunc(s.verdicts, isOpen):
		s.matched = s.matched[:0]
		for _, verdict := range s.verdicts {
			s.matched = append(s.matched, oneIf(verdict == pattern.All))
		}
		matched, patternOf, values, kept := s.matched, column.PatternOf, column.Values, 0
		for _, row := range rows {
			hits[kept] = row
			kept += int(matched[patternOf[values[row]]])
		}
		return hits[:kept]
	case len(column.PatternOf) < len(rows):
		return s.matchRuns(hits[:0], c, column, rows)
	}
	kept := 0
	for _, row := range rows {
		hits[kept] = row
		kept += int(oneIf(s.holds(c, column, column.Values[row])))
	}
	return hits[:kept]
}

func isOpen(verdict pattern.Verdict) bool { return verdict != pattern.None && verdict != pattern.All }

func oneIf(is bool) uint8 {
	if is {
		return 1
	}
	return 0
}

func (s *sieve) holds(c *condition, column *block.Column, value uint32) bool {
	verdict := s.verdicts[column.PatternOf[value]]
	return verdict != pattern.None && (verdict == pattern.All || c.matches(column, value))
}

// matchRuns tests each value once, and looks only at the rows of those that match.
func (s *sieve) matchRuns(hits []uint32, c *condition, column *block.Column, rows []uint32) []uint32 {
	for value := range uint32(len(column.PatternOf)) {
		if !s.holds(c, column, value) {
			continue
		}
		if len(rows) > 0 && column.Values[rows[0]] < value {
			rows = rows[sort.Search(len(rows), func(i int) bool { return column.Values[rows[i]] >= value }):]
		}
		for ; len(rows) > 0 && column.Values[rows[0]] == value; rows = rows[1:] {
			hits = append(hits, rows[0])
		}
	}
	return hits
}

// matchCells is for a column in which a row may have no cell, or several.
func (s *sieve) matchCells(hits []uint32, c *condition, column *block.Column, rows []uint32) []uint32 {
	last, matched := ^uint32(0), false
	for cell, row := range column.Rows {
		for len(rows) > 0 && rows[0] < row {
			rows = rows[1:]
		}
		if len(rows) == 0 {
			break
		}
		if rows[0] != row {
			continue
		}
		if value := column.Values[cell]; value != last {
			last, matched = value, s.holds(c, column, value)
		}
		if matched {
			hits, rows = append(hits, row), rows[1:]
		}
	}
	return hits
}
