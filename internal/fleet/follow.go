package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"edgelog/internal/backoff"
	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/subscription"
	"edgelog/store/record"
)

const (
	// A tail looks this often for new gateways, and for new objects of those that are only in the bucket.
	tailSurvey = 10 * time.Second
	// A delivery ends at either of these.
	maxDeliveryRecords, maxDeliveryBytes = 4096, 1 << 20
	maxTailHistory                       = 10_000
)

var tailRetry = backoff.Policy{First: 200 * time.Millisecond, Max: 3 * time.Second}

// A tail follows the gateways of a scope. The hub keeps each one's bookmark, so it misses nothing while one
// reconnects. So many bookmarks would not fit in the one that the client gets, so a client that reconnects starts afresh.
type tail struct {
	*Fleet
	query   scan.Query
	deliver func(*subscription.Delivery) error

	arrivals  chan *member // each with one delivery of a gateway, or with why there is none
	followers sync.WaitGroup
	followed  map[string]bool
	uploaded  map[string]map[string]bool // for each gateway that is only in the bucket, the objects that were seen
	// unlisted has the gateways whose uploads were not listed at the start. Their first listing has old objects,
	// and is not delivered.
	unlisted         map[string]bool
	isBucketUnlisted bool // so the gateways that a survey finds for the first time are unlisted too
}

