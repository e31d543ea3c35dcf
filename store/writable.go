package store

import (
	"context"

	"edgelog/internal/storage/ledger"
)

// fullBatchCost is about what a Batch of MaxBatchBytes takes of the disk budget.
const fullBatchCost = 3*MaxBatchBytes + segmentOverhead

// CheckWritable says why writes are being refused, or returns nil. After a refusal it looks whether the
// cause is still there, so that it recovers even if no more writes come. Otherwise it touches no file.
func (s *Store) CheckWritable(ctx context.Context) error {
	refusal := s.problems.get("write")
	if refusal == nil {
		return nil
	}
	if !s.ledger.Hold(fullBatchCost, ledger.Ordinary) {
		return refusal
	}
	defer s.ledger.Release(fullBatchCost)
	s.writing.Lock()
	defer s.writing.Unlock()
	call := s.newWriteCall(ctx)
	if _, err := call.makeRoom(); err != nil {
		return err
	}
	s.problems.set("write", nil)
	return nil
}
