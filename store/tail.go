package store

import (
	"context"
	"fmt"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// maxTails bounds the memory of readers that have stalled with a batch in hand.
const maxTails = 16

// A follower is a tail's place in the store. It needs the view lock, but for wake.
type follower struct {
	wake   chan struct{}
	queue  []arrival
	bytes  int64 // of queue
	missed int64 // records since the queue overflowed
}

// An arrival is one block of a head.
type arrival struct {
	head   uint32
	stream int // its number in the head
	name   string
	block  *block.Block
	entry  segment.Entry
	seen   int // rows at its start that the tail has passed before
}

// offer never waits: a follower that is too far behind loses its queue. Queues share their blocks,
// so the limit holds for all together.
func (s *Store) offer(h *head, stream *headStream, b *block.Block, entry segment.Entry) {
	for _, f := range s.followers {
		f.queue = append(f.queue, arrival{head: h.serial, stream: slices.Index(h.streams, stream), name: stream.name, block: b, entry: entry})
		if f.bytes += entry.Length; f.missed > 0 || f.bytes > int64(s.budget.page/2) && len(f.queue) > 1 {
			for _, lost := range f.queue {
				f.missed += int64(lost.entry.Rows)
			}
			f.queue, f.bytes = nil, 0
		}
		signal(f.wake)
	}
}

// A TailBatch is a step of a tail. It is valid until the next.
type TailBatch struct {
	Records    []Record
	Incomplete []Gap    // what was skipped before them
	Bookmark   Bookmark // where a later Tail can go on
}

// Tail emits the newest q.Limit records that match, oldest first, and then each new one in order of
// arrival, whatever its time. Given a bookmark, it emits what came after that in place of the
// history, also from a store that was opened again. It runs until ctx ends or the store closes.
//
// Writers never wait for emit. A tail that falls megabytes behind skips to the present, and says so.
func (s *Store) Tail(ctx context.Context, q Query, from *Bookmark, emit func(*TailBatch) error) error {
	ctx, done := s.during(ctx)
	defer done()
	t := &tail{Store: s, follower: &follower{wake: make(chan struct{}, 1)}, query: q, emit: emit}
	t.query.Limit, t.query.Forward, t.query.After = 0, true, nil
	snap, arrived, err := t.subscribe()
	if err != nil {
		return err
	}
	defer t.unsubscribe()
	if from == nil {
		err = t.history(ctx, snap, arrived, q.Limit)
	} else {
		err = t.resume(ctx, snap, arrived, *from)
	}
	for err == nil {
		err = t.step(ctx)
	}
	return err
}

type tail struct {
	*Store
	*follower
	query Query
	emit  func(*TailBatch) error
	batch TailBatch
	frame block.Frame
}

// subscribe returns all that the store holds. All that comes later goes to the queue.
func (t *tail) subscribe() (*snapshot, []arrival, error) {
	t.view.Lock()
	defer t.view.Unlock()
	if len(t.followers) == maxTails {
		return nil, nil, fmt.Errorf("%w: %d tails are open, which is the most it takes", ErrBusy, maxTails)
	}
	t.followers = append(t.followers, t.follower)
	return t.snapshotLocked(inStream("")), t.unsealedArrivals(), nil
}

func (t *tail) unsubscribe() {
	t.view.Lock()
	defer t.view.Unlock()
	t.followers = slices.DeleteFunc(t.followers, func(f *follower) bool { return f == t.follower })
}

// unsealedArrivals lists the heads' blocks, and starts the bookmark at the first. It needs the view lock.
func (t *tail) unsealedArrivals() (arrivals []arrival) {
	t.batch.Bookmark = Bookmark{head: t.heads[0].serial}
	for _, h := range t.heads {
		for number, stream := range h.streams {
			for i, b := range stream.blocks {
				arrivals = append(arrivals, arrival{head: h.serial, stream: number, name: stream.name, block: b, entry: stream.entries[i]})
			}
		}
	}
	return arrivals
}

// step emits the next block of the queue, or waits for one.
func (t *tail) step(ctx context.Context) error {
	t.view.Lock()
	switch missed := t.missed; {
	case missed > 0:
		skipped := t.unsealedArrivals()
		t.missed = 0
		t.view.Unlock()
		t.skip(skipped)
		t.lacks(tailGap(int64(missed), "the reader fell behind, so %d records were skipped unread: a query finds them"))
		return t.send()
	case len(t.queue) > 0:
		next := t.queue[0]
		t.queue[0] = arrival{}
		t.queue, t.bytes = t.queue[1:], t.bytes-next.entry.Length
		t.view.Unlock()
		return t.deliver(ctx, next)
	}
	t.view.Unlock()
	select {
	case <-t.wake:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// deliver emits a block's matches in the order of its rows, which is that of arrival.
func (t *tail) deliver(ctx context.Context, a arrival) error {
	stream := &headStream{blocks: []*block.Block{a.block}, entries: []segment.Entry{a.entry}}
	source := scan.Source{Stream: a.name, Records: int64(a.entry.Rows), Oldest: a.entry.Oldest, Newest: a.entry.Newest, Opener: stream}
	var byTime []Record
	result, err := t.engine.Select(ctx, []scan.Source{source}, t.query, func(r *Record) error {
		byTime = append(byTime, *r)
		return nil
	})
	if err != nil {
		return err
	}
	t.skip([]arrival{a})
	for row := a.seen; row < a.entry.Rows && len(byTime) > 0; row++ {
		if at, found := slices.BinarySearchFunc(byTime, t.frame.Place(uint32(row)), compareToPlace); found {
			t.batch.Records = append(t.batch.Records, byTime[at])
		}
	}
	t.lacks(result.Incomplete...)
	return t.send()
}

// skip moves the bookmark past blocks, and leaves the last in the frame.
func (t *tail) skip(arrivals []arrival) {
	for _, a := range arrivals {
		t.frame.Reset(a.block)
		t.batch.Bookmark.pass(a, &t.frame)
	}
}

// tailGap is the gap of records that a tail passed over. The format takes their count.
func tailGap(records int64, format string) Gap {
	return Gap{Cause: scan.TailSkipped, Records: records, Exact: true, Detail: fmt.Sprintf(format, records)}
}

func (t *tail) lacks(gaps ...Gap) { t.batch.Incomplete = append(t.batch.Incomplete, gaps...) }

func (t *tail) send() error {
	err := t.emit(&t.batch)
	t.batch.Records, t.batch.Incomplete = nil, nil
	return err
}
