package port

import (
	"context"
	"net/http"
	"time"

	"edgelog/internal/server/reply"
)

const (
	// Of the memory budget, each answer that is being sent may count on this much. It uses about a fifth.
	budgetPerAnswer = 6 << 20

	// Likewise for those that read the cold tier, which come on top, and for those that wait to.
	budgetPerColdAnswer = 16 << 20
	budgetPerColdWait   = 2 << 20

	// While others wait for their answer, a reader who takes nothing for this long gives way.
	readerPatience = 2 * time.Second
	readerPoll     = 500 * time.Millisecond
)

// AdmitReader bounds a port's readers, each of whom holds a page of records for as long as it likes.
func AdmitReader(ctx context.Context) (leave func(), err error) {
	switch p := of(ctx); {
	case p == nil:
		return func() {}, nil
	case p.readers.TryAcquire(1):
		return func() { p.readers.Release(1) }, nil
	default:
		return nil, reply.Refuse(http.StatusTooManyRequests, "%d requests are reading already: try again", p.maxReaders)
	}
}

func (p *Port) awaitAnswer(ctx context.Context, answers Slots) error {
	return acquireEvicting(ctx, answers, readerPoll, func() { p.dropLongest((*conn).blockedFor, readerPatience) })
}
