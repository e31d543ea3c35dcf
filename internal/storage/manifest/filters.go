package manifest

import (
	"iter"
	"math/bits"
	"slices"

	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A cold segment has a filter of its devices, so that a query for another device downloads nothing of
// it. A fleet is much the same from hour to hour, so segments whose filters are nearly equal share
// their union. A stored filter only ever gains bits, which keeps it right for every version.

const (
	// maxFilteredDevices keeps a filter to about 4 KiB.
	maxFilteredDevices = 4096
	// recentFilters is how many of a stream's latest filters a new segment may share.
	recentFilters = 4
)

// filterOf gives nil if there are too many devices.
func filterOf(directory segment.Directory) (filter.Bloom, error) {
	var keys []uint64
	for r := directory.Reader(); len(keys) <= maxFilteredDevices; {
		if err := r.Next(); err != nil {
			return nil, err
		}
		if r.Device.Records == 0 {
			return bloomOf(keys), nil
		}
		keys = append(keys, scan.DeviceKey(r.Device.ID))
	}
	return nil, directory.Verify()
}

// bloomOf rounds the size up by at most a quarter, since only filters of one size have a union.
func bloomOf(keys []uint64) filter.Bloom {
	step := 1 << max(0, bits.Len(uint(len(keys)))-3)
	bloom := filter.NewBloom((len(keys) + step - 1) / step * step)
	for _, key := range keys {
		bloom.Add(key)
	}
	return bloom
}

// nearUnion gives the union of two filters, if that has at most an eighth more bits than either. Otherwise it gives nil.
func nearUnion(a, b filter.Bloom) filter.Bloom {
	if len(a) != len(b) {
		return nil
	}
	union := make(filter.Bloom, len(a))
	var inA, inB, inUnion int
	for i := range union {
		union[i] = a[i] | b[i]
		inA, inB, inUnion = inA+bits.OnesCount8(a[i]), inB+bits.OnesCount8(b[i]), inUnion+bits.OnesCount8(union[i])
	}
	if least := min(inA, inB); inUnion > least+least/8 {
		return nil
	}
	return union
}

// putFilter stores a filter, or adds it to one of the recent ones. An empty filter is value 0.
func (c *catalog) putFilter(added filter.Bloom, recent []valueID) valueID {
	if len(added) == 0 {
		return 0
	}
	for _, value := range slices.Backward(recent[max(0, len(recent)-recentFilters):]) {
		stored := c.getFilter(value)
		if union := nearUnion(stored, added); union != nil {
			if !slices.Equal(union, stored) {
				c.put(pieceID{value: value}, pack.AppendStored(nil, union))
			}
			return value
		}
	}
	value := c.newValue()
	c.put(pieceID{value: value}, pack.AppendStored(nil, added))
	return value
}

// getFilter takes one that cannot be read for an empty one, which rules out nothing.
func (c *catalog) getFilter(value valueID) filter.Bloom {
	if value == 0 {
		return nil
	}
	packed, _ := c.get(pieceID{value: value})
	bloom, _ := pack.Unpack(nil, packed)
	return bloom
}

// A Matcher tells which of a version's segments may have records that match a query. It is for one goroutine.
type Matcher struct {
	query   *scan.Query
	catalog *catalog
	value   valueID // of the filter that was last read, which the next segment probably shares
	filter  filter.Bloom
}

// Matcher makes one for a query.
func (v *Version) Matcher(q *scan.Query) *Matcher { return &Matcher{query: q, catalog: v.cold.catalog} }

// MayMatchChunk is false if none of a chunk's segments may match.
func (m *Matcher) MayMatchChunk(chunk *Chunk) bool { return m.query.MayMatch(new(chunk.Source())) }

// MayMatch goes by the segment's stream and times and, if it is only cold, its devices.
func (m *Matcher) MayMatch(seg *Segment) bool {
	source := seg.Source()
	if mayMatch := m.query.MayMatch(&source); !mayMatch || len(m.query.Devices) == 0 || seg.filter == 0 {
		return mayMatch
	}
	if m.value != seg.filter {
		m.value, m.filter = seg.filter, m.catalog.getFilter(seg.filter)
	}
	source.Devices = m.filter
	return m.query.MayMatch(&source)
}

// Matching lists the segments that may have records which match a query.
func (v *Version) Matching(q *scan.Query) iter.Seq[*Segment] {
	return func(yield func(*Segment) bool) {
		matcher := v.Matcher(q)
		for seg := range v.Within(matcher.MayMatchChunk) {
			if matcher.MayMatch(seg) && !yield(seg) {
				return
			}
		}
	}
}