// Follow is a subscription with no name, on the fleet.
func (f *Fleet) Follow(ctx context.Context, options subscription.Options, deliver func(*subscription.Delivery) error) error {
	if !f.tails.TryAcquire(1) {
		return fmt.Errorf("%w: %d tails of the fleet are open, which is the most that a hub takes", fault.ErrBusy, maxTails)
	}
	defer f.tails.Release(1)
	t := &tail{Fleet: f, query: options.Query, deliver: deliver, arrivals: make(chan *member), followed: map[string]bool{}, uploaded: map[string]map[string]bool{},
		unlisted: map[string]bool{}}
	defer t.followers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	history := min(options.Query.Limit, maxTailHistory)
	var gaps []scan.Gap
	if options.From != nil {
		history, gaps = 0, []scan.Gap{scan.Gapf(scan.TailSkipped, "the tail was cut off from the hub, and skips what arrived meanwhile: a query finds it")}
	}
	err := t.begin(ctx, history, gaps)
	survey := time.NewTicker(tailSurvey)
	defer survey.Stop()
	for err == nil {
		select {
		case m := <-t.arrivals:
			err = t.pass(ctx, m)
		case <-survey.C:
			err = t.survey(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

// begin delivers the newest records of the whole fleet, from among the newest of each gateway.
func (t *tail) begin(ctx context.Context, history int, gaps []scan.Gap) error {
	members, more := t.members(ctx, &t.query)
	defer closeAll(members)
	var begun sync.WaitGroup
	for _, m := range members {
		begun.Go(func() {
			if m.isEnrolled {
				first := make(chan *member)
				t.followers.Go(func() { t.follow(ctx, m.name, history, first) })
				*m = *<-first
			}
			if !m.isEnrolled || m.lag != nil {
				m.reply = &reply{gateway: m.name}
				m.reply.objects, m.reply.listingErr = t.Uploads(ctx, m.name)
			}
		})
	}
	begun.Wait()
	t.isBucketUnlisted = len(more) > 0
	for _, m := range members {
		if t.followed[m.name] = m.isEnrolled; !m.isEnrolled {
			t.newUploads(m.name, m.reply.objects)
			t.unlisted[m.name] = m.reply.listingErr != nil
		}
	}
	d := subscription.Delivery{Incomplete: slices.Concat(gaps, memberGaps(members), more)}
	if history > 0 {
		q := t.query
		q.Limit, q.Forward = history, false
		err := t.read(ctx, members, q, &d, func(r *record.Record) error {
			d.Records = append(d.Records, r.Clone())
			return nil
		})
		if slices.Reverse(d.Records); err != nil {
			return err
		}
	}
	return t.send(&d)
}

// follow passes on one gateway's deliveries until ctx ends. The first goes to first, as does a failure before it.
func (t *tail) follow(ctx context.Context, gateway string, history int, first chan<- *member) {
	r := newRequest(kindFollow, &t.query)
	r.Limit = history
	pause, isReported := backoff.New(tailRetry), false
	pass := func(m *member) {
		if first != nil {
			first <- m
			first = nil
			return
		}
		select {
		case t.arrivals <- m:
		case <-ctx.Done():
			m.close()
		}
	}
	for isLive := true; isLive; isLive = pause.Wait(ctx) {
		err := t.stream(ctx, gateway, r, func(delivery *reply) {
			r.Bookmark, isReported = delivery.Bookmark, false
			pass(&member{name: gateway, isEnrolled: true, reply: delivery})
		})
		if r.Limit = 0; !isReported {
			pause.Reset()
			pass(&member{name: gateway, isEnrolled: true, reply: &reply{}, lag: err})
		}
		isReported = true
	}
}

// stream reads deliveries until it fails. Only the first has a deadline.
func (t *tail) stream(ctx context.Context, gateway string, r request, take func(*reply)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	wait := scopeOf(ctx).wait
	deadline := time.AfterFunc(wait, func() { cancel(tooSlow("start its tail", wait)) })
	defer deadline.Stop()
	c, body, err := t.Fleet.send(ctx, gateway, r)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	c.bucket = "" // a tail names no objects
	for {
		delivery, err := c.receive(ctx)
		if deadline.Stop(); err != nil {
			return explain(ctx, err)
		}
		t.noteStreams(gateway, delivery.streams)
		take(delivery)
	}
}

// pass delivers the records of a member's reply, oldest first.
func (t *tail) pass(ctx context.Context, m *member) error {
	defer m.close()
	d, q, bytes := subscription.Delivery{Incomplete: m.reply.Gaps}, t.query, 0
	if m.lag != nil {
		gap := scan.Gapf(scan.CauseOf(m.lag), "gateway %s: %v; the tail goes on with it when it is back", m.name, m.lag)
		gap.Gateway = m.name
		d.Incomplete = []scan.Gap{gap}
	}
	q.Limit, q.Forward = 0, true
	err := t.read(ctx, []*member{m}, q, &d, func(r *record.Record) (err error) {
		if r.Gateway == "" { // read also scans the hub's own folder, whose records did not arrive with this delivery
			return nil
		}
		if d.Records, bytes = append(d.Records, r.Clone()), bytes+r.Size(); len(d.Records) == maxDeliveryRecords || bytes >= maxDeliveryBytes {
			err = t.send(&d)
			d, bytes = subscription.Delivery{}, 0
		}
		return err
	})
	if err != nil || len(d.Records)+len(d.Incomplete) == 0 {
		return err
	}
	return t.send(&d)
}

func (t *tail) read(ctx context.Context, members []*member, q scan.Query, d *subscription.Delivery, emit func(*record.Record) error) error {
	from, err := t.readerOf(members, &q)
	if err != nil {
		return err
	}
	result, err := from.Query(ctx, q, emit)
	d.Incomplete = scan.AddGaps(d.Incomplete, result.Incomplete...)
	return err
}

// anyBookmark is a placeholder with no position. A client that sends it back is warned that records were skipped.
var anyBookmark = arrival.Bookmark{Head: 1}.String()

func (t *tail) send(d *subscription.Delivery) error {
	bookmark, _ := subscription.ParseBookmark(anyBookmark)
	d.Bookmark = *bookmark
	return t.deliver(d)
}

// survey starts to follow newly enrolled gateways, and delivers the new uploads of those that are only in the bucket.
func (t *tail) survey(ctx context.Context) error {
	members, gaps := t.members(ctx, &t.query) // a bucket that is out of reach is listed when it is back
	if t.isBucketUnlisted {
		for _, m := range members {
			t.unlisted[m.name] = t.unlisted[m.name] || t.uploaded[m.name] == nil
		}
		t.isBucketUnlisted = len(gaps) > 0
	}
	for _, m := range members {
		switch {
		case t.followed[m.name]:
		case m.isEnrolled:
			t.followed[m.name] = true
			t.followers.Go(func() { t.follow(ctx, m.name, 0, nil) })
		default:
			objects, err := t.Uploads(ctx, m.name)
			if err != nil {
				continue
			}
			objects = t.newUploads(m.name, objects)
			if t.unlisted[m.name] {
				delete(t.unlisted, m.name)
				continue
			}
			m.reply = &reply{gateway: m.name, contents: contents{objects: objects}}
			if err := t.pass(ctx, m); err != nil {
				return err
			}
		}
	}
	return nil
}

// newUploads gives the objects of a listing that were not in the one before.
func (t *tail) newUploads(gateway string, listing []reader.Listed) (added []reader.Listed) {
	seen := map[string]bool{}
	for _, o := range listing {
		if seen[o.Name] = true; !t.uploaded[gateway][o.Name] {
			added = append(added, o)
		}
	}
	t.uploaded[gateway] = seen
	return added
}
