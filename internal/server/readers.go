package server

import (
	"net/http"
	"time"
)

const (
	maxTails = 32

	// Of the memory budget, each answer that is being sent may count on this much. It uses about a fifth.
	budgetPerAnswer = 6 << 20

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
	switch {
	case e.isTail():
		if !p.tails.tryEnter() {
			return refuse(http.StatusTooManyRequests, "%d tails are running, and no more can: stop one", maxTails)
		}
		defer p.tails.leave()
	case !e.light:
		if err := p.awaitAnswer(r); err != nil {
			return err
		}
		defer p.answers.leave()
	}
	return e.answer(w, r)
}

func (p *Port) awaitAnswer(r *http.Request) error {
	if p.answers.tryEnter() {
		return nil
	}
	for {
		p.dropLongest((*conn).blockedFor, readerPatience)
		select {
		case p.answers <- struct{}{}:
			return nil
		case <-r.Context().Done():
			return r.Context().Err()
		case <-time.After(readerPoll):
		}
	}
}
