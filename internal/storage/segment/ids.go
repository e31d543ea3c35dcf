package segment

import (
	"cmp"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
)

// A keyedColumn is a column of the block being worked on that has ids.
type keyedColumn struct {
	column     *growingColumn
	first, end int // of its keys
	distinct   int
	flag       byte
}

// collectKeys hashes each id together with its pattern, so that the filter can tell different messages
// about one address apart. It does not if many ids occur in several patterns, which would enlarge the filter.
func (s *summariser) collectKeys(c *growingColumn, decoded *block.Column) {
	const fewKeys = 512
	keyed := s.appendKeys(c, decoded, byPattern)
	if keyed.distinct > fewKeys && len(decoded.Patterns) > 1 {
		s.keys = s.keys[:keyed.first]
		keyed = s.appendKeys(c, decoded, byValue)
	}
	if keyed.distinct > 0 {
		s.keyed = append(s.keyed, keyed)
	}
}

func (s *summariser) appendKeys(c *growingColumn, decoded *block.Column, flag byte) keyedColumn {
	keyed := keyedColumn{column: c, first: len(s.keys), flag: flag}
	for i := range decoded.Patterns {
		p := &decoded.Patterns[i]
		for at, slot := range p.Slots {
			if !slot.IsID() {
				continue
			}
			salt := saltOf(p.Text) * uint64(flag)
			for _, value := range decoded.Stream(p, at) {
				s.keys = append(s.keys, slot.Key(value, decoded.Blobs())+salt)
			}
		}
	}
	keyed.end = len(s.keys)
	if keyed.end > keyed.first {
		keyed.distinct = filter.Distinct(s.keys[keyed.first:])
	}
	return keyed
}

// addFilters spends a block's budget on the columns with the fewest ids first.
func (s *summariser) addFilters(number, budget int) (spent int) {
	slices.SortStableFunc(s.keyed, func(a, b keyedColumn) int { return cmp.Compare(a.distinct, b.distinct) })
	for _, keyed := range s.keyed {
		if spent+filter.BloomBytes(keyed.distinct)+2 > budget {
			break
		}
		s.buffer = filter.AppendBloom(append(s.buffer[:0], keyed.flag), s.keys[keyed.first:keyed.end])
		spent += keyed.column.filters.add(number, s.buffer)
	}
	return spent
}
