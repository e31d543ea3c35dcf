package segment

import (
	"bytes"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// Indexing is what a segment indexes beyond what every summary has.
type Indexing struct {
	// Fields picks the columns whose every value goes in a filter, and whose range of texts is kept.
	Fields func(block.Name) bool
	// Keywords, in lower case, are tracked even in columns with too many patterns to list.
	Keywords []string
	// Key, if set, is what the stream's duplicates share. Its segments always have a filter of those.
	Key block.Key
}

// A TextRange includes both its ends. Most is empty if there is no upper end.
type TextRange struct{ Least, Most string }

// TextKey is what an indexed field's filter holds of a string or a keyword.
func TextKey(text []byte) uint64 { return xxh3.Hash(text) }

// NumberKey is what it holds of a number.
func NumberKey(number float64) uint64 { return math.Float64bits(number + 0) } // -0 + 0 is 0

// maxBoundBytes keeps the whole of a date and time.
const maxBoundBytes = 36

// addValues appends a block's entry to an indexed column: a filter, the least text and the greatest.
// The texts are cut short, and both are empty unless every value is a string.
func (s *summariser) addValues(c *growingColumn, decoded *block.Column, number int) {
	var least, most []byte
	first, onlyStrings := len(s.keys), true
	for value, p := range decoded.PatternOf {
		kind := decoded.Patterns[p].Text.Kind()
		onlyStrings = onlyStrings && kind == pattern.String
		if figure, ok := decoded.Number(uint32(value)); ok {
			s.keys = append(s.keys, NumberKey(figure))
		} else if kind.Scalar() {
			s.buffer = decoded.AppendText(s.buffer[:0], uint32(value))
			s.keys = append(s.keys, TextKey(s.buffer))
			bound := s.buffer[:min(len(s.buffer), maxBoundBytes)]
			if value == 0 || bytes.Compare(bound, least) < 0 {
				least = append(least[:0], bound...)
			}
			if bytes.Compare(bound, most) > 0 {
				most = append(most[:0], bound...)
			}
		}
	}
	if !onlyStrings {
		least, most = nil, nil
	}
	s.buffer, s.keys = filter.AppendBloom(s.buffer[:0], s.keys[first:]), s.keys[:first]
	before := len(c.values)
	c.values = append(c.values, make([]byte, 3*(number-c.indexed))...)
	c.values = pack.AppendBytes(pack.AppendBytes(pack.AppendBytes(c.values, s.buffer), least), most)
	c.indexed, s.valueBytes = number+1, s.valueBytes+len(c.values)-before
}

// narrowByValues drops the blocks that an indexed column rules out.
func (s *Summary) narrowByValues(c *columnSummary, search Search, blocks filter.Bitmap) filter.Bitmap {
	if blocks == nil || search.Values == nil && search.Texts == nil {
		return blocks
	}
	data, _ := s.reader.unpackPart(valuesPart + string(c.name))
	if data == nil {
		return blocks
	}
	var kept filter.Bitmap
	entries := pack.NewReader(data)
	for number := range s.reader.Blocks {
		bloom, least, most := filter.Bloom(entries.Bytes()), entries.Bytes(), entries.Bytes()
		if !blocks.Has(number) || search.Values != nil && !slices.ContainsFunc(search.Values, bloom.MayHave) {
			continue
		}
		if want := search.Texts; want != nil && len(most) > 0 {
			if want.Least[:min(len(want.Least), maxBoundBytes)] > string(most) || want.Most != "" && want.Most < string(least) {
				continue
			}
		}
		kept.Set(number)
	}
	return kept
}
