package segment

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// A Summary tells a search which blocks it need not open. It never rules out a match.
type Summary struct {
	reader   *Reader
	keywords []string
	columns  []columnSummary
	unlisted filter.Bitmap // blocks that have columns beyond these
	filters  sync.Map      // the small ones that were read, by name
}

type columnSummary struct {
	name     block.Name
	patterns []patternSummary
	unlisted filter.Bitmap   // blocks in which the column has patterns beyond these
	keywords []filter.Bitmap // for each of the summary's, those of the unlisted blocks that may have it
	ranges   []byte          // for each block, the least and greatest number, as float32s; may be empty
}

type patternSummary struct {
	text   pattern.Pattern
	blocks filter.Bitmap
}

const rangeBytes = 8

// A block's filter of ids starts with one of these.
const byValue, byPattern = 0, 1

func saltOf(p pattern.Pattern) uint64 { return xxh3.Hash(p) }

// Summary loads the segment's summary. If that fails, or there is none, the result rules out nothing.
func (r *Reader) Summary() *Summary {
	if loaded := r.summary.Load(); loaded != nil {
		return loaded
	}
	data, err := r.unpackPart(summaryPart)
	s := &Summary{reader: r}
	if data == nil || s.parse(data) != nil {
		s.columns, s.unlisted = nil, slices.Repeat([]byte{0xff}, len(r.Blocks)/8+1)
	}
	if err == nil && r.summary.CompareAndSwap(nil, s) {
		r.retained.Add(2 * int64(len(data)))
	}
	return s
}

func (s *Summary) parse(data []byte) error {
	r := pack.NewReader(data)
	s.unlisted = r.Bytes()
	for range r.Count(r.Len()) {
		s.keywords = append(s.keywords, string(r.Bytes()))
	}
	s.columns = make([]columnSummary, r.Count(maxSummaryColumns))
	var slots []pattern.Slot
	for i := range s.columns {
		c := columnSummary{name: block.Name(r.Bytes()), unlisted: r.Bytes(), ranges: r.Bytes()}
		for i := 0; i < len(s.keywords) && len(c.unlisted) > 0; i++ {
			c.keywords = append(c.keywords, r.Bytes())
		}
		c.patterns = make([]patternSummary, r.Count(r.Len()/2))
		ok := c.name != ""
		for j := 0; j < len(c.patterns) && ok; j++ {
			c.patterns[j] = patternSummary{r.Bytes(), r.Bytes()}
			slots, ok = c.patterns[j].text.AppendSlots(slots[:0])
		}
		s.columns[i] = c
		if !ok {
			r.Fail()
		}
	}
	return r.Err()
}

// A Search describes the values that a query looks for.
type Search struct {
	// In picks the columns.
	In func(block.Name) bool
	// Judge says which values of a pattern match.
	Judge func(pattern.Pattern) (pattern.Verdict, []uint64)

	// The rest are further facts, where they are known.
	Numbers *Range     // every number that matches is within it
	Texts   *TextRange // every string that matches is within it
	Values  []uint64   // every match has one of these as its TextKey or NumberKey
	Text    string     // every match holds it, in some letter case
}

// A Range includes both its ends.
type Range struct{ Least, Most float64 }

// Places are where a search can find something.
type Places struct {
	Blocks filter.Bitmap

	everywhere filter.Bitmap // blocks in which any column can match
	columns    map[block.Name]filter.Bitmap
}

// Has reports whether a column of a block can match.
func (p *Places) Has(number int, name block.Name) bool {
	return p.everywhere.Has(number) || p.columns[name].Has(number)
}

// Add notes that a column can match in some blocks.
func (p *Places) Add(name block.Name, blocks filter.Bitmap) {
	p.columns[name] = p.columns[name].Or(blocks)
	p.Blocks.Union(blocks)
}

// Find returns the places that the search cannot rule out.
func (s *Summary) Find(search Search) *Places {
	places := &Places{everywhere: s.unlisted, columns: map[block.Name]filter.Bitmap{}}
	places.Blocks.Union(s.unlisted)
	for i := range s.columns {
		if c := &s.columns[i]; search.In(c.name) {
			if blocks := s.narrowByValues(c, search, s.findIn(c, search)); blocks != nil {
				places.Add(c.name, blocks)
			}
		}
	}
	return places
}

// filtersOf gives nothing for filters that cannot be read, which rules nothing out.
func (s *Summary) filtersOf(kind string, c *columnSummary) []byte {
	const maxKept = 512 << 10
	name := kind + string(c.name)
	if kept, ok := s.filters.Load(name); ok {
		return kept.([]byte)
	}
	data, err := s.reader.unpackPart(name)
	if err == nil && len(data) <= maxKept {
		s.filters.Store(name, data)
		s.reader.retained.Add(int64(len(data)))
	}
	return data
}

func (s *Summary) findIn(c *columnSummary, search Search) (blocks filter.Bitmap) {
	grams := gramSearch{summary: s, column: c, text: search.Text}
	blocks.Union(grams.narrow(-1, s.unlistedWith(c, search.Text)))
	var keyed filter.Bitmap
	var keys [2][]uint64 // by the flag of a filter
	for number, p := range c.patterns {
		if search.Numbers != nil && len(c.ranges) > 0 && p.text.Kind() == pattern.Number {
			continue
		}
		switch verdict, some := search.Judge(p.text); verdict {
		case pattern.None:
		case pattern.WithKey:
			keyed.Union(grams.narrow(number, p.blocks))
			for _, key := range some {
				if keys[byPattern] = append(keys[byPattern], key+saltOf(p.text)); !slices.Contains(keys[byValue], key) {
					keys[byValue] = append(keys[byValue], key)
				}
			}
		case pattern.Some:
			blocks.Union(grams.narrow(number, p.blocks))
		default:
			blocks.Union(p.blocks)
		}
	}
	if keyed != nil {
		filters := pack.NewReader(s.filtersOf(filtersPart, c))
		for number := range s.reader.Blocks {
			entry := filters.Bytes()
			if keyed.Has(number) && (len(entry) == 0 || slices.ContainsFunc(keys[entry[0]&byPattern], filter.Bloom(entry[1:]).MayHave)) {
				blocks.Set(number)
			}
		}
	}
	for number := 0; search.Numbers != nil && number < len(c.ranges)/rangeBytes; number++ {
		bound := func(at int) float64 {
			return float64(math.Float32frombits(binary.LittleEndian.Uint32(c.ranges[number*rangeBytes+at:])))
		}
		if least, most := bound(0), bound(4); least <= most && least <= search.Numbers.Most && most >= search.Numbers.Least {
			blocks.Set(number)
		}
	}
	return blocks
}
