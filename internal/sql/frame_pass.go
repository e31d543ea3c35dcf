package sql

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"unsafe"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

const (
	frameAdvice = "narrow it with WHERE, use a shorter frame, or join to a subquery with GROUP BY"
	valueBytes  = int(unsafe.Sizeof(value.Value{}))
	// heldValueBytes is what a value takes in a list that may be half empty.
	heldValueBytes = 2 * valueBytes
	sliceBytes     = int(unsafe.Sizeof([]byte{}))
)

// A framePass is one run of a frameStep. Each row waits in a queue until all the rows of its frame have arrived.
type framePass struct {
	*frameStep
	held    []*expr.Node
	keys    int // of held
	carried []*expr.Node
	running []*group.Running
	out     *expr.Collector

	account    *usage.Account
	names      usage.Keys
	partitions usage.List[framePartition]
	queue      []waitingRow
	head       int   // of the queue
	seen       int64 // rows of all partitions

	row, key []value.Value
}

// A framePartition has the rows that some frame may still need. Its numbers count from its first row ever.
type framePartition struct {
	columns    [][]value.Value // for each of held
	dropped    int64           // rows before those in columns
	seen       int64
	emitted    int64
	start, end int64         // of the latest frame
	results    []value.Value // of that frame
}

type waitingRow struct {
	partition uint32
	encoded   []byte // its keys, then the columns that later steps need
}

func (f *frameStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	carried := without(d.slots, f.slots...)
	p := framePass{frameStep: f, carried: expr.Columns(carried), account: f.plan.share.Account(frameAdvice)}
	defer p.account.Close()
	p.held, p.keys = f.heldNodes()
	p.row, p.key = make([]value.Value, len(f.slots)+len(carried)), make([]value.Value, p.keys)
	for _, a := range f.aggregates {
		p.running = append(p.running, group.NewRunning(a, p.account))
	}
	needed := demand{slots: without(expr.Slots(carried, slices.Concat(f.partition, p.held)...), f.position.Slot())}
	return expr.Collect(f.plan.shape, slices.Concat(f.slots, carried), untilDone(ctx, sink), func(out *expr.Collector) error {
		p.out = out
		if err := f.input.run(ctx, needed, p.add); err != nil {
			return err
		}
		err := p.emitReady(func(*framePartition) bool { return true })
		for _, r := range p.running {
			f.plan.notes.add(r.Note())
		}
		return err
	})
}

func (p *framePass) add(b *expr.Batch) error {
	positions := b.Values(b.Len)
	for row := range positions {
		positions[row] = value.Of(value.Int, p.seen+int64(row))
	}
	b.Columns[p.position.Slot()], p.seen = expr.Flat(positions), p.seen+int64(b.Len)
	names, held, carried := expr.EvalAll(nil, p.partition, b), expr.EvalAll(nil, p.held, b), expr.EvalAll(nil, p.carried, b)
	if b.Err != nil {
		return b.Err
	}
	numbers := group.Number(&p.names, names, b, p.account)
	p.partitions.Grow(p.names.Len(), p.account)
	for _, r := range p.running {
		r.Grow(p.names.Len())
	}
	for row, number := range numbers {
		p.hold(p.partitions.At(number), held, row)
		b.Buffer = expr.Encode(expr.Encode(b.Buffer[:0], held[:p.keys], row), carried, row)
		p.queue = append(p.queue, waitingRow{number, bytes.Clone(b.Buffer)})
		p.account.Add(len(b.Buffer) + rowOverheadBytes)
	}
	err := p.emitReady(func(part *framePartition) bool {
		switch {
		case p.end.isUnbounded || b.Len == 0:
			return false
		case p.isRange: // the input is in order, so the newest row of any partition tells
			return p.compareKeys(func(i int) value.Value { return held[i].At(b.Len - 1) }, p.end) > 0
		}
		return part.seen > part.emitted+p.end.offset.Int()
	})
	if err != nil {
		return err
	}
	return p.account.Settle()
}

