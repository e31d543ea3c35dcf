package scan

import (
	"slices"

	"edgelog/store/block"
	"edgelog/store/pattern"
	"edgelog/store/segment"
)

// A sieve is the memory for testing a block's rows against conditions.
type sieve struct {
	states   []rowState
	verdicts []pattern.Verdict

	// For narrowAcross.
	lacking, crossing []uint32
	line              []byte
}

type rowState uint8

const (
	ruledOut rowState = iota
	undecided
	found
)

func (s *sieve) narrow(f *block.Frame, c *condition, rows []uint32, places *segment.Places, number int) []uint32 {
	if c.across != nil && f.Block().Templates() >= 0 {
		return s.narrowAcross(f, c, rows, places, number)
	}
	b, marked := f.Block(), false
	for column := range b.Columns() {
		name := b.Name(column)
		if name.Role().IsVector() || !c.In(name) || places != nil && !places.Has(number, name) {
			continue
		}
		decoded := s.judge(f, c, column)
		if decoded == nil {
			continue
		}
		if !marked {
			s.states, marked = slices.Grow(s.states[:0], b.Rows())[:b.Rows()], true
			clear(s.states)
			for _, row := range rows {
				s.states[row] = undecided
			}
		}
		s.mark(c, decoded, rows)
	}
	if !marked {
		if c.negated {
			return rows
		}
		return nil
	}
	kept := 0
	for _, row := range rows {
		if rows[kept] = row; (s.states[row] == found) != c.negated {
			kept++
		}
	}
	return rows[:kept]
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
	// One search of all the blobs is faster than one for each.
	if undecided && c.inBlobs != nil && len(decoded.Blobs()) > 0 && !c.inBlobs(decoded.Blobs()) {
		for i := range decoded.Patterns {
			if decoded.Patterns[i].Text.IsBlob() {
				s.verdicts[i] = pattern.None
			}
		}
	}
	return decoded
}

func (s *sieve) mark(c *condition, column *block.Column, rows []uint32) {
	states, verdicts := s.states, s.verdicts
	last, matched := ^uint32(0), false
	if !column.Dense {
		rows = column.Rows
	}
	for cell, row := range rows {
		if column.Dense {
			cell = int(row)
		}
		if value := column.Values[cell]; value != last {
			if states[row] != undecided {
				continue
			}
			verdict := verdicts[column.PatternOf[value]]
			last, matched = value, verdict == pattern.All || verdict != pattern.None && c.matches(column, value)
		}
		if matched {
			states[row] = found
		}
	}
}
