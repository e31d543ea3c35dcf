package reader

import (
	"context"
	"fmt"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// maxTails bounds the memory of readers that have stalled with a batch in hand.
const maxTails = 16

// A TailBatch is a step of a tail. It is valid until the next.
type TailBatch struct {
	Records    []record.Record
	Incomplete []scan.Gap // what was skipped before them
	Bookmark   Bookmark   // where a later Tail can go on
}

// Tail emits the newest q.Limit records that match, oldest first, and then each new one in order of
// arrival, whatever its time. Given a bookmark, it emits what came after that in place of the
// history, also from a folder that was opened again. It runs until ctx ends.
//
// Writers never wait for emit. A tail that falls megabytes behind skips to the present, and says so.
func (r *Reader) Tail(ctx context.Context, q scan.Query, from *Bookmark, emit func(*TailBatch) error) (err error) {
	defer r.tails.Add(-1)
	if r.tails.Add(1) > maxTails {
		return fmt.Errorf("%w: %d tails are open, which is the most it takes", fault.ErrBusy, maxTails)
	}
	snap, follower := r.folder.Follow(int64(r.folder.Budget.Page / 2))
	defer follower.Close()
	t := &tail{reader: r, query: q, emit: emit}
	t.query.Limit, t.query.Forward, t.query.After = 0, true, nil
	t.batch.Bookmark = Bookmark{head: snap.Heads.Serials[0]}
	if from == nil {
		err = t.history(ctx, snap, q.Limit)
	} else {
		err = t.resume(ctx, snap, *from)
	}
	for err == nil {
		err = t.step(ctx, follower)
	}
	return err
}

type tail struct {
	reader *Reader
	query  scan.Query
	emit   func(*TailBatch) error
	batch  TailBatch
	frame  block.Frame
}

// step emits the next block that arrives.
func (t *tail) step(ctx context.Context, follower *head.Follower) error {
	added, overflow, err := follower.Next(ctx)
	if err != nil {
		return err
	}
	if overflow == nil {
		return t.deliver(ctx, added, 0)
	}
	t.batch.Bookmark = Bookmark{head: overflow.Heads.Serials[0]}
	t.skip(overflow.Heads)
	t.lacks(tailGap(overflow.Missed, "the reader fell behind, so %d records were skipped unread: a query finds them"))
	return t.send()
}

// deliver emits a block's matches in the order of its rows, which is that of arrival. It has passed the
// first seen rows before.
func (t *tail) deliver(ctx context.Context, a head.Added, seen int) error {
	part := head.Part{Stream: a.Stream, Blocks: []*block.Block{a.Block}, Index: []segment.Entry{a.Entry},
		Records: int64(a.Entry.Rows), Oldest: a.Entry.Oldest, Newest: a.Entry.Newest}
	var byTime []record.Record
	result, err := t.reader.folder.Scans.Select(ctx, []scan.Source{part.Source()}, t.query, func(r *record.Record) error {
		byTime = append(byTime, *r)
		return nil
	})
	if err != nil {
		return err
	}
	t.frame.Reset(a.Block)
	t.batch.Bookmark.pass(a, seen, &t.frame)
	for row := seen; row < a.Entry.Rows && len(byTime) > 0; row++ {
		if at, found := slices.BinarySearchFunc(byTime, t.frame.Place(uint32(row)), compareToPlace); found {
			t.batch.Records = append(t.batch.Records, byTime[at])
		}
	}
	t.lacks(result.Incomplete...)
	return t.send()
}

// skip moves the bookmark past all that some heads hold.
func (t *tail) skip(heads head.Snapshot) {
	for _, a := range heads.Added() {
		t.frame.Reset(a.Block)
		t.batch.Bookmark.pass(a, 0, &t.frame)
	}
}

// tailGap is the gap of records that a tail passed over. The format takes their count.
func tailGap(records int64, format string) scan.Gap {
	return scan.Gap{Cause: scan.TailSkipped, Records: records, Exact: true, Detail: fmt.Sprintf(format, records)}
}

func (t *tail) lacks(gaps ...scan.Gap) { t.batch.Incomplete = append(t.batch.Incomplete, gaps...) }

func (t *tail) send() error {
	err := t.emit(&t.batch)
	t.batch.Records, t.batch.Incomplete = nil, nil
	return err
}
