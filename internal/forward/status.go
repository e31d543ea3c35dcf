package forward

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
	"edgelog/store"
)

const (
	// problemAfterFailures keeps a connection that has only gone stale out of the problems.
	problemAfterFailures = 2
	// lossShownFor is how long refused and missed records stay among the problems.
	lossShownFor = 24 * time.Hour

	// A backlog that took longer than slowCount to count is not counted again for recountAfter, so scrapes stay cheap.
	slowCount, recountAfter = 100 * time.Millisecond, 30 * time.Second
)

// Status gives the state and the counts of each sender, in order of name. If it is to be quick, it counts no
// backlog for one that is waiting for records, though some may have arrived this instant.
func (s *Set) Status(ctx context.Context, quick bool) (forwarders, notifiers []api.Sender) {
	for _, r := range *s.running.Load() {
		status := r.status(ctx, s.options.Serving, quick)
		if r.kind == forwarder {
			forwarders = append(forwarders, status)
		} else {
			notifiers = append(notifiers, status)
		}
	}
	return forwarders, notifiers
}

// Problems says what needs somebody's attention. A problem keeps its words for as long as its cause does.
func (s *Set) Problems() (problems []string) {
	for _, r := range *s.running.Load() {
		problems = append(problems, r.problems()...)
	}
	if h := s.Heartbeat(); h != nil && h.Problem != "" {
		problems = append(problems, h.Problem)
	}
	return problems
}

func (r *running) status(ctx context.Context, isServing, quick bool) api.Sender {
	stored, h := r.read()
	usage := r.budget.Usage()
	status := api.Sender{Name: r.name, Format: r.format, To: r.to, State: api.SenderRunning, Sent: stored.Sent, Refused: stored.Refused, Missed: stored.Missed,
		Bytes: usage.Total, BytesToday: usage.Today, DailyLimit: r.dailyLimit, LastRefused: stored.LastRefused, LastError: h.lastError, Problems: r.problems()}
	if !stored.LastSent.IsZero() {
		status.LastSent = stored.LastSent.Format(time.RFC3339)
	}
	if h.refusalReason != "" {
		status.LastRefused += ": " + h.refusalReason
	}
	switch {
	case !isServing:
		status.State = api.SenderStopped
	case h.isLimited:
		status.State = api.SenderLimited
	case h.failures > 0:
		status.State = api.SenderRetrying
	}
	if !h.isIdle || !quick {
		backlog := r.backlog.count(ctx, r.db, &r.plan, stored.Sent+stored.Refused)
		// A notifier's count includes alerts that are muted, or meant for others.
		status.Backlog, status.BacklogIsUpperBound = backlog.Records, backlog.Records > 0 && (backlog.IsUpperBound || r.wants != nil)
	}
	return status
}

func (r *running) problems() (problems []string) {
	_, h := r.read()
	isRecent := func(at time.Time) bool { return !at.IsZero() && time.Since(at) < lossShownFor }
	switch {
	case h.isLimited:
		problems = append(problems, fmt.Sprintf("%s has used its daily limit of %s, so the rest waits for tomorrow", r.title(), units.FormatSize(r.dailyLimit)))
	case h.failures >= problemAfterFailures:
		problems = append(problems, fmt.Sprintf("%s cannot send to %s, and keeps trying: %s", r.title(), r.to, h.cause))
	}
	if isRecent(h.refusedAt) {
		problems = append(problems, fmt.Sprintf("%s gave up %ss that %s refused: the log names them", r.title(), r.noun(), r.to))
	}
	if isRecent(h.missedAt) {
		problems = append(problems, fmt.Sprintf("%s was so far behind that %ss expired before it could send them", r.title(), r.noun()))
	}
	return problems
}

// A backlogCounter remembers a count that was slow.
type backlogCounter struct {
	last atomic.Pointer[countedBacklog]
}

type countedBacklog struct {
	store.Backlog
	done  int64 // records that the sender had dealt with by then
	until time.Time
}

func (c *backlogCounter) count(ctx context.Context, db *store.Store, p *plan, done int64) store.Backlog {
	if last := c.last.Load(); last != nil && time.Now().Before(last.until) {
		return store.Backlog{Records: max(0, last.Records-(done-last.done)), IsUpperBound: last.IsUpperBound}
	}
	subscription, err := p.subscription()
	if err != nil {
		return store.Backlog{}
	}
	start := time.Now()
	var backlog store.Backlog
	subscription.OnlyCount = true
	err = db.Subscribe(ctx, subscription, func(d *store.Delivery) error {
		backlog = d.Backlog
		return nil
	})
	if err == nil && time.Since(start) > slowCount && backlog.Records > maxForwardedRecords {
		c.last.Store(&countedBacklog{backlog, done, time.Now().Add(recountAfter)})
	}
	return backlog
}
