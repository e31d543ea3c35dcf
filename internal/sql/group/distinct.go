package group

import (
	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/usage"
)

// mapEntryBytes is what an entry of two words takes in a map that is about to grow, or just has.
const mapEntryBytes = 40

// distinct remembers which values each group has had. It numbers the values, and keeps a word of
// bits for each group and 64 numbers, since groups mostly share their values.
type distinct struct {
	values usage.Keys
	seen   map[uint64]uint64
}

func newDistinct() *distinct { return &distinct{seen: map[uint64]uint64{}} }

func (d *distinct) firstSeen(r rows) rows {
	arg, before := r.args[0], len(d.seen)
	numbers := r.batch.Indexes(len(arg.Values))
	clear(numbers)
	groups, of := r.batch.Indexes(len(r.groups))[:0], r.batch.Indexes(len(r.groups))[:0]
	for row, group := range r.groups {
		at := arg.Of[row]
		if row > 0 && at == arg.Of[row-1] && group == r.groups[row-1] {
			continue
		}
		if numbers[at] == 0 {
			r.batch.Buffer = arg.Values[at].Encode(r.batch.Buffer[:0])
			numbers[at] = d.values.Number(r.batch.Buffer, r.account) + 1
		}
		word, bit := uint64(group)<<32|uint64(numbers[at]/64), uint64(1)<<(numbers[at]%64)
		if bits := d.seen[word]; bits&bit == 0 {
			d.seen[word] = bits | bit
			groups, of = append(groups, group), append(of, at)
		}
	}
	r.account.Add((len(d.seen) - before) * mapEntryBytes)
	r.groups, r.args = groups, []expr.Vector{{Values: arg.Values, Of: of}}
	return r
}
