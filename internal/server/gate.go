package server

import (
	"net/http"
	"time"
)

// maxSummaries bounds the answers that are held whole, since each may take some megabytes.
const maxSummaries = 2

// A gate lets a few requests work at once. The others queue.
type gate chan struct{}

func (g gate) enter(r *http.Request) (leave func(), err error) {
	select {
	case g <- struct{}{}:
		return func() { <-g }, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// summarising puts a route whose answer is held whole behind the gate.
func (s *Server) summarising(answer route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		s.relist(r.Context())
		leave, err := s.summaries.enter(r)
		if err != nil {
			return err
		}
		defer leave()
		return answer(w, r)
	}
}

// replyInTime is reply for a request inside a gate, which a stalled client must not keep shut.
func replyInTime(w http.ResponseWriter, body any) error {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
	return reply(w, body)
}
