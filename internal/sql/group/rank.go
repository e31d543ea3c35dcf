package group

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

const (
	// maxExact is how many different numbers a percentile tells apart. Past it, all are rounded.
	maxExact = 1 << 16
	// droppedBits of a float's 52 leave it within 0.013%, and 4,096 numbers between powers of two.
	droppedBits = 40
)

// A ranker gives percentiles. Sensors repeat their readings, so it numbers the different ones.
type ranker struct {
	skipped
	share   float64
	unit    value.Kind
	numbers []float64
	ids     map[uint64]uint32 // by the bits of a number
	samples usage.List[sample]
	sorted  []tally
}

// A sample lists a group's ids, or counts them once that takes less room.
type sample struct {
	listed []byte
	counts *[]int64
}

type tally struct {
	number float64
	count  int64
}

func newRanker(share float64, unit value.Kind) *ranker {
	return &ranker{share: share, unit: unit, ids: map[uint64]uint32{}}
}

func (k *ranker) grow(groups int, account *usage.Account) { k.samples.Grow(groups, account) }

func (k *ranker) reset(group uint32, account *usage.Account) {
	s := k.samples.At(group)
	if s.counts != nil {
		account.Add(-8 * cap(*s.counts))
	}
	*s = sample{listed: s.listed[:0]}
}

func (k *ranker) isRounding() bool { return len(k.numbers) > maxExact }

func rounded(f float64) float64 {
	return math.Float64frombits((math.Float64bits(f) + 1<<(droppedBits-1)) &^ (1<<droppedBits - 1))
}

func (k *ranker) id(f float64, account *usage.Account) uint32 {
	if k.isRounding() {
		f = rounded(f)
	}
	id, known := k.ids[math.Float64bits(f)]
	if !known {
		id = uint32(len(k.numbers))
		k.ids[math.Float64bits(f)], k.numbers = id, append(k.numbers, f)
		account.Add(mapEntryBytes + 16)
	}
	return id
}

func (k *ranker) add(r rows) {
	for row, group := range r.groups {
		v := r.args[0].At(row)
		if !v.Kind.IsNumber() && v.Kind != k.unit {
			k.skip(v)
			continue
		}
		s, id := k.samples.At(group), k.id(v.Float(), r.account)
		if s.counts != nil {
			s.count(id, r.account)
			continue
		}
		before := cap(s.listed)
		s.listed = binary.AppendUvarint(s.listed, uint64(id))
		if r.account.Add(cap(s.listed) - before); len(s.listed) > 64+8*len(k.numbers) {
			s.counts = new([]int64)
			s.eachListed(func(id uint32) { s.count(id, r.account) })
			r.account.Add(-cap(s.listed))
			s.listed = nil
		}
	}
}

func (s *sample) count(id uint32, account *usage.Account) {
	if counts := *s.counts; int(id) >= len(counts) {
		*s.counts = append(counts, make([]int64, int(id)+1-len(counts))...)
		account.Add(8 * (cap(*s.counts) - cap(counts)))
	}
	(*s.counts)[id]++
}

func (s *sample) eachListed(do func(id uint32)) {
	for rest := s.listed; len(rest) > 0; {
		id, size := binary.Uvarint(rest)
		do(uint32(id))
		rest = rest[size:]
	}
}

// result interpolates between the two nearest readings.
func (k *ranker) result(group uint32) value.Value {
	s, total := k.samples.At(group), int64(0)
	k.sorted = k.sorted[:0]
	add := func(id uint32, count int64) {
		f := k.numbers[id]
		if k.isRounding() {
			f = rounded(f) // the early ones too, so that the order of reading does not show
		}
		k.sorted, total = append(k.sorted, tally{f, count}), total+count
	}
	if s.eachListed(func(id uint32) { add(id, 1) }); s.counts != nil {
		for id, count := range *s.counts {
			add(uint32(id), count)
		}
	}
	if total == 0 {
		return value.Value{}
	}
	slices.SortFunc(k.sorted, func(a, b tally) int { return cmp.Compare(a.number, b.number) })
	rank, fraction := math.Modf(k.share * float64(total-1))
	below, above := k.at(int64(rank)), k.at(min(int64(rank)+1, total-1))
	return inUnit(value.OfFloat(below+(above-below)*fraction), k.unit)
}

func (k *ranker) at(rank int64) float64 {
	i := 0
	for ; rank >= k.sorted[i].count; i++ {
		rank -= k.sorted[i].count
	}
	return k.sorted[i].number
}

func (k *ranker) remark() string {
	if k.isRounding() {
		return strings.TrimSuffix("is right to 0.02%, since it met more than 65,536 different numbers; it "+k.skipped.remark(), "; it ")
	}
	return k.skipped.remark()
}
