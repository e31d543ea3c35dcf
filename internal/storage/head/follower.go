package head

import (
	"context"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/segment"
)

// An Added is one block of a head.
type Added struct {
	Head   uint32
	Stream string
	Part   int // its Part's Number
	Block  *block.Block
	Entry  segment.Entry
}

// Added lists the snapshot's blocks.
func (s Snapshot) Added() (blocks []Added) {
	for _, part := range s.Parts {
		for i, b := range part.Blocks {
			blocks = append(blocks, Added{Head: part.Head, Stream: part.Stream, Part: part.Number, Block: b, Entry: part.Index[i]})
		}
	}
	return blocks
}

// A Follower is given each block as it is added. The writer never waits for it: one that is too far
// behind loses its queue. Queues share their blocks, so one limit holds for all followers together.
type Follower struct {
	list     *List
	maxBytes int64
	wake     chan struct{}

	// The list's mutex guards these.
	queue  []Added
	bytes  int64
	missed int64 // records since the queue overflowed
}

// Follow returns all that the heads hold, and a follower of all that comes later. Close that when done.
func (l *List) Follow(maxBytes int64) (Snapshot, *Follower) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	f := &Follower{list: l, maxBytes: maxBytes, wake: make(chan struct{}, 1)}
	l.followers = append(l.followers, f)
	return l.snapshotLocked(), f
}

// Close ends the following.
func (f *Follower) Close() {
	f.list.mutex.Lock()
	defer f.list.mutex.Unlock()
	f.list.followers = slices.DeleteFunc(f.list.followers, func(other *Follower) bool { return other == f })
}

func (f *Follower) offer(added Added) {
	f.queue, f.bytes = append(f.queue, added), f.bytes+added.Entry.Length
	if f.missed > 0 || f.bytes > f.maxBytes && len(f.queue) > 1 {
		for _, lost := range f.queue {
			f.missed += int64(lost.Entry.Rows)
		}
		f.queue, f.bytes = nil, 0
	}
	signal(f.wake)
}

// An Overflow says that a follower fell behind. It goes on from Heads.
type Overflow struct {
	Missed int64 // records
	Heads  Snapshot
}

// Next waits for the next block. After the queue has overflowed, it returns that fact in place of a block.
func (f *Follower) Next(ctx context.Context) (Added, *Overflow, error) {
	for {
		if added, overflow := f.take(); added.Block != nil || overflow != nil {
			return added, overflow, nil
		}
		select {
		case <-f.wake:
		case <-ctx.Done():
			return Added{}, nil, context.Cause(ctx)
		}
	}
}

func (f *Follower) take() (added Added, overflow *Overflow) {
	f.list.mutex.Lock()
	defer f.list.mutex.Unlock()
	if f.missed > 0 {
		overflow, f.missed = &Overflow{f.missed, f.list.snapshotLocked()}, 0
	} else if len(f.queue) > 0 {
		added, f.queue[0] = f.queue[0], Added{}
		f.queue, f.bytes = f.queue[1:], f.bytes-added.Entry.Length
	}
	return added, overflow
}
