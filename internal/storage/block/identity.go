package block

import (
	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/filter"
)

// Identity hashes what a record must share with another to be its duplicate, apart from content.
// It is never 0.
func Identity(device []byte, time int64, seq []byte) uint64 {
	return filter.Mix(xxh3.Hash(device)+filter.Mix(xxh3.Hash(seq)+uint64(time))) | 1
}

// AppendIdentities appends each row's Identity, or 0 for a row with no seq. With a key, it appends
// a hash of that instead, or 0 for a row that lacks it.
func (f *Frame) AppendIdentities(identities []uint64, key Key) []uint64 {
	if key != nil {
		for _, hash := range f.AppendKeys(make([]xxh3.Uint128, 0, f.rows.count), key) {
			identities = append(identities, hash.Lo)
		}
		return identities
	}
	devices, seqs := f.Part(Device), f.Part(Seq)
	for row, time := range f.Vector(Time) {
		var identity uint64
		if seqs.Of[row] != 0 {
			identity = Identity(devices.Text(uint32(row)), time, seqs.Text(uint32(row)))
		}
		identities = append(identities, identity)
	}
	return identities
}
