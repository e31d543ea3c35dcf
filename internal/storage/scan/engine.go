package scan

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/bug"
	"edgelog/internal/memory"
	"edgelog/internal/storage/columnar"
)

// maxScanners bounds the cores that all queries together decode blocks on.
const maxScanners = 4

const joinSpin = 200 * time.Microsecond

// An Engine runs queries within the memory that it is granted. They share its cores, a block at a time.
type Engine struct {
	memory       *memory.Accountant
	maxPageBytes int64
	coreCount    int
	cores        *semaphore.Weighted
	buffers      sync.Pool
}

// NewEngine makes an engine whose largest page of results takes pageBytes.
func NewEngine(accountant *memory.Accountant, pageBytes int) *Engine {
	coreCount := min(runtime.GOMAXPROCS(0), runtime.NumCPU(), maxScanners)
	return &Engine{
		memory:       accountant,
		maxPageBytes: max(int64(pageBytes), smallPageBytes),
		coreCount:    coreCount,
		cores:        semaphore.NewWeighted(int64(coreCount)),
		buffers:      sync.Pool{New: func() any { return new(buffers) }},
	}
}

// A Visitor is given the matching rows of a block, in ascending order. It must decode all that it
// needs and check the block's Err before it acts on any of it, because a block that fails may come again.
type Visitor func(b *columnar.Block, stream string, rows []uint32) error

// Counting makes visitors that add their rows to total.
func Counting(total *atomic.Int64) func() Visitor {
	return func() Visitor {
		return func(_ *columnar.Block, _ string, rows []uint32) error {
			total.Add(int64(len(rows)))
			return nil
		}
	}
}

// Each visits the records that match, in no order, and ignores the query's Limit. It calls
// newVisitor once for each goroutine of the scan, and never for two at once. The Form Meta
// promises that neither the visitors nor Where read the detail family.
func (e *Engine) Each(ctx context.Context, sources []Source, q Query, newVisitor func() Visitor) (Result, error) {
	r := e.newRun(ctx, sources, q)
	defer r.finish()
	r.newVisitor = newVisitor
	err := r.scan(&r.span, func(sc *scanner, buf *buffers, t *task, _ int, rows []uint32) error {
		return sc.visit(columnar.Of(&buf.frame), t.Stream, rows)
	}, nil)
	return r.result(), err
}

// inParallel calls do for each number below count, on as many cores as are worth waking.
func (r *run) inParallel(count int, do func(sc *scanner, i int) error) error {
	var next, left atomic.Int64
	var failure atomic.Pointer[error]
	left.Store(int64(count))
	finished := make(chan struct{})
	// A scanner that starts too late finds nothing to do, and nobody waits for it.
	work := func(sc *scanner) {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if failure.Load() == nil {
				if err := r.step(sc, i, do); err != nil {
					failure.CompareAndSwap(nil, &err)
				}
			}
			if left.Add(-1) == 0 {
				close(finished)
			}
		}
	}
	for number := 1; number < min(count, r.coreCount); number++ {
		go work(r.scanner(number))
	}
	work(r.scanner(0))
	// The last block is usually done sooner than a sleeping core would wake.
	for start := time.Now(); left.Load() > 0; runtime.Gosched() {
		if time.Since(start) > joinSpin {
			<-finished
		}
	}
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *run) step(sc *scanner, i int, do func(*scanner, int) error) (err error) {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	defer bug.Catch(&err)
	return do(sc, i)
}
