package store

import (
	"context"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/pack"
)

// A Fingerprint is a hash of a record's device and of the record as it is stored.
type Fingerprint [16]byte

func fingerprintOf(f *columnar.Block, row uint32, scratch *[]byte) Fingerprint {
	*scratch = f.AppendRaw(pack.AppendBytes((*scratch)[:0], f.Part(columnar.Device).Text(row)), row)
	return xxh3.Hash128(*scratch).Bytes()
}

// Fingerprints is Query for just the fingerprint of each record.
func (s *Store) Fingerprints(ctx context.Context, q Query, emit func(Fingerprint) error) (Result, error) {
	q.Write = fingerprinter{}
	return s.Query(ctx, q, func(r *Record) error { return emit(Fingerprint([]byte(r.Raw))) })
}

type fingerprinter struct{}

func (fingerprinter) Size(*columnar.Block) int { return len(Fingerprint{}) }

func (fingerprinter) Write(f *columnar.Block, rows []uint32, add func([]byte)) error {
	var scratch []byte
	var sum Fingerprint
	for _, row := range rows {
		if sum = fingerprintOf(f, row, &scratch); f.Err() != nil {
			break
		}
		add(sum[:])
	}
	return nil
}
