package scan

import (
	"context"
	"slices"

	"edgelog/internal/memory"
	"edgelog/internal/storage/block"
)

const (
	// rowCopies is how many times a query may hold one record beside its page: in its conditions, its visitor and its reply.
	rowCopies = 6
	// metaRowBytes is about what a row's meta family takes when it is decoded.
	metaRowBytes = 96
	// Buffers are used again only after a block of at most maxKeptWeight, and if their frame keeps at most
	// maxKeptBytes, since nobody claims the memory of those that wait in the pool.
	maxKeptWeight, maxKeptBytes = 8 << 20, 4 << 20
)

// A blockReader does a query's work on one block.
type blockReader struct {
	weigh func(b *block.Block) int64 // the memory that read takes
	read  func(buf *buffers) error   // with the block in buf.frame
}

// readBlocks calls read for some blocks of an open source, in parallel, with each block in buf.frame.
func (r *run) readBlocks(t *task, numbers []int, read func(sc *scanner, buf *buffers, number int) error) error {
	if !r.prefetch(t, numbers) {
		return nil
	}
	weigh := (*block.Block).WorkingBytes
	if r.filterIsMeta && t.Hidden == nil {
		weigh = weighMeta
	}
	return r.inParallel(len(numbers), func(sc *scanner, i int) error {
		return r.readBlock(t, numbers[i], blockReader{weigh, func(buf *buffers) error { return read(sc, buf, numbers[i]) }})
	})
}

func (r *run) prefetch(t *task, numbers []int) bool {
	slices.Sort(numbers)
	r.reserved.beginWait(nil)
	defer r.reserved.endWait()
	if err := t.blocks.Prefetch(numbers, r.readsOnlyMeta(t)); err != nil {
		r.abandon(t, err)
	}
	return !t.failed
}

func (r *run) readsOnlyMeta(t *task) bool { return r.allIsMeta && t.Hidden == nil }

// readBlock reports a gap if the block cannot be read, and returns only the errors of the reader itself.
func (r *run) readBlock(t *task, number int, reader blockReader) error {
	r.blocks.Add(1)
	for retried := false; ; retried = true {
		failure, err := r.tryBlock(t, number, reader)
		if failure == nil {
			return err
		}
		if !t.blocks.Failed(number, failure) || retried {
			r.gaps.addBlock(t, number, failure)
			return nil
		}
	}
}

// tryBlock opens a block, waits for the memory and the core to decode it, and reads it. A failure is the block's.
func (r *run) tryBlock(t *task, number int, reader blockReader) (failure, err error) {
	class, mayDownload := memory.Work, t.blocks.MayDownload(number)
	if mayDownload { // it must then hold nothing that writers or hot queries wait for
		class = memory.Download
		r.reserved.beginWait(nil)
		defer r.reserved.endWait()
	}
	b, failure := t.blocks.Block(number)
	if failure != nil {
		return failure, nil
	}
	if err := r.reserved.ensure(r.ctx, r.pageBytes, rowCopies*r.weighRow(t, b)); err != nil {
		return nil, err
	}
	weight := reader.weigh(b)
	claim, err := r.memory.Acquire(r.ctx, class, weight)
	if err != nil {
		return nil, err
	}
	defer claim.Release()
	if !mayDownload {
		_ = r.cores.Acquire(context.Background(), 1) // never long, since each is held for one block
		defer r.cores.Release(1)
	}

	buf := r.buffers.Get().(*buffers)
	buf.frame.Reset(b)
	err = reader.read(buf)
	r.bytes.Add(buf.frame.BytesRead())
	failure = buf.frame.Err()
	if weight <= maxKeptWeight && buf.frame.Retained() <= maxKeptBytes && !r.memory.IsShort() {
		r.buffers.Put(buf)
	}
	return failure, err
}

// weighMeta estimates what decoding only a block's meta family takes.
func weighMeta(b *block.Block) int64 { return min(b.WorkingBytes(), metaRowBytes*int64(b.Rows())) }

// weighRow estimates what the query takes to keep one of a block's records. It rounds down, so that a
// reservation need not grow for records of usual size.
func (r *run) weighRow(t *task, b *block.Block) int64 {
	const unit = 16 << 10
	if r.readsOnlyMeta(t) {
		return 0
	}
	return int64(b.WrittenBytes()/b.Rows()) / unit * unit
}
