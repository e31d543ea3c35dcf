package server

import (
	"cmp"
	"context"
	"net/http"

	"edgelog/store"
)

// maxSummaries bounds the answers that are held whole, since each may take some megabytes.
const maxSummaries = 2

// maxAnnexed more of any kind may be held whole while they read the cold tier.
const maxAnnexed = 4

// maxDirectories bounds the requests that hold every device at once.
const maxDirectories = 2

// A gate lets a few requests work at once. The others queue.
type gate chan struct{}

func (g gate) enter(r *http.Request) (leave func(), err error) {
	if e := errandOf(r); e != nil {
		return e.enter(g)
	}
	return g.leave, g.wait(r.Context())
}

func (g gate) wait(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) tryEnter() bool {
	select {
	case g <- struct{}{}:
		return true
	default:
		return false
	}
}

func (g gate) leave() { <-g }

// memory is the budget that the limits of the server are shares of.
func (s *Server) memory() int64 { return cmp.Or(s.config.Load().Memory.Bytes, store.DefaultMemory) }

// summarising puts a route whose answer is held whole behind the gate.
func (s *Server) summarising(answer route) route {
	queued := s.summaries.queueing(answer)
	return func(w http.ResponseWriter, r *http.Request) error {
		s.relist(r.Context())
		return queued(w, r)
	}
}

// queueing puts a route behind the gate.
func (g gate) queueing(answer route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		leave, err := g.enter(r)
		if err != nil {
			return err
		}
		defer leave()
		return answer(w, r)
	}
}

// replyInTime is reply for a request inside a gate, which a stalled client must not keep shut.
func replyInTime(w http.ResponseWriter, body any) error {
	cutOffIfStalled(w)
	return reply(w, body)
}
