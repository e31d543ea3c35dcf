package subscription_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"edgelog/compact"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/subscription"
	"edgelog/internal/testkit/parts"
	"edgelog/internal/vfs"
	"edgelog/store/record"
)

// now never moves, so every record arrives in the same second and only the stored order can tell them apart.
var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// A gateway is a data folder and a cold tier on a disk whose power can be cut.
type gateway struct {
	*parts.DB
	t       *testing.T
	root    string
	memory  int64
	service *subscription.Service
	random  *rand.Rand
	sent    int

	mutex    sync.Mutex // makes each step on the disk atomic, and guards what follows
	steps    int
	unsynced map[string]int64 // for each log, where its unsynced bytes start
	onStep   func()
}

func newGateway(t *testing.T, seed uint64, memory int64) *gateway {
	g := &gateway{t: t, root: filepath.Join(t.TempDir(), "disk"), memory: memory, random: rand.New(rand.NewPCG(seed, 1))}
	g.must(os.MkdirAll(g.path("cold"), 0o700))
	g.open()
	t.Cleanup(func() { g.must(g.Close()) })
	return g
}

func (g *gateway) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *gateway) path(name string) string { return filepath.Join(g.root, name) }

func (g *gateway) open() {
	g.unsynced = map[string]int64{}
	db, err := parts.Open(g.path("data"), parts.Options{FS: vfs.FS{Intercept: g.takeStep}, Memory: g.memory, Now: func() time.Time { return now },
		Policy: compact.Options{Gateway: "g", ColdURL: "file://" + g.path("cold")}})
	g.must(err)
	g.DB, g.service = db, subscription.New(db.Folder, db.Reader)
}

func (g *gateway) restart() {
	g.must(g.Close())
	g.open()
}

func (g *gateway) takeStep(step vfs.Step, do func() error) error {
	const logHeaderBytes = 32 // a log's header is rewritten in place
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.steps++; g.onStep != nil {
		g.onStep()
	}
	switch _, hasUnsynced := g.unsynced[step.Path]; {
	case step.Op == vfs.OpSync || step.Op == vfs.OpSyncFolder:
		delete(g.unsynced, step.Path)
		return nil // the image is all that a power cut keeps
	case step.Op == vfs.OpWrite && strings.HasSuffix(step.Path, ".log") && step.From >= logHeaderBytes && !hasUnsynced:
		g.unsynced[step.Path] = step.From
	}
	return do()
}

// cutPowerDuring runs work, and restarts from the disk as it was before one of work's steps, or after them
// all. The logs lose what was not synced. It calls atCut at that moment.
func (g *gateway) cutPowerDuring(stepsBefore int, work, atCut func()) {
	image := g.root + ".image"
	var failure error
	cut := sync.OnceFunc(func() {
		failure = os.CopyFS(image, os.DirFS(g.root))
		for path, size := range g.unsynced {
			if err := os.Truncate(image+strings.TrimPrefix(path, g.root), size); !errors.Is(err, os.ErrNotExist) {
				failure = errors.Join(failure, err)
			}
		}
		atCut()
	})
	g.mutex.Lock()
	g.onStep = func() {
		if stepsBefore--; stepsBefore < 0 {
			cut()
		}
	}
	g.mutex.Unlock()
	work()
	g.mutex.Lock()
	cut()
	g.onStep = nil
	g.mutex.Unlock()
	g.must(errors.Join(failure, g.Close(), os.RemoveAll(g.root), os.Rename(image, g.root)))
	g.open()
}

// write stores records whose stamps are in no order, and often equal. It does not sync them.
func (g *gateway) write(stream string, count int) (lines []string) {
	for range count {
		g.sent++
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"d%d","n":%d}`, now.Unix()-1-g.random.Int64N(50), g.sent%3, g.sent))
	}
	if _, err := g.Write(g.t.Context(), ingest.Batch{Stream: stream, Lines: []byte(strings.Join(lines, "\n"))}); err != nil {
		g.t.Error(err)
	}
	return lines
}

func (g *gateway) seal() { g.must(g.Seal(g.t.Context())) }

func (g *gateway) merge() {
	_, err := g.Compactor.Compact(g.t.Context())
	g.must(err)
}

func (g *gateway) flush() {
	_, err := g.Compactor.Flush(g.t.Context(), compact.FlushOptions{OlderThan: new(time.Duration)})
	g.must(err)
}

func (g *gateway) query(q scan.Query) (lines []string) {
	q.Form = scan.Raw
	result, err := g.Query(g.t.Context(), q, func(r *record.Record) error {
		lines = append(lines, r.Raw)
		return nil
	})
	if err != nil || len(result.Incomplete) > 0 {
		g.t.Fatal(err, result.Incomplete)
	}
	return lines
}

// A client collects what its subscription delivers. One without a name goes on from its last bookmark.
type client struct {
	g       *gateway
	options subscription.Options
	lines   []string
	gaps    []scan.Gap
}

func (g *gateway) newClient(name string) *client {
	return &client{g: g, options: subscription.Options{Name: name, Query: scan.Query{Form: scan.Raw}}}
}

// try runs the subscription until isDone holds after a delivery.
func (c *client) try(isDone func(*subscription.Delivery) bool) error {
	ctx, cancel := context.WithTimeout(c.g.t.Context(), 45*time.Second)
	defer cancel()
	err := c.g.service.Run(ctx, c.options, func(d *subscription.Delivery) (err error) {
		for _, r := range d.Records {
			c.lines = append(c.lines, r.Raw)
		}
		if c.gaps = append(c.gaps, d.Incomplete...); c.options.Name == "" {
			c.options.From, err = subscription.ParseBookmark(d.Bookmark.String())
		}
		if isDone(d) {
			cancel()
		}
		return err
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return fmt.Errorf("after %d lines and the gaps %v: %w", len(c.lines), c.gaps, err)
}

func (c *client) readOnce() {
	c.g.t.Helper()
	c.g.must(c.try(func(*subscription.Delivery) bool { return true }))
}

func (c *client) readUpTo(lines int) {
	c.g.t.Helper()
	c.g.must(c.try(func(*subscription.Delivery) bool { return len(c.lines) >= lines }))
}

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

func (g *gateway) wantEqual(got, want []string) {
	g.t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			g.t.Fatalf("got %d lines and want %d; from line %d on, got %q and want %q", len(got), len(want), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}

func (c *client) wantGaps(causes ...scan.Cause) {
	c.g.t.Helper()
	if !slices.EqualFunc(c.gaps, causes, func(gap scan.Gap, cause scan.Cause) bool { return gap.Cause == cause }) {
		c.g.t.Fatalf("got the gaps %+v, want %v", c.gaps, causes)
	}
}
