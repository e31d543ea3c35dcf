package compact_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

const day = 24 * time.Hour

// A gateway is a store with its compactor, and the lines that it was given.
type gateway struct {
	*testing.T
	*compact.Compactor
	db      *parts.DB
	tiers   *cold.Tiers
	dir     string
	keys    cold.Keys
	options compact.Options
	lines   []string
	now     func() time.Time // these two count from the next open
	log     *slog.Logger
}

func newGateway(t *testing.T, keys cold.Keys) *gateway {
	g := &gateway{T: t, dir: t.TempDir(), keys: keys}
	g.options = compact.Options{Gateway: "plant 7"}
	g.open()
	t.Cleanup(g.close)
	return g
}

func (g *gateway) open() {
	g.db = must(parts.Open(g.dir, parts.Options{Now: g.now, Log: g.log, Policy: g.options, Tiers: cold.Options{CacheDir: g.dir + "/cache", Keys: g.keys}}))
	g.Compactor, g.tiers = g.db.Compactor, g.db.Tiers
}

func (g *gateway) close() { g.check(g.db.Close()) }

func (g *gateway) reopen() {
	g.close()
	g.open()
}

// run starts the background work, and returns what stops it.
func (g *gateway) run(coldURL string) (stop func()) {
	g.options.ColdURL = coldURL
	g.SetOptions(g.options)
	ctx, cancel := context.WithCancel(g.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		g.Compactor.Run(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

// write appends one record of each age.
func (g *gateway) write(ages ...time.Duration) {
	g.Helper()
	first := len(g.lines)
	for _, age := range ages {
		n := len(g.lines)
		g.lines = append(g.lines, fmt.Sprintf(`{"ts":%q,"device":"pump-%d","msg":"reading %d"}`,
			time.Now().Add(-age).UTC().Format(time.RFC3339Nano), n%3, n))
	}
	must(g.db.Append(g.Context(), strings.NewReader(strings.Join(g.lines[first:], "\n")), store.AppendOptions{}))
}

func (g *gateway) writeSegment(ages ...time.Duration) {
	g.Helper()
	g.write(ages...)
	g.check(g.db.Seal(g.Context()))
}

func (g *gateway) flush(url string, olderThan time.Duration) (compact.FlushResult, error) {
	return g.Flush(g.Context(), compact.FlushOptions{ColdURL: url, OlderThan: &olderThan})
}

func (g *gateway) wantFlush(url string, olderThan time.Duration, records int64, segments int) {
	g.Helper()
	if result, err := g.flush(url, olderThan); err != nil || result.Records != records || result.Segments != segments {
		g.Fatalf("flushed %+v, %v; want %d records in %d segments", result, err, records, segments)
	}
}

func (g *gateway) query() (lines, incomplete []string) {
	result := must(g.db.Query(g.Context(), store.Query{Form: scan.Raw}, func(r *store.Record) error {
		lines = append(lines, string(r.Raw))
		return nil
	}))
	return lines, scan.Explain(result.Incomplete)
}

func (g *gateway) wantAllRecords() {
	g.Helper()
	lines, incomplete := g.query()
	if slices.Sort(lines); len(incomplete) > 0 || !slices.Equal(lines, slices.Sorted(slices.Values(g.lines))) {
		g.Fatalf("got %d of %d records; incomplete: %q", len(lines), len(g.lines), incomplete)
	}
}

func (g *gateway) wantSegments(hot, cold int) {
	g.Helper()
	if status := must(g.db.Status(g.Context())); status.HotSegments != hot || status.ColdSegments != cold {
		g.Fatalf("%d hot and %d cold segments, want %d and %d", status.HotSegments, status.ColdSegments, hot, cold)
	}
}

func (g *gateway) check(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
