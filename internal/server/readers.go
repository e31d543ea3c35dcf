package server

import (
	"context"
	"net/http"
	"time"

	"edgelog/store/strain"
)

const (
	maxTails = 32

	// Of the memory budget, each answer that is being sent may count on this much. It uses about a fifth.
	budgetPerAnswer = 6 << 20

	// Likewise for those that read the cold tier, which come on top, and for those that wait to.
	budgetPerColdAnswer = 16 << 20
	budgetPerColdWait   = 2 << 20

	// While the heap is near its limit, no answer starts beside this many.
	strainedAnswers = 2
	strainPoll      = 20 * time.Millisecond

	// While others wait for their answer, a reader who takes nothing for this long gives way.
	readerPatience = 2 * time.Second
	readerPoll     = 500 * time.Millisecond
)

// readInTurn bounds the readers, each of whom holds a page of records for as long as it likes.
func (p *Port) readInTurn(e *endpoint, w http.ResponseWriter, r *http.Request) error {
	if !p.readers.tryEnter() {
		return refuse(http.StatusTooManyRequests, "%d requests are reading already: try again", cap(p.readers))
	}
	defer p.readers.leave()
	if e.isTail() {
		if !p.tails.tryEnter() {
			return refuse(http.StatusTooManyRequests, "%d tails are running, and no more can: stop one", maxTails)
		}
		defer p.tails.leave()
	}
	return e.read(p, w, r)
}

// read answers a reader who came through a port, or else through the folder's socket.
func (e *endpoint) read(p *Port, w http.ResponseWriter, r *http.Request) error {
	if e.light || e.isTail() {
		return e.answer(w, r)
	}
	return (&errand{ctx: r.Context(), port: p, annex: e.annex}).run(e.answer, w, r)
}

func (p *Port) awaitAnswer(ctx context.Context, answers gate) error {
	for len(answers) >= strainedAnswers && strain.High() && ctx.Err() == nil {
		p.dropLongest((*conn).blockedFor, readerPatience)
		time.Sleep(strainPoll)
	}
	if answers.tryEnter() {
		return nil
	}
	for {
		p.dropLongest((*conn).blockedFor, readerPatience)
		select {
		case answers <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(readerPoll):
		}
	}
}
