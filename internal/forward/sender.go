package forward

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"edgelog/internal/backoff"
	"edgelog/internal/bug"
	"edgelog/internal/forward/receiver"
	"edgelog/internal/memory"
	"edgelog/store"
)

// retry is the one rule for every kind of receiver. It never gives up.
var retry = backoff.Policy{First: 250 * time.Millisecond, EarlyMax: 5 * time.Second, Early: 2 * time.Minute, Max: time.Minute}

const (
	// A batch is sent once it has so many bytes of records, or has been gathered for so long.
	fullBatchBytes = 512 << 10
	maxGatherTime  = time.Second

	// stopGrace lets a request that is under way finish, so that a stop or a reload repeats nothing.
	stopGrace = 3 * time.Second
	// refreshPeriod is how often a sender subscribes anew, which renews leases and the time of now() in its filter.
	refreshPeriod = time.Hour
	// limitCheckPeriod is how soon a sender that waits for the next day notices that the clock has been set.
	limitCheckPeriod = 10 * time.Minute
)

var errRefresh = errors.New("it is time to subscribe anew")

// A sender passes one subscription's records to one receiver.
//
// It has no queue, and holds no record while it waits: after a failure it reads them again from its stored
// position. So an outage costs no memory, and a record that is deleted meanwhile is never sent.
type sender struct {
	plan
	db     *store.Store
	ledger *ledger

	receiver  receiver.Receiver[store.Record] // nil until the settings' files have been read
	pauses    backoff.Backoff
	pace      *rate.Limiter // of the batches that are not full; nil if the plan allows no burst
	maxBytes  int           // of records in one request
	isFailing bool
	batch     batch
}

// A batch is the records that have been read and not sent.
type batch struct {
	records   []store.Record
	bookmarks []store.Bookmark // just after each
	bytes     int64
	since     time.Time
	claim     memory.Claim
}

func (b *batch) add(r store.Record, after store.Bookmark) {
	if len(b.records) == 0 {
		b.since = time.Now()
	}
	b.records, b.bookmarks, b.bytes = append(b.records, r), append(b.bookmarks, after), b.bytes+int64(r.Size())
}

func (b *batch) clear() {
	b.claim.Release()
	*b = batch{claim: b.claim}
}

func newSender(p plan, db *store.Store, l *ledger) *sender {
	s := &sender{plan: p, db: db, ledger: l, pauses: backoff.New(retry), maxBytes: maxRequestBytes, batch: batch{claim: db.Memory().Claim(memory.Forward)}}
	if p.burst > 0 {
		s.pace = rate.NewLimiter(rate.Every(p.batchWait), p.burst)
	}
	return s
}

// run returns when ctx ends.
func (s *sender) run(ctx context.Context) {
	defer s.disconnect()
	for ctx.Err() == nil {
		err := bug.Contain(func() error { return s.follow(ctx) })
		s.batch.clear()
		switch {
		case ctx.Err() != nil, errors.Is(err, errRefresh):
		case errors.Is(err, receiver.ErrDailyLimit):
			s.waitForNextDay(ctx)
		default:
			s.waitToRetry(ctx, err)
		}
	}
}

func (s *sender) disconnect() {
	if s.receiver != nil {
		s.receiver.Disconnect()
	}
}

func (s *sender) waitToRetry(ctx context.Context, cause error) {
	s.isFailing = true
	s.disconnect()
	s.ledger.failed(ctx, cause)
	pause := s.pauses.Next()
	if busy, ok := errors.AsType[*receiver.Busy](cause); ok {
		pause = max(pause, busy.RetryAfter)
	}
	backoff.Sleep(ctx, pause)
}

// waitForNextDay sleeps until the budget begins a new day, which shows as a fall in the bytes used today.
func (s *sender) waitForNextDay(ctx context.Context) {
	s.disconnect()
	s.ledger.setLimited(true)
	defer s.ledger.setLimited(false)
	budget := s.ledger.budget
	for used := budget.Usage().Today; used > 0 && budget.Usage().Today >= used && ctx.Err() == nil; {
		backoff.Sleep(ctx, min(budget.UntilNextDay(), limitCheckPeriod))
	}
}

// follow sends from the stored position on, until something fails.
func (s *sender) follow(ctx context.Context) (err error) {
	if s.receiver == nil {
		if s.receiver, err = s.open(s.ledger.budget); err != nil {
			return err
		}
	}
	if err := s.ledger.savePending(ctx); err != nil {
		return err
	}
	subscription, err := s.subscription()
	if err != nil {
		return err
	}
	reading, stopReading := context.WithTimeoutCause(ctx, refreshPeriod, errRefresh)
	defer stopReading()
	sending, stopSending := withGrace(ctx, stopGrace)
	defer stopSending()
	defer s.ledger.setIdle(false)

	leaser, needsRenewal := s.receiver.(leaser)
	return s.db.Subscribe(reading, subscription, func(d *store.Delivery) error {
		s.ledger.setIdle(false)
		hasSent, err := s.take(ctx, sending, d)
		if err != nil || !d.CaughtUp {
			return err
		}
		if needsRenewal { // only now, or it would overtake the alerts that wait
			needsRenewal = false
			if err := leaser.renewLeases(sending); err != nil {
				return err
			}
		}
		s.succeeded()
		if hasSent {
			backoff.Sleep(ctx, s.batchPause()) // what arrives meanwhile makes the next batch
		}
		s.ledger.setIdle(true)
		return nil
	})
}

// take adds a delivery to the batch, and sends that if it is time to.
func (s *sender) take(ctx, sending context.Context, d *store.Delivery) (hasSent bool, err error) {
	b := &s.batch
	s.ledger.noteGaps(d.Incomplete)
	for i := range d.Records {
		if s.wants == nil || s.wants(&d.Records[i]) {
			b.add(d.Records[i], d.BookmarkAfter(i))
		}
	}
	if len(b.records) == 0 {
		return false, s.ledger.passed(sending, d.Bookmark)
	}
	b.bookmarks[len(b.bookmarks)-1] = d.Bookmark
	b.claim.Set(2 * b.bytes) // once more for the request; the records are in memory already, so this cannot wait
	if !d.CaughtUp && !(s.isFailing && s.probesWithOne) && b.bytes < fullBatchBytes && time.Since(b.since) < maxGatherTime {
		return false, nil
	}
	defer b.clear()
	return true, s.sendBatch(ctx, sending)
}

func (s *sender) batchPause() time.Duration {
	if s.pace == nil {
		return s.batchWait
	}
	return max(s.pace.Reserve().Delay(), minBatchWait)
}

func (s *sender) succeeded() {
	s.isFailing = false
	s.pauses.Reset()
	s.ledger.recovered()
}

// withGrace returns a context that ends a while after its parent.
func withGrace(parent context.Context, grace time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		backoff.Sleep(ctx, grace)
		cancel(fmt.Errorf("it did not answer within %v of the stop", grace))
	})
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
