package columnar

import (
	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pack"
)

// A Fingerprint is a hash of a record's device and of the record as it is stored.
type Fingerprint [16]byte

// Fingerprint gives a row's. It reuses the memory of scratch.
func (b *Block) Fingerprint(row uint32, scratch *[]byte) Fingerprint {
	*scratch = b.AppendRaw(pack.AppendBytes((*scratch)[:0], b.Part(Device).Text(row)), row)
	return xxh3.Hash128(*scratch).Bytes()
}
