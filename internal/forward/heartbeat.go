package forward

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/backoff"
	"edgelog/internal/config"
	"edgelog/internal/forward/receiver"
	"edgelog/internal/text/units"
	"edgelog/internal/uplink"
	"edgelog/store"
)

// A heartbeat asks for a URL regularly. It stays silent while writes are refused, since that gateway is as good as dead.
type heartbeat struct {
	to     config.SecretURL
	period time.Duration
	stop   func()

	mutex  sync.Mutex
	status api.Heartbeat
}

func (s *Set) setHeartbeat(settings config.Heartbeat) {
	to, err := settings.Load()
	old := s.heartbeat.Load()
	if old != nil && old.to == to.URL && old.period == settings.Period() {
		return
	} else if old != nil {
		old.stop()
		s.heartbeat.Store(nil)
	}
	if err != nil || !settings.IsSet() { // serve has checked its file
		return
	}
	h := &heartbeat{to: to.URL, period: settings.Period(), status: api.Heartbeat{To: to.URL.String(), Every: units.FormatDuration(settings.Period())}}
	r := receiver.ForHeartbeats(to, uplink.NewBudget(0, uplink.Usage{}, time.Now))
	h.stop = goUntilStopped(func(ctx context.Context) { h.run(ctx, s.db, r, s.log) })
	s.heartbeat.Store(h)
}

func (h *heartbeat) run(ctx context.Context, db *store.Store, r receiver.Receiver[struct{}], log *slog.Logger) {
	defer r.Disconnect()
	pauses := backoff.New(retry)
	words := ""
	for failures := 0; ctx.Err() == nil; {
		err := db.Ready(ctx)
		if err == nil {
			err = r.Send(ctx, nil)
		}
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			failures, words = 0, ""
			pauses.Reset()
			h.update(func(s *api.Heartbeat) {
				s.Sent, s.LastSent, s.Problem = s.Sent+1, time.Now().UTC().Format(time.RFC3339), ""
			})
			backoff.Sleep(ctx, h.period)
			continue
		}
		r.Disconnect()
		failures, words = failures+1, steadyWords(words, err)
		if failures == problemAfterFailures {
			log.Warn("cannot send the heartbeat, and keeps trying", "to", h.to.String(), "error", err)
		}
		if failures >= problemAfterFailures {
			h.update(func(s *api.Heartbeat) { s.Problem = fmt.Sprintf("cannot send the heartbeat to %s: %s", h.to, words) })
		}
		backoff.Sleep(ctx, min(pauses.Next(), h.period))
	}
}

func (h *heartbeat) update(change func(*api.Heartbeat)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change(&h.status)
}

// Heartbeat is nil if there is none.
func (s *Set) Heartbeat() *api.Heartbeat {
	h := s.heartbeat.Load()
	if h == nil {
		return nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return new(h.status)
}
