package reliability

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
)

const populatedRecords = 500 // in each place

// populated gives a volume cold, hot and unsealed records, and a serve that runs on it.
func populated(t *testing.T) (v *volume, s site, serve *service, sent *ledger) {
	v = newVolume(t)
	s, sent = site{t: t, data: v.path()}, new(ledger)
	serve = s.serve()
	for _, route := range []string{"flush?older_than=0s&cold=file://" + t.TempDir(), "compact"} {
		testkit.Check(t, errors.Join(serve.ingest(sent, "logs", populatedRecords), serve.post(route, "")))
	}
	testkit.Check(t, serve.ingest(sent, "logs", populatedRecords))
	return v, s, serve, sent
}

// answers expects every record. Only if the catalog is lost and cannot be written again may the cold
// ones be missing, and then the answer says so.
func (s site) answers(sent *ledger, catalogLost bool) {
	s.t.Helper()
	code, lacking := 0, 0
	if catalogLost {
		code, lacking = 3, populatedRecords
	}
	out, _ := s.exits(code, "", "query", "--limit", "0", "-o", "raw")
	if _, missing, err := sent.audit(strings.Split(strings.TrimSpace(out), "\n")); err != nil || missing != lacking {
		s.t.Fatalf("%d records are missing: %v", missing, err)
	}
}

// refusesWrites expects a 503 soon, and a problem in status.
func (s site) refusesWrites(serve *service, sent *ledger) {
	s.t.Helper()
	var err error
	for range 1000 { // the log's last page has room, and so has what is already reserved
		if err = serve.ingest(sent, "logs", 200); err != nil {
			break
		}
	}
	var refused *refusal
	if !errors.As(err, &refused) || refused.code != http.StatusServiceUnavailable || refused.retryAfter == "" {
		s.t.Fatalf("writing gave %v", err)
	}
	if len(serve.status().Problems) == 0 {
		s.t.Fatal("status shows no problem")
	}
}

func (s site) resumesWrites(v *volume, serve *service, sent *ledger) {
	s.t.Helper()
	testkit.Eventually(s.t, "writes to resume", func() bool { return serve.ingest(sent, "logs", 5) == nil })
	testkit.Check(s.t, serve.post("compact", ""))
	testkit.Eventually(s.t, "the problems to end", func() bool { return len(serve.status().Problems) == 0 })
	serve.kill()
	v.cutPower()
	testkit.Check(s.t, v.mount("defaults"))
	testkit.Check(s.t, sent.settle(s.all()))
	s.exits(0, "", "check", "--cold-data")
}

const fillerName = "another program's"

func (v *volume) fill() {
	file, err := os.OpenFile(filepath.Join(v.dir, fillerName), os.O_WRONLY|os.O_CREATE, 0o600)
	testkit.Check(v.t, err)
	for size, end := int64(16<<20), int64(0); size >= 4096; {
		if syscall.Fallocate(int(file.Fd()), 0, end, size) == nil {
			end += size
		} else {
			size /= 2
		}
	}
	testkit.Check(v.t, file.Close())
}

func (v *volume) remount(options string) {
	testkit.Eventually(v.t, "a remount", func() bool { return run("mount", "-o", "remount,"+options, v.dir) == nil })
}

// withAndWithoutCatalog runs a test again with a catalog to rebuild, which needs a write too.
func withAndWithoutCatalog(t *testing.T, test func(t *testing.T, spoil func(*volume) (catalogLost bool))) {
	t.Parallel()
	t.Run("sound", func(t *testing.T) { test(t, func(*volume) bool { return false }) })
	t.Run("damaged catalog", func(t *testing.T) {
		test(t, func(v *volume) bool {
			file, err := os.OpenFile(v.path("catalog.db"), os.O_WRONLY, 0)
			testkit.Check(t, err)
			_, err = file.Write(make([]byte, 8192))
			testkit.Check(t, errors.Join(err, file.Close()))
			return true
		})
	})
}

func TestFullDisk(t *testing.T) {
	testkit.Slow(t)
	withAndWithoutCatalog(t, func(t *testing.T, spoil func(*volume) bool) {
		v, s, serve, sent := populated(t)
		v.fill()
		s.refusesWrites(serve, sent)
		s.answers(sent, false)
		serve.kill()
		catalogLost := spoil(v)
		v.fill()
		serve = s.serve()
		s.refusesWrites(serve, sent)
		s.answers(sent, catalogLost)
		testkit.Check(t, os.Remove(filepath.Join(v.dir, fillerName)))
		s.resumesWrites(v, serve, sent)
	})
}

func TestReadOnlyDisk(t *testing.T) {
	testkit.Slow(t)
	withAndWithoutCatalog(t, func(t *testing.T, spoil func(*volume) bool) {
		v, s, serve, sent := populated(t)
		serve.kill()
		catalogLost := spoil(v)
		v.remount("ro")
		s.answers(sent, catalogLost)
		serve = s.serve()
		s.refusesWrites(serve, sent)
		s.answers(sent, catalogLost)
		v.remount("rw")
		s.resumesWrites(v, serve, sent)
	})
}