func (p *framePass) hold(part *framePartition, held []expr.Vector, row int) {
	if part.columns == nil {
		part.columns, part.results = make([][]value.Value, len(held)), make([]value.Value, len(p.running))
		p.account.Add(len(held)*sliceBytes + len(p.running)*valueBytes)
	}
	for i, vector := range held {
		v := vector.At(row).Clone()
		part.columns[i] = append(part.columns[i], v)
		p.account.Add(heldValueBytes + v.Size())
	}
	part.seen++
}

// drop lets go of the rows before a number.
func (p *framePass) drop(part *framePartition, before int64) {
	count := int(before - part.dropped)
	for i, column := range part.columns {
		for _, v := range column[:count] {
			p.account.Add(-heldValueBytes - v.Size())
		}
		clear(column[:count])
		if part.columns[i] = column[count:]; count == len(column) {
			part.columns[i] = nil
		}
	}
	part.dropped = before
}

// emitReady sends out the rows at the head of the queue whose frames are complete.
func (p *framePass) emitReady(isComplete func(*framePartition) bool) error {
	for ; p.head < len(p.queue); p.head++ {
		waiting := p.queue[p.head]
		part, carried := p.partitions.At(waiting.partition), value.DecodeRow(p.key, waiting.encoded)
		if !isComplete(part) {
			break
		}
		value.DecodeRow(p.row[len(p.running):], carried)
		if err := p.emit(waiting.partition, part); err != nil {
			return err
		}
		p.queue[p.head] = waitingRow{}
		p.account.Add(-len(waiting.encoded) - rowOverheadBytes)
	}
	if p.head > len(p.queue)/2 {
		p.queue, p.head = slices.Delete(p.queue, 0, p.head), 0
	}
	return nil
}

// emit computes the aggregates of a partition's next row, whose keys and carried columns have been decoded.
func (p *framePass) emit(number uint32, part *framePartition) error {
	start, end := int64(0), part.seen
	if !p.start.isUnbounded {
		start = p.seek(part, part.start, p.start, false)
	}
	if !p.end.isUnbounded {
		end = max(start, p.seek(part, part.end, p.end, true))
	}
	if p.isBounded && end-start > maxFrameRows {
		return fmt.Errorf("%w: a frame that moves, or that grows under a percentile, has at most %d rows: shorten it, or first group by time_bucket", usage.ErrExceeded, maxFrameRows)
	}
	if part.emitted == 0 || start != part.start || end != part.end {
		p.compute(number, part, start, end)
	}
	copy(p.row, part.results)
	part.start, part.end, part.emitted = start, end, part.emitted+1
	if p.start.isUnbounded {
		p.drop(part, end)
	} else {
		p.drop(part, start)
	}
	return p.out.Add(p.row)
}

// compute brings a partition's results from its latest frame to the next.
func (p *framePass) compute(number uint32, part *framePartition, start, end int64) {
	columns, firstNew := part.columns[p.keys:], int(max(start, part.end)-part.dropped)
	for i, r := range p.running {
		args := columns[:len(p.aggregates[i].Args)]
		if start > part.start {
			r.Restart(number, args, int(start-part.dropped), firstNew)
		}
		r.Add(number, args, firstNew, int(end-part.dropped))
		part.results[i], columns = r.Result(number), columns[len(args):]
	}
}

// seek finds one end of the current row's frame, searching from the row numbered from. It gives the first row at or past
// the bound, which starts a frame. With after it gives the first row strictly past it, which is a frame's exclusive end.
func (p *framePass) seek(part *framePartition, from int64, bound frameBound, after bool) int64 {
	least := 0
	if after {
		least = 1
	}
	if !p.isRange {
		return max(from, min(part.seen, part.emitted+bound.offset.Int()+int64(least)))
	}
	for from < part.seen && p.compareKeys(func(i int) value.Value { return part.columns[i][from-part.dropped] }, bound) < least {
		from++
	}
	return from
}

// compareKeys orders the keys of some row against a bound of the current row's frame.
func (p *framePass) compareKeys(other func(key int) value.Value, bound frameBound) int {
	for i, key := range p.key {
		if shifted := value.Add(key, bound.offset); shifted.Kind != value.Null {
			key = shifted
		}
		if order := p.directions[i].Compare(other(i), key); order != 0 {
			return order
		}
	}
	return 0
}
