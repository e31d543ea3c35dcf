package scan

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/segment"
	"edgelog/store/strain"
)

const (
	// maxOpen bounds the files that one query holds open.
	maxOpen = 24
	// maxWave bounds the blocks that are fetched and read before the span is narrowed again.
	maxWave = 512
)

// A run is one query in progress.
type run struct {
	*Engine
	Query
	ctx        context.Context
	span       span
	tasks      []task // in the order of the answer
	open       []*task
	lanes      []*lane
	newVisitor func() Visitor
	metaOnly   bool

	admitting    sync.Once
	admission    *strain.Hold // of the engine's longReader
	endAdmission func()       // nil if that is not the run's to end

	ahead         lookahead
	losses        losses
	segments      int64
	blocks, bytes atomic.Int64
}

// A task is a source and what the query has learnt of it.
type task struct {
	*Source
	number  int
	blocks  Blocks // while open
	entries []segment.Entry
	places  []*segment.Places // for each condition; nil if unknown
	wanted  []int             // blocks that may match, in the order of the answer
	planned bool
	lost    filter.Bitmap // blocks already reported; guarded by losses
	dead    bool
}

func (e *Engine) newRun(ctx context.Context, sources []Source, q Query) *run {
	r := &run{Engine: e, Query: q, ctx: ctx, span: q.span()}
	for i := range sources {
		if s := &sources[i]; q.mayMatch(s, &r.span) {
			r.tasks = append(r.tasks, task{Source: s})
		}
	}
	slices.SortFunc(r.tasks, func(a, b task) int { return r.compare(a.Oldest, a.Newest, b.Oldest, b.Newest) })
	for i := range r.tasks {
		r.tasks[i].number = i
	}
	return r
}

// compare orders ranges of time by which the answer reaches first.
func (r *run) compare(oldestA, newestA, oldestB, newestB int64) int {
	if r.Forward {
		return cmp.Compare(oldestA, oldestB)
	}
	return cmp.Compare(newestB, newestA)
}

func (q *Query) mayWantDevices(present filter.Bloom) bool {
	return len(q.Devices) == 0 || slices.ContainsFunc(q.Devices, func(id string) bool {
		return strings.Contains(id, "*") || present.MayHave(DeviceKey([]byte(id)))
	})
}

func (r *run) lane(number int) *lane {
	for len(r.lanes) <= number {
		l := &lane{conditions: r.conditions()}
		if r.Where != nil {
			l.where = r.Where()
		}
		if r.newVisitor != nil {
			l.visit = r.newVisitor()
		}
		r.lanes = append(r.lanes, l)
	}
	return r.lanes[number]
}

// scan passes each block's matching rows to found. Between waves of blocks it calls narrow, if
// given, which may shrink the span, and says how many more rows would be enough.
func (r *run) scan(span *span, found func(l *lane, w *worker, t *task, number int, rows []uint32) error, narrow func() int) error {
	r.metaOnly = r.Form == Meta && !r.needsDetail(r.lane(0).conditions)
	var wave []int
	for i := range r.tasks {
		t := &r.tasks[i]
		if t.Gateway != "" {
			r.lookAhead(i, span)
		}
		for next, least := 0, 1; span.overlaps(t.Oldest, t.Newest) && (!t.planned || next < len(t.wanted)) && r.openTask(t); least *= 3 {
			enough := math.MaxInt
			if narrow != nil {
				enough = narrow()
			}
			for wave = wave[:0]; next < len(t.wanted) && len(wave) < maxWave && (len(wave) < least || enough > 0); next++ {
				if entry := &t.entries[t.wanted[next]]; span.overlaps(entry.Oldest, entry.Newest) {
					wave, enough = append(wave, t.wanted[next]), enough-entry.Rows
				}
			}
			least = min(max(least, len(wave)), maxWave)
			err := r.readBlocks(t, wave, func(l *lane, w *worker, number int) error {
				rows, err := l.filter(w, t, number, span)
				if r.isLong(w.frame.Block()) {
					l.conditions = r.conditions() // with no copies of its text
				}
				if err != nil || len(rows) == 0 || w.frame.Err() != nil {
					return err
				}
				return found(l, w, t, number, rows)
			})
			if err != nil {
				return err
			}
		}
		if narrow != nil {
			narrow()
		}
	}
	return context.Cause(r.ctx)
}

