package ingest

import (
	"sync"
	"time"
)

const (
	maxSpares = maxParsers
	// sparesRest is how long spares are kept unused.
	sparesRest = 2 * time.Second
)

// Spares keep large buffers between uses. A sync.Pool would lose them to the collector, which runs many times
// a second under load, and making them again would make it run more often still. The zero value is ready.
type spares[T any] struct {
	mutex sync.Mutex
	idle  []*T
	rest  *time.Timer // drops them
}

func (s *spares[T]) get() *T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := len(s.idle) - 1
	if last < 0 {
		return new(T)
	}
	spare := s.idle[last]
	s.idle[last], s.idle = nil, s.idle[:last]
	return spare
}

func (s *spares[T]) put(spare *T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.idle) < maxSpares {
		s.idle = append(s.idle, spare)
	}
	if s.rest == nil {
		s.rest = time.AfterFunc(sparesRest, s.drop)
	} else {
		s.rest.Reset(sparesRest)
	}
}

func (s *spares[T]) drop() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = nil
}
