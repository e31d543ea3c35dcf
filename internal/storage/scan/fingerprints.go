package scan

import "edgelog/internal/storage/columnar"

// Fingerprints is the Writer that gives each record its columnar.Fingerprint as Raw.
type Fingerprints struct{}

func (Fingerprints) Size(*columnar.Block) int { return len(columnar.Fingerprint{}) }

func (Fingerprints) Write(f *columnar.Block, rows []uint32, add func([]byte)) error {
	var scratch []byte
	var sum columnar.Fingerprint
	for _, row := range rows {
		if sum = f.Fingerprint(row, &scratch); f.Err() != nil {
			break
		}
		add(sum[:])
	}
	return nil
}
