package fleet

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
)

// A member is the state of one gateway within one query.
type member struct {
	name       string
	isEnrolled bool

	reply    *reply // its own, or one made from a listing of the bucket
	isListed bool
	lag      error // why it did not answer

	asked int   // how many records its last page was asked for
	from  int64 // the time of that page's first record
}

// fetchAll gives each member a new reply, all at once.
func (f *Fleet) fetchAll(ctx context.Context, members []*member, requestOf func(*member) request) {
	var running sync.WaitGroup
	for _, m := range members {
		r := requestOf(m)
		running.Go(func() { f.fetch(ctx, m, r) })
	}
	running.Wait()
}

// fetch asks a member for a new reply. If it is not enrolled or does not answer, the reply lists its objects in the bucket instead.
func (f *Fleet) fetch(ctx context.Context, m *member, r request) {
	m.close()
	scope := scopeOf(ctx)
	if m.lag = scope.lag(m.name); m.isEnrolled && m.lag == nil {
		if m.reply, m.lag = f.ask(ctx, m.name, r); m.lag == nil {
			return
		}
		scope.noteLag(m.name, m.lag)
	}
	m.reply, m.isListed = &reply{gateway: m.name}, true
	m.reply.objects, m.reply.listingErr = f.Uploads(ctx, m.name)
}

func (m *member) close() {
	if m.reply != nil {
		m.reply.close()
	}
}

func closeAll(members []*member) {
	for _, m := range members {
		m.close()
	}
}

// ask gets one reply. It asks again if the gateway has restarted or names a new tier, since the request then rested on stale facts.
func (f *Fleet) ask(ctx context.Context, gateway string, r request) (*reply, error) {
	const maxTries = 3 // one may only show that it has restarted, and one that it has a new tier
	for range maxTries {
		found, listingErr := f.surveyOf(ctx, gateway)
		r.Marks, r.Run = found.marks(), found.run
		answer, err := f.exchange(ctx, gateway, r)
		if err != nil {
			return nil, err
		}
		isRestarted := found.run != "" && found.run != answer.run
		if !isRestarted && len(answer.tiers) == 0 {
			found = found.settle(answer.run, answer.UnknownMarks)
			if answer.unclaimed, answer.listingErr = found.unclaimed, listingErr; listingErr == nil {
				f.surveys.Store(gateway, found)
			}
			return answer, nil
		}
		answer.close()
		f.surveys.Delete(gateway)
		f.tryTiers(ctx, gateway, found.bucket, answer.tiers)
	}
	return nil, errors.New("it keeps restarting, or has more cold tiers than the hub can tell apart")
}

// exchange is one request, within the scope's time.
func (f *Fleet) exchange(ctx context.Context, gateway string, r request) (*reply, error) {
	wait, start := scopeOf(ctx).wait, time.Now()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c, body, err := f.send(ctx, gateway, r) // which takes no longer than wait
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	deadline := time.AfterFunc(wait-time.Since(start), func() { cancel(tooSlow("finish its answer", wait)) })
	defer deadline.Stop()
	answer, err := c.receive(ctx)
	if err != nil {
		return nil, explain(ctx, err)
	}
	f.noteStreams(gateway, answer.streams)
	return answer, nil
}

// send returns once the reply has begun.
func (f *Fleet) send(ctx context.Context, gateway string, r request) (*receiver, io.Closer, error) {
	c := &receiver{Fleet: f, gateway: gateway, bucket: f.gateways.Bucket()}
	if r.Kind == kindScan {
		c.shape = r.shape()
	}
	if r.Gateway = gateway; r.Kind == kindScan || r.Kind == kindPage {
		c.offered = f.parts.offer(gateway, c.shape)
		r.Tiers, r.Cached = f.tierBook.known(gateway, c.bucket), slices.Collect(maps.Keys(c.offered))
	}
	text, err := json.Marshal(r)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	wait := min(scopeOf(ctx).wait, max(firstByteWait, scopeOf(ctx).wait/4))
	timer := time.AfterFunc(wait, func() { cancel(tooSlow("answer", wait)) })
	defer timer.Stop()
	body, err := f.gateways.Ask(ctx, gateway, text)
	if err != nil {
		defer cancel(nil)
		return nil, nil, explain(ctx, err)
	}
	c.from = bufio.NewReader(body)
	return c, cancelingCloser{body, cancel}, nil
}

type cancelingCloser struct {
	io.Closer
	cancel context.CancelCauseFunc
}

func (c cancelingCloser) Close() error {
	defer c.cancel(nil)
	return c.Closer.Close()
}

func tooSlow(toDo string, wait time.Duration) error {
	return scan.Errorf(scan.GatewaySlow, "it did not %s within %s", toDo, units.FormatDuration(wait))
}

// explain picks the error to report. If the request was cancelled, the reason says more than the read error that followed.
func explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return scan.Errorf(scan.GatewayAway, "its answer broke off")
	}
	return err
}

// readerOf reads the members' present replies, and the hub's own folder.
func (f *Fleet) readerOf(members []*member, q *scan.Query) (*reader.Reader, error) {
	var objects []reader.Listed
	var sources []scan.Source
	for _, m := range members {
		for _, o := range slices.Concat(m.reply.objects, m.reply.unclaimed) {
			if q.MayMatch(&scan.Source{Stream: o.Stream, Oldest: o.Oldest, Newest: o.Newest}) {
				objects = append(objects, o)
			}
		}
		sources = append(sources, m.reply.sources()...)
	}
	joined, err := reader.NewFleet(objects, sources...)
	return f.reader.With(joined), err
}

// memberGaps says what the members' present replies lack: first the gateways that did not answer.
func memberGaps(members []*member) []scan.Gap {
	var laggards, others []scan.Gap
	hasBucketGap := false
	for _, m := range members {
		if m.lag != nil {
			laggards = append(laggards, lagGap(m.name, m.lag))
		}
		if m.reply.listingErr != nil && !hasBucketGap {
			others, hasBucketGap = append(others, bucketGap(m.reply.listingErr)), true
		}
		others = scan.AddGaps(others, m.reply.Gaps...)
	}
	return scan.AddGaps(Shorten(laggards), others...)
}
