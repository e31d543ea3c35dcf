package alert_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/alert"
	"edgelog/internal/alert/event"
	"edgelog/internal/testkit"
	"edgelog/store"
)

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// A clock stands still until a test moves it.
type clock struct{ elapsed, wrongBy atomic.Int64 }

func (c *clock) Elapsed() time.Duration { return time.Duration(c.elapsed.Load()) }
func (c *clock) right() time.Time       { return epoch.Add(c.Elapsed()) }
func (c *clock) Wall() time.Time        { return c.right().Add(time.Duration(c.wrongBy.Load())) }

// A gateway is a real store with rules on it.
type gateway struct {
	testing.TB
	clock
	dir      string
	rules    map[string]alert.Spec
	maxBytes int64
	problems atomic.Pointer[[]string]
	db       *store.Store
	engine   *alert.Engine
	seen     map[string]bool // the ids of the events that news has returned
}

func newGateway(t testing.TB, rules map[string]alert.Spec) *gateway {
	g := &gateway{TB: t, dir: t.TempDir(), rules: rules, seen: map[string]bool{}}
	g.problems.Store(new([]string))
	g.open()
	g.start()
	t.Cleanup(g.close)
	return g
}

func (g *gateway) open() {
	g.db = testkit.Must(store.Open(g.dir, store.Options{Now: g.Wall, ShortLived: true}))
	g.engine = alert.New(g.db, alert.Options{Dir: filepath.Join(g.dir, "alerts"), Clock: &g.clock, MaxBytes: g.maxBytes, Problems: func() []string { return *g.problems.Load() }})
	g.configure(g.rules)
}

func (g *gateway) start() {
	g.engine.Start()
	g.catchUp()
}

func (g *gateway) configure(rules map[string]alert.Spec) {
	g.rules = rules
	testkit.Check(g, g.engine.Configure(alert.Settings{Gateway: "plant", PageURL: "http://plant/", Rules: rules}))
}

func (g *gateway) close() {
	g.engine.Close()
	testkit.Check(g, g.db.Close())
}

func (g *gateway) restart(downtime time.Duration) {
	g.close()
	g.elapsed.Add(int64(downtime))
	g.open()
	g.start()
}

func (g *gateway) catchUp() {
	g.Helper()
	ctx, cancel := context.WithTimeout(g.Context(), time.Minute)
	defer cancel()
	testkit.Check(g, g.engine.CatchUp(ctx))
}

func (g *gateway) wait(span time.Duration) {
	g.elapsed.Add(int64(span))
	g.catchUp()
}

// line spells a record whose stamp is that old.
func (g *gateway) line(device string, age time.Duration, members string) string {
	return fmt.Sprintf(`{"ts":%q,"device":%q,%s}`, g.right().Add(-age).Format(time.RFC3339Nano), device, members)
}

func (g *gateway) send(lines ...string) {
	g.Helper()
	testkit.Must(g.db.Append(g.Context(), strings.NewReader(strings.Join(lines, "\n")), store.AppendOptions{}))
	g.catchUp()
}

// news returns the events that are stored, and that it has not returned before.
func (g *gateway) news() (events []event.Event) {
	q := event.Query()
	q.Forward = true
	testkit.Must(g.db.Query(g.Context(), q, func(r *store.Record) error {
		e, err := event.Decode(r)
		if !g.seen[e.ID] {
			g.seen[e.ID], events = true, append(events, e)
		}
		return err
	}))
	return events
}

func brief(e event.Event) string {
	words := []string{e.Rule, e.Device, string(e.Status)}
	if e.Grouped > 0 {
		words = append(words, fmt.Sprintf("group of %d", e.Grouped))
	}
	if e.Flapping {
		words = append(words, "flapping")
	}
	if e.Muted {
		words = append(words, "muted")
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func briefs(events []event.Event) (all []string) {
	for _, e := range events {
		all = append(all, brief(e))
	}
	return all
}

// expect checks the news, and returns it.
func (g *gateway) expect(want ...string) []event.Event {
	g.Helper()
	events := g.news()
	if got := briefs(events); !slices.Equal(got, want) {
		g.Fatalf("at %v, got %q, want %q", g.Elapsed(), got, want)
	}
	return events
}
