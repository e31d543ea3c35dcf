package scan

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/segment"
)

const (
	// maxOpen bounds the files that one query holds open.
	maxOpen = 24
	// maxBatch bounds the blocks that are fetched and read before the span is narrowed again.
	maxBatch = 512
)

// A run is one query in progress.
type run struct {
	*Engine
	Query
	ctx          context.Context
	span         span
	tasks        []*task // by number
	order        []*task // of the answer
	open         []*task
	scanners     []*scanner
	newVisitor   func() Visitor
	allIsMeta    bool // neither its conditions nor its answer need the detail family
	filterIsMeta bool // finding the rows does not, though writing them out may

	reserved   *reservation
	isAdmitted bool  // so the reservation is its caller's to release
	pageBytes  int64 // of the reservation, for the page that is being made or for the visitors

	ahead         lookahead
	gaps          gapList
	segments      int64
	blocks, bytes atomic.Int64
}

// A task is one source, with what the query knows of it so far.
type task struct {
	*Source
	number  int
	blocks  Blocks // while open
	entries []segment.Entry
	places  []*segment.Places // for each condition, where the summary says that it can match; nil if unknown
	wanted  []int             // blocks that may match, in the order of the answer
	planned bool
	lost    filter.Bitmap // blocks already reported; guarded by gaps.mutex
	failed  bool          // the source could not be read
}

func (e *Engine) newRun(ctx context.Context, sources []Source, q Query) *run {
	r := &run{Engine: e, Query: q, ctx: ctx, span: q.span(), pageBytes: smallPageBytes}
	if r.reserved, r.isAdmitted = ctx.Value(reservationKey{}).(*reservation); !r.isAdmitted {
		r.reserved = e.newReservation(&q)
	}
	r.addTasks(sources, 0)
	return r
}

// addTasks puts the sources that may match among the tasks from some place in the order on.
func (r *run) addTasks(sources []Source, from int) {
	span, added := r.Query.span(), make([]task, 0, len(sources))
	for i := range sources {
		if s := &sources[i]; r.mayMatch(s, &span) {
			added = append(added, task{Source: s, number: len(r.tasks)})
			t := &added[len(added)-1]
			r.tasks, r.order = append(r.tasks, t), append(r.order, t)
		}
	}
	slices.SortFunc(r.order[from:], func(a, b *task) int { return r.compare(a.Oldest, a.Newest, b.Oldest, b.Newest) })
}

// reach goes through the tasks in the order of the answer. It replaces a group with its members,
// or passes over it if the span has come to exclude it.
func (r *run) reach(span *span) iter.Seq2[int, *task] {
	return func(yield func(int, *task) bool) {
		for i := 0; i < len(r.order); i++ {
			if t := r.order[i]; t.Members == nil {
				if !yield(i, t) {
					return
				}
			} else if span.overlaps(t.Oldest, t.Newest) {
				r.order = slices.Delete(r.order, i, i+1)
				r.addTasks(t.Members(), i)
				i--
			}
		}
	}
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

func (r *run) scanner(number int) *scanner {
	for len(r.scanners) <= number {
		sc := &scanner{conditions: r.conditions()}
		if r.Where != nil {
			sc.where = r.Where()
		}
		if r.newVisitor != nil {
			sc.visit = r.newVisitor()
		}
		r.scanners = append(r.scanners, sc)
	}
	return r.scanners[number]
}

// scan passes each block's matching rows to found. It reads blocks in batches that grow. Before each it calls
// narrow, if that is set, which may shrink the span and returns how many more rows are needed.
func (r *run) scan(span *span, found func(sc *scanner, buf *buffers, t *task, number int, rows []uint32) error, narrow func() int) error {
	needsDetail := r.needsDetail(r.scanner(0).conditions)
	r.allIsMeta = r.Form == Meta && !needsDetail
	r.filterIsMeta = r.allIsMeta || !needsDetail && r.newVisitor == nil && r.Where == nil && r.Write == nil
	var batch []int
	for i, t := range r.reach(span) {
		if t.Gateway != "" {
			r.lookAhead(i, span)
		}
		for next, least := 0, 1; span.overlaps(t.Oldest, t.Newest) && (!t.planned || next < len(t.wanted)) && r.openTask(t); least *= 3 {
			enough := math.MaxInt
			if narrow != nil {
				enough = narrow()
			} else if r.Sample { // its visitor is likely to stop after the first block
				enough = 0
			}
			for batch = batch[:0]; next < len(t.wanted) && len(batch) < maxBatch && (len(batch) < least || enough > 0); next++ {
				if entry := &t.entries[t.wanted[next]]; span.overlaps(entry.Oldest, entry.Newest) {
					batch, enough = append(batch, t.wanted[next]), enough-entry.Rows
				}
			}
			least = min(max(least, len(batch)), maxBatch)
			err := r.readBlocks(t, batch, func(sc *scanner, buf *buffers, number int) error {
				rows, err := sc.filter(buf, t, number, span)
				if err != nil || len(rows) == 0 || buf.frame.Err() != nil {
					return err
				}
				return found(sc, buf, t, number, rows)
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

// openTask opens a source. If that fails, it reports a gap and returns false.
func (r *run) openTask(t *task) bool {
	if t.blocks != nil || t.failed {
		return !t.failed
	}
	if len(r.open) == maxOpen {
		r.closeSources()
	}
	r.reserved.beginWait(nil) // its index and its summary may be cold
	defer r.reserved.endWait()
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
	t.failed = true
	r.gaps.addSource(t.Source, cause)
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
	conditions := r.scanner(0).conditions
	t.places = make([]*segment.Places, len(conditions))
	for i, c := range conditions {
		// For a block or two, reading a summary costs more than it saves.
		if c.skipSummary || t.Gateway != "" && c.In(block.Gateway) || len(wanted) == 0 || len(wanted) <= 2 && len(t.entries) > 2 {
			continue
		}
		if summary := t.blocks.Summary(); summary != nil {
			if t.places[i] = summary.Find(c.Search); c.inLines != nil {
				// A match may straddle the values of a line. Such blocks go under the templates' column, where narrow looks for them.
				t.places[i].Add(block.NameOf(block.Layout, ""), c.inLines.blocks(summary))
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

func (r *run) result() Result {
	return Result{Incomplete: r.gaps.list(), Stats: Stats{Segments: r.segments, Blocks: r.blocks.Load(), Bytes: r.bytes.Load()}}
}
