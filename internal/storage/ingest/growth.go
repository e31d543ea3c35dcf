package ingest

import (
	"sync/atomic"

	"edgelog/internal/storage/batch"
)

// growth predicts how large a batch will be once it is parsed, from the batches before it. Most shrink.
// But each distinct key becomes a column, so records whose keys never repeat grow several times over.
type growth struct {
	factor atomic.Int64
}

// minObservedBytes leaves out the batches that are mostly a block's fixed costs.
const minObservedBytes = 32 << 10

func (g *growth) expect(inputBytes int64) int64 { return inputBytes * max(1, g.factor.Load()) }

// observe raises the factor at once, and lowers it step by step, since senders of both kinds may take turns.
func (g *growth) observe(inputBytes int64, groups []batch.Group) {
	if inputBytes < minObservedBytes {
		return
	}
	var parsedBytes int64
	for _, group := range groups {
		for _, b := range group.Blocks {
			parsedBytes += b.Retained()
		}
	}
	g.factor.Store(max(parsedBytes/inputBytes, g.factor.Load()-1))
}
