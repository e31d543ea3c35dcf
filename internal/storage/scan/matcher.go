package scan

import (
	"slices"
	"sort"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/segment"
)

// A matcher tests the rows of a block against conditions. It holds only buffers, which it reuses.
type matcher struct {
	hits, more []uint32 // the rows that match in the columns so far, and in the current column
	matched    []uint8  // for each pattern of the current column, 1 if it matches
	verdicts   []pattern.Verdict

	// For narrowLines.
	lacking, crossing []uint32
	line              []byte
}

// narrow keeps, in place, the rows that meet a condition. If places is set, it says which columns of the
// block with this number can match, so that the others are not decoded.
func (m *matcher) narrow(f *block.Frame, c *condition, rows []uint32, places *segment.Places, number int) []uint32 {
	b := f.Block()
	if c.inLines != nil && b.Templates() >= 0 && (places == nil || places.Has(number, b.Name(b.Templates()))) {
		return m.narrowLines(f, c, rows, places, number)
	}
	m.hits = m.hits[:0]
	for column := 0; column < b.Columns() && len(m.hits) < len(rows); column++ {
		name := b.Name(column)
		if name.Role().IsVector() || !c.In(name) || places != nil && !places.Has(number, name) {
			continue
		}
		if decoded := m.judge(f, c, column); decoded != nil {
			m.more = m.match(slices.Grow(m.more[:0], len(rows))[:len(rows)], c, decoded, rows)
			m.addHits()
		}
	}
	if c.negated {
		return Without(rows, m.hits)
	}
	return append(rows[:0], m.hits...)
}

// addHits merges more into hits. It works from the back, so that it needs no third list.
func (m *matcher) addHits() {
	if len(m.hits) == 0 {
		m.hits, m.more = m.more, m.hits
		return
	}
	i, j, all := len(m.hits), len(m.more), append(m.hits, m.more...)
	for j > 0 {
		if i > 0 && all[i-1] > m.more[j-1] {
			all[i+j-1], i = all[i-1], i-1
		} else {
			all[i+j-1], j = m.more[j-1], j-1
		}
	}
	m.hits = slices.Compact(all)
}

// judge decides for each of a column's patterns whether none, some or all of its values match, and puts that
// in m.verdicts. It decodes the values only if a verdict leaves them in doubt, and gives nil if none can match.
func (m *matcher) judge(f *block.Frame, c *condition, column int) (decoded *block.Column) {
	outline, undecided := f.Outline(column), false
	m.verdicts = m.verdicts[:0]
	for i := range outline.Patterns {
		verdict, _ := c.Judge(outline.Patterns[i].Text)
		if m.verdicts = append(m.verdicts, verdict); verdict != pattern.None {
			decoded, undecided = outline, undecided || verdict != pattern.All
		}
	}
	if undecided {
		decoded = f.Column(column)
	}
	if f.Err() != nil {
		return nil
	}
	if undecided {
		m.ruleOutByKeys(c, decoded)
	}
	if undecided && c.ruleOut != nil {
		c.ruleOut(decoded, m.verdicts)
	}
	if !slices.ContainsFunc(m.verdicts, func(verdict pattern.Verdict) bool { return verdict != pattern.None }) {
		return nil
	}
	return decoded
}

// ruleOutByKeys sets None for the patterns that can match only with an id that none of their values has.
func (m *matcher) ruleOutByKeys(c *condition, column *block.Column) {
	for i, verdict := range m.verdicts {
		if verdict != pattern.WithKey {
			continue
		}
		p := &column.Patterns[i]
		if _, keys := c.Judge(p.Text); !hasKey(column, p, keys) {
			m.verdicts[i] = pattern.None
		}
	}
}

func hasKey(column *block.Column, p *block.Pattern, keys []uint64) bool {
	for at, slot := range p.Slots {
		if slot.IsID() && slices.ContainsFunc(column.Stream(p, at), func(id int64) bool { return slices.Contains(keys, slot.Key(id, column.Blobs())) }) {
			return true
		}
	}
	return false
}

// match lists, in the memory of hits, the rows that have a matching value in a column.
func (m *matcher) match(hits []uint32, c *condition, column *block.Column, rows []uint32) []uint32 {
	switch {
	case !column.Dense:
		return m.matchCells(hits[:0], c, column, rows)
	case !slices.ContainsFunc(m.verdicts, isUndecided):
		m.matched = m.matched[:0]
		for _, verdict := range m.verdicts {
			m.matched = append(m.matched, oneIf(verdict == pattern.All))
		}
		matched, patternOf, values, kept := m.matched, column.PatternOf, column.Values, 0
		for _, row := range rows {
			hits[kept] = row
			kept += int(matched[patternOf[values[row]]])
		}
		return hits[:kept]
	case len(column.PatternOf) < len(rows):
		return m.matchRuns(hits[:0], c, column, rows)
	}
	kept := 0
	for _, row := range rows {
		hits[kept] = row
		kept += int(oneIf(m.holds(c, column, column.Values[row])))
	}
	return hits[:kept]
}

func isUndecided(verdict pattern.Verdict) bool {
	return verdict != pattern.None && verdict != pattern.All
}

// oneIf lets a loop count matches without a branch.
func oneIf(is bool) uint8 {
	if is {
		return 1
	}
	return 0
}

func (m *matcher) holds(c *condition, column *block.Column, value uint32) bool {
	verdict := m.verdicts[column.PatternOf[value]]
	return verdict != pattern.None && (verdict == pattern.All || c.matches(column, value))
}

// matchRuns is for a column with long runs of equal values. It tests each value once, rather than each row.
func (m *matcher) matchRuns(hits []uint32, c *condition, column *block.Column, rows []uint32) []uint32 {
	for value := range uint32(len(column.PatternOf)) {
		if !m.holds(c, column, value) {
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
func (m *matcher) matchCells(hits []uint32, c *condition, column *block.Column, rows []uint32) []uint32 {
	last, matched := ^uint32(0), false
	for cell, row := range column.Rows {
		if rows = rows[block.Seek(rows, 0, row):]; len(rows) == 0 {
			break
		}
		if rows[0] != row {
			continue
		}
		if value := column.Values[cell]; value != last {
			last, matched = value, m.holds(c, column, value)
		}
		if matched {
			hits, rows = append(hits, row), rows[1:]
		}
	}
	return hits
}
