package source_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/source"
	"edgelog/internal/source/feed"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/store"
	"edgelog/store/record"
)

func TestMain(m *testing.M) {
	testkit.RunTogether(12)
	m.Run()
}

// A gateway is a store with sources.
type gateway struct {
	testing.TB
	folder string
	db     *store.Store
	set    *source.Set
	log    testkit.Buffer

	full, failSyncs atomic.Bool
	syncs           atomic.Int64 // that were tried
	synced          atomic.Int64 // that are over
}

func newGateway(t testing.TB) *gateway { return newGatewayWith(t, store.Options{}) }

func newGatewayWith(t testing.TB, options store.Options) *gateway {
	g := &gateway{TB: t, folder: t.TempDir()}
	g.open(options)
	t.Cleanup(g.close)
	return g
}

func (g *gateway) open(options store.Options) {
	var err error
	g.db, err = store.Open(g.path("data"), options)
	g.must(err)
	g.set = source.New(g.db, slog.New(slog.NewTextHandler(&g.log, nil)))
	g.set.Intercept(func(db feed.Store) feed.Store { return flaky{db, g} })
}

func (g *gateway) close() {
	g.set.Close()
	g.must(g.db.Close())
}

// stop closes the sources and the store, and opens the store again.
func (g *gateway) stop() {
	g.close()
	g.open(store.Options{})
}

type flaky struct {
	feed.Store
	*gateway
}

func (f flaky) Write(ctx context.Context, batch store.Batch) (feed.Receipt, error) {
	if f.full.Load() {
		return feed.Receipt{}, store.ErrUnavailable
	}
	receipt, err := f.Store.Write(ctx, batch)
	sync := receipt.Sync
	receipt.Sync = func() error {
		if f.syncs.Add(1); f.failSyncs.Load() {
			return errors.New("the card is worn out")
		}
		defer f.synced.Add(1)
		return sync()
	}
	return receipt, err
}

func (g *gateway) must(err error) {
	if g.Helper(); err != nil {
		g.Fatal(err)
	}
}

func (g *gateway) path(name string) string { return filepath.Join(g.folder, name) }

func (g *gateway) write(name, text string) {
	g.Helper()
	g.must(os.MkdirAll(filepath.Dir(g.path(name)), 0o700))
	g.must(os.WriteFile(g.path(name), []byte(text), 0o600))
}

// apply loads settings as SIGHUP does, and does not wait for the sources.
func (g *gateway) apply(format string, args ...any) {
	g.Helper()
	g.write("edgelog.toml", "data = 'data'\ngateway = 'plant-7'\n"+fmt.Sprintf(format, args...))
	cfg, err := config.Load(map[string]string{"config": g.path("edgelog.toml")})
	g.must(err)
	g.must(cfg.CheckSources())
	g.set.Apply(cfg)
}

// run applies settings, and waits until all the sources run.
func (g *gateway) run(format string, args ...any) {
	g.Helper()
	g.apply(format, args...)
	g.until("running", func(api.Source) bool {
		return !slices.ContainsFunc(g.set.Status(), func(s api.Source) bool { return s.State != api.SourceRunning })
	})
}

func (g *gateway) status() api.Source { return g.set.Status()[0] }

// until waits for the first source's status.
func (g *gateway) until(what string, holds func(api.Source) bool) {
	g.Helper()
	defer func() {
		if g.Failed() {
			g.Logf("%+v", g.set.Status())
		}
	}()
	testkit.Eventually(g, what, func() bool { return holds(g.status()) })
}

func (g *gateway) untilProblem(text string) {
	g.Helper()
	g.until(text, func(s api.Source) bool { return strings.Contains(strings.Join(s.Problems, "\n"), text) })
}

// reportsLoss waits for a problem that is in the log too.
func (g *gateway) reportsLoss(text string) {
	g.Helper()
	g.untilProblem(text)
	if !strings.Contains(g.log.String(), text) {
		g.Errorf("the log lacks %q: %s", text, &g.log)
	}
}

// records waits for at least n, and returns all there are, oldest first.
func (g *gateway) records(n int) (all []store.Record) {
	g.Helper()
	testkit.Eventually(g, fmt.Sprint(n, " records"), func() bool {
		status, err := g.db.Status(g.Context(), store.StatusOptions{})
		g.must(err)
		return status.Records >= int64(n)
	})
	_, err := g.db.Query(g.Context(), store.Query{Forward: true}, func(r *store.Record) error {
		kept := *r
		for _, text := range []*string{&kept.Stream, &kept.Device, &kept.Type, &kept.Module, &kept.Msg, &kept.Fields} {
			*text = strings.Clone(*text)
		}
		all = append(all, kept)
		return nil
	})
	g.must(err)
	raws := map[record.Place]string{}
	_, err = g.db.Query(g.Context(), store.Query{Form: scan.Raw}, func(r *store.Record) error {
		raws[r.Place] = strings.Clone(r.Raw)
		return nil
	})
	g.must(err)
	for i := range all {
		all[i].Raw = raws[all[i].Place]
	}
	return all
}

// holds waits for as many records as are wanted, and compares their raw texts in any order.
func (g *gateway) holds(want ...string) {
	g.Helper()
	var got []string
	for _, r := range g.records(len(want)) {
		got = append(got, r.Raw)
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		g.Fatalf("got %d records, want %d; from the first that differs:\ngot  %.100q\nwant %.100q",
			len(got), len(want), got[at:min(at+3, len(got))], want[at:min(at+3, len(want))])
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	if t.Helper(); got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// numbered gives records that the store cannot tell from repeats.
func numbered(label string, n int) (records []string) {
	for i := range n {
		records = append(records, fmt.Sprintf("%s number %d", label, i))
	}
	return records
}

func lines(records []string) string { return strings.Join(records, "\n") + "\n" }

// certify writes NAME.pem and NAME.key, for 127.0.0.1. The certificate is its own authority.
func (g *gateway) certify(name string) config.TLS {
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = name
	certificate, key := testkit.SelfSigned(g, template)
	g.write(name+".pem", string(certificate))
	g.write(name+".key", string(key))
	return config.TLS{CertFile: g.path(name + ".pem"), KeyFile: g.path(name + ".key"), CAFile: g.path(name + ".pem")}
}
