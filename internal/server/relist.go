package server

import (
	"context"
	"time"
)

const (
	relistTimeout = 10 * time.Second
	relistPause   = time.Minute // after a failure, so that an outage does not slow every answer
)

// relist finds the cold objects again after the catalog was rebuilt. If it cannot, the store
// says that its answers are incomplete.
func (s *Server) relist(ctx context.Context) { s.catchUp(ctx, s.store.Unlisted, s.compactor.Relist) }

// recount is relist for an answer that needs the devices of every cold segment.
func (s *Server) recount(ctx context.Context) {
	s.relist(ctx)
	s.catchUp(ctx, s.store.Uncounted, s.store.Recount)
}

func (s *Server) catchUp(ctx context.Context, behind func() bool, do func(context.Context) error) {
	if !behind() {
		return
	}
	s.relisting.Lock()
	defer s.relisting.Unlock()
	if !behind() || time.Now().Before(s.nextRelist) {
		return
	}
	inTime, cancel := context.WithTimeout(ctx, relistTimeout)
	defer cancel()
	if err := do(inTime); err != nil && ctx.Err() == nil { // a client's leaving says nothing of the tier
		s.log.Warn("cannot read the cold tier", "error", err)
		s.nextRelist = time.Now().Add(relistPause)
	}
}