// openTask opens a source, or counts it as lost.
func (r *run) openTask(t *task) bool {
	if t.blocks != nil || t.dead {
		return !t.dead
	}
	if len(r.open) == maxOpen {
		r.closeSources()
	}
	blocks, err := t.Open(r.ctx)
	if err != nil {
		r.abandon(t, err)
		return false
	}
	t.blocks, r.open = blocks, append(r.open, t)
	entries, sorted := blocks.Entries()
	if t.entries = entries; !t.planned {
		r.segments++
		t.wanted, t.planned = r.plan(t, sorted), true
	}
	return true
}

func (r *run) abandon(t *task, cause error) {
	t.dead = true
	r.losses.addSource(t.Source, cause)
}

func (r *run) closeSources() {
	for _, t := range r.open {
		t.blocks.Close()
		t.blocks, t.entries = nil, nil
		clear(t.places)
	}
	r.open = r.open[:0]
}

// plan lists the blocks that the index and the summary cannot rule out.
func (r *run) plan(t *task, sorted bool) (wanted []int) {
	want := func(first, end int) {
		wanted = slices.Grow(wanted, end-first)
		for number := first; number < end; number++ {
			if entry := &t.entries[number]; r.span.overlaps(entry.Oldest, entry.Newest) {
				wanted = append(wanted, number)
			}
		}
	}
	if !sorted || len(r.Devices) == 0 {
		want(0, len(t.entries))
	} else {
		for _, device := range r.Devices {
			prefix, _, isGlob := strings.Cut(device, "*")
			want(segment.DeviceRange(t.entries, prefix, isGlob))
		}
		slices.Sort(wanted)
		wanted = slices.Compact(wanted)
	}
	conditions := r.lane(0).conditions
	t.places = make([]*segment.Places, len(conditions))
	for i, c := range conditions {
		// For a block or two, reading a summary costs more than it saves.
		if c.unaided || t.Gateway != "" && c.In(block.Gateway) || len(wanted) == 0 || len(wanted) <= 2 && len(t.entries) > 2 {
			continue
		}
		if summary := t.blocks.Summary(); summary != nil {
			if t.places[i] = summary.Find(c.Search); c.across != nil {
				t.places[i].Blocks.Union(c.across.blocks(summary))
			}
			if !c.negated {
				wanted = slices.DeleteFunc(wanted, func(number int) bool { return !t.places[i].Blocks.Has(number) })
			}
		}
	}
	if r.newVisitor == nil { // a visitor takes them in any order
		slices.SortFunc(wanted, func(a, b int) int {
			return cmp.Or(r.compare(t.entries[a].Oldest, t.entries[a].Newest, t.entries[b].Oldest, t.entries[b].Newest), a-b)
		})
	}
	return wanted
}

// readBlocks calls read for each of an open source's blocks, with the block in the worker's frame.
func (r *run) readBlocks(t *task, numbers []int, read func(l *lane, w *worker, number int) error) error {
	if !r.prefetch(t, numbers) {
		return nil
	}
	return r.inLanes(len(numbers), func(l *lane, w *worker, i int) error {
		return r.readBlock(t, numbers[i], w, func() error { return read(l, w, numbers[i]) })
	})
}

func (r *run) prefetch(t *task, numbers []int) bool {
	slices.Sort(numbers)
	if err := t.blocks.Prefetch(numbers, r.metaOnly && t.Hidden == nil); err != nil {
		r.abandon(t, err)
	}
	return !t.dead
}

// readBlock counts a block that cannot be read as lost, and returns only read's own errors.
func (r *run) readBlock(t *task, number int, w *worker, read func() error) error {
	r.blocks.Add(1)
	for retried := false; ; retried = true {
		b, failure := t.blocks.Block(number)
		if failure == nil {
			if !retried && r.isLong(b) {
				defer r.beginLong(w)()
			}
			w.frame.Reset(b)
			err := read()
			r.bytes.Add(w.frame.BytesRead())
			if failure = w.frame.Err(); failure == nil {
				return err
			}
		}
		if !t.blocks.Failed(number, failure) || retried {
			r.losses.addBlock(t, number, failure)
			return nil
		}
	}
}

func (r *run) result() Result {
	return Result{Incomplete: r.losses.gaps(), Stats: Stats{Segments: r.segments, Blocks: r.blocks.Load(), Bytes: r.bytes.Load()}}
}
