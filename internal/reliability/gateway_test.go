package reliability

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// A gateway is a store with its cold tier and compactor, in this process. Nothing runs in the
// background but seals.
type gateway struct {
	*parts.DB
	t         testing.TB
	root      string // holds the data folder, and a folder tier
	slot      slot
	coldURL   string
	keys      cold.Keys
	encryptTo []string
	tiers     *cold.Tiers
	compactor *compact.Compactor
	sent      ledger

	noEvidence string // a pattern that nothing in damaged/ may match
}

func newGateway(t testing.TB) *gateway {
	root, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Check(t, err)
	g := &gateway{t: t, root: filepath.Join(root, "card"), noEvidence: "*"}
	g.coldURL = "file://" + filepath.Join(g.root, "tier")
	testkit.Check(t, os.Mkdir(g.root, 0o700))
	t.Cleanup(g.stop)
	return g
}

func (g *gateway) path(names ...string) string {
	return filepath.Join(g.root, "data", filepath.Join(names...))
}

func (g *gateway) start() error {
	db, err := parts.Open(g.path(), parts.Options{FS: g.slot.fs(), Tiers: cold.Options{CacheDir: g.path("cache"), Keys: g.keys, EncryptTo: g.encryptTo}, Policy: compact.Options{Gateway: "plant"},
		ReadFilter: func(device string) (store.Query, error) { return store.Query{Devices: []string{device}}, nil }})
	if err == nil {
		g.DB, g.tiers, g.compactor = db, db.Tiers, db.Compactor
	}
	return err
}

// stop passes over a failure to close, which loses nothing that was acknowledged.
func (g *gateway) stop() {
	if g.DB != nil {
		_ = g.Close()
	}
	g.DB = nil
}

func (g *gateway) send(stream string, b batch) error {
	_, err := g.Append(g.t.Context(), strings.NewReader(b.body()), store.AppendOptions{Stream: stream})
	return err
}

func (g *gateway) flush() error {
	_, err := g.compactor.Flush(g.t.Context(), compact.FlushOptions{ColdURL: g.coldURL, OlderThan: new(time.Duration(0))})
	return err
}

func (g *gateway) compact() error {
	_, err := g.compactor.Compact(g.t.Context())
	return err
}

func (g *gateway) finishErasing() error {
	return g.FinishErasing(g.t.Context(), func(*manifest.Segment) error { return nil })
}

// answer lists the cold tier first if the store needs that, as the server does.
func (g *gateway) answer(q store.Query) (lines, incomplete []string, err error) {
	_ = g.compactor.Relist(g.t.Context()) // or else the answer says what it lacks
	q.Form, q.Forward = scan.Raw, true
	result, err := g.Query(g.t.Context(), q, func(r *store.Record) error {
		lines = append(lines, r.Raw)
		return nil
	})
	return lines, scan.Explain(result.Incomplete), err
}

func (g *gateway) wholeAnswer() ([]string, error) {
	lines, incomplete, err := g.answer(store.Query{})
	if err == nil && len(incomplete) > 0 {
		err = fmt.Errorf("the answer is incomplete: %q", incomplete)
	}
	return lines, err
}

// verify expects a whole answer that agrees with the ledger, and settles that.
func (g *gateway) verify() error {
	lines, err := g.wholeAnswer()
	if err != nil {
		return err
	}
	return g.sent.settle(lines)
}

// verifyTidy expects no problem, no evidence, and no file that the catalog does not count.
func (g *gateway) verifyTidy() error {
	checked, err := g.Check(g.t.Context(), true)
	status, statusErr := g.Status(g.t.Context())
	if err = errors.Join(err, statusErr); err != nil {
		return err
	}
	if len(checked.Problems) > 0 {
		return fmt.Errorf("check finds %q", checked.Problems)
	}
	backups, _ := filepath.Glob(filepath.Join(g.root, "tier", "*", ".keys", "*"))
	for pattern, want := range map[string]int{
		g.path("segments", "*"): status.HotSegments, g.path("*.tmp"): 0, g.path("wal", "*.tmp"): 0, g.path("damaged", g.noEvidence): 0,
		filepath.Join(g.root, "tier", "*", "*", "*"): status.ColdSegments + len(backups),
	} {
		if paths, _ := filepath.Glob(pattern); len(paths) != want && (want == 0 || strings.HasPrefix(g.coldURL, "file:")) {
			return fmt.Errorf("%s should be %d files: %q", pattern, want, paths)
		}
	}
	return nil
}
