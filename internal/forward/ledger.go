package forward

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"edgelog/internal/text/clip"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
	"edgelog/internal/uplink"
	"edgelog/store"
)

const (
	// maxUnsavedBytes is how much failed attempts may use before that is worth a write of its own.
	maxUnsavedBytes = 16 << 10
	// maxLoggedRefusals is how many refusals the log names in a minute. The rest are only counted.
	maxLoggedRefusals = 100
	maxDeviceBytes    = 100
)

// An outcome is what became of the records of one request.
type outcome struct {
	sent, refused int
	among         []store.Record // which the refused ones are among
	reason        string
}

// A ledger keeps a sender's account: it stores its position and its counts, and tells status how it is doing.
// The sender's goroutine is the only writer.
type ledger struct {
	plan
	db     *store.Store
	log    *slog.Logger
	budget *uplink.Budget

	saved   store.Bookmark  // zero until this run has stored one
	pending *store.Bookmark // has been passed, but could not be stored
	missed  int64           // records that expired after the stored position

	logWindow time.Time
	logged    int

	mutex  sync.Mutex
	state  state
	health health
}

// health is what status says of the present run.
type health struct {
	failures  int    // in a row
	cause     string // of those, in steady words
	lastError string
	isLimited bool
	isIdle    bool // it waits for records, and has none to send

	// The latest losses. The reason is not stored, since it may quote a record that is deleted later.
	refusedAt, missedAt time.Time
	refusalReason       string
}

func newLedger(p plan, stored state, db *store.Store, log *slog.Logger) *ledger {
	return &ledger{plan: p, db: db, log: log, state: stored, budget: uplink.NewBudget(p.dailyLimit, stored.Usage, time.Now)}
}

func (l *ledger) update(change func(*state, *health)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change(&l.state, &l.health)
}

func (l *ledger) read() (state, health) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.state, l.health
}

func (l *ledger) setIdle(is bool) { l.update(func(_ *state, h *health) { h.isIdle = is }) }

func (l *ledger) setLimited(is bool) {
	if is {
		l.log.Warn(l.title() + " has used its daily limit, so the rest waits")
	}
	l.update(func(_ *state, h *health) { h.isLimited = is })
}

func (l *ledger) failed(ctx context.Context, cause error) {
	stored, before := l.read()
	words := steadyWords(before.cause, cause)
	if words != before.cause {
		l.log.Warn(l.title()+" cannot send, and keeps trying", "to", l.to, "error", cause)
	}
	l.update(func(_ *state, h *health) { h.failures, h.cause, h.lastError = h.failures+1, words, cause.Error() })
	if l.dailyLimit > 0 && l.budget.Usage().Total-stored.Usage.Total >= min(maxUnsavedBytes, l.dailyLimit/20) {
		_ = l.save(ctx) // the next one has it too
	}
}

func (l *ledger) recovered() {
	if _, before := l.read(); before.failures > 0 {
		l.log.Info(l.title()+" sends again", "to", l.to)
		l.update(func(_ *state, h *health) { h.failures, h.cause, h.lastError = 0, "", "" })
	}
}

// steadyWords returns the earlier error message if the new one is the same up to its first colon, and otherwise the new one.
// What follows the colon often has a time or a request's id, and each change of message would be logged and raise an alert again.
func steadyWords(earlier string, cause error) string {
	if kind, _, _ := strings.Cut(cause.Error(), ": "); strings.HasPrefix(earlier, kind+": ") {
		return earlier
	}
	return cause.Error()
}

// noteGaps counts the records that expired unsent. They come up again until a later position is stored.
func (l *ledger) noteGaps(gaps []store.Gap) {
	for _, gap := range gaps {
		switch gap.Cause {
		case store.GapExpired:
			l.missed += gap.Records
		case store.GapRepeated:
			l.log.Warn(l.title() + ": " + gap.String())
		}
	}
}

// passed stores a position that no request was needed to reach.
func (l *ledger) passed(ctx context.Context, at store.Bookmark) error {
	if at == l.saved {
		return nil
	}
	l.pending = &at
	return l.savePending(ctx)
}

// settled stores the position after a request, with what became of its records.
//
// A notifier syncs it, so that only a crash in mid-send repeats an alert. A forwarder leaves that to the next sync
// that ingest makes anyway, which spares the card. A power cut before that repeats its last request.
func (l *ledger) settled(ctx context.Context, at store.Bookmark, o outcome) error {
	now := time.Now()
	l.update(func(s *state, h *health) {
		s.Sent, s.Refused = s.Sent+int64(o.sent), s.Refused+int64(o.refused)
		if o.sent > 0 {
			s.LastSent = now.UTC().Truncate(time.Second)
		}
		if o.refused > 0 {
			s.LastRefused, h.refusedAt, h.refusalReason = l.nameRefused(o), now, o.reason
		}
	})
	if o.refused > 0 {
		l.logRefusal(o)
	}
	l.pending = &at
	return l.savePending(ctx)
}

func (l *ledger) nameRefused(o outcome) string {
	first := &o.among[0]
	name := first.Time().Format(time.RFC3339Nano)
	if first.Device != "" {
		name += " from " + output.Escape(clip.Text(first.Device, maxDeviceBytes))
	}
	if len(o.among) == 1 {
		return "the " + l.noun() + " of " + name
	}
	return fmt.Sprintf("%d of a batch of %s that starts with that of %s", o.refused, units.Count(len(o.among), l.noun()), name)
}

func (l *ledger) logRefusal(o outcome) {
	if time.Since(l.logWindow) > time.Minute {
		l.logWindow, l.logged = time.Now(), 0
	}
	if l.logged++; l.logged <= maxLoggedRefusals {
		l.log.Warn(l.title()+" gave up "+l.nameRefused(o), "reason", o.reason)
	}
}

// savePending must succeed before the sender subscribes again, or it would send the same records for ever.
func (l *ledger) savePending(ctx context.Context) error {
	if l.pending == nil {
		l.missed = 0
		return nil
	}
	if l.missed > 0 {
		l.log.Warn(l.title() + " missed up to " + units.Count(l.missed, l.noun()) + " that expired first")
		l.update(func(s *state, h *health) { s.Missed, h.missedAt = s.Missed+l.missed, time.Now() })
		l.missed = 0
	}
	if err := l.save(ctx, l.pending.Position(l.id())); err != nil {
		return fmt.Errorf("its position cannot be stored: %w", err)
	}
	l.saved, l.pending = *l.pending, nil
	return nil
}

func (l *ledger) save(ctx context.Context, positions ...store.Position) error {
	l.update(func(s *state, _ *health) { s.Usage = l.budget.Usage() })
	stored, _ := l.read()
	receipt, err := l.db.Write(context.WithoutCancel(ctx), store.Batch{Positions: append(positions, stored.position(l.id()))})
	if err == nil && l.kind == notifier {
		err = receipt.Sync()
	}
	return err
}

// close stores what a limit needs to hold across a restart: the bytes of failed attempts, and the day's running time.
func (l *ledger) close() {
	err := l.savePending(context.Background())
	if l.dailyLimit > 0 && l.budget.Usage().Today > 0 {
		err = errors.Join(err, l.save(context.Background()))
	}
	if err != nil {
		l.log.Warn(l.title()+" cannot store its counts", "error", err)
	}
}
