package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
)

// An uplink stands between sites and a bucket.
type uplink struct {
	url          string
	env          []string
	reads, other atomic.Int64 // requests that read an object, and those that change something
	down         atomic.Bool
	delay        atomic.Int64
	archived     atomic.Pointer[string] // occurs in the names of the objects that cannot be read
	stall        sync.RWMutex           // locking it holds up every request
}

func newUplink(t *testing.T) *uplink {
	u := new(uplink)
	address, keys := s3test.StartBehind(t, func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
		if r.Header.Get("Range") != "" {
			u.reads.Add(1)
		} else if r.Method != http.MethodGet && r.Method != http.MethodHead {
			u.other.Add(1)
		}
		u.stall.RLock()
		defer u.stall.RUnlock()
		time.Sleep(time.Duration(u.delay.Load()))
		if u.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if archived := u.archived.Load(); archived != nil && r.Method == http.MethodGet && strings.Contains(r.URL.Path, *archived) {
			w.Header().Set("Content-Type", "application/xml")
			w.Header().Set("X-Amz-Request-Id", "1")
			w.WriteHeader(http.StatusForbidden)
			_, _ = w.Write([]byte("<Error><Code>InvalidObjectState</Code><RequestId>1</RequestId></Error>"))
			return
		}
		bucket.ServeHTTP(w, r)
	})
	u.url, u.env = address, []string{"AWS_ACCESS_KEY_ID=" + keys.ID, "AWS_SECRET_ACCESS_KEY=" + keys.Secret}
	return u
}

func (u *uplink) newSite(t *testing.T) *site {
	s := newSite(t)
	s.env = u.env
	return s
}

// readings are a day's, from two devices.
func readings(day time.Time) string {
	var lines strings.Builder
	for minute := range 200 {
		fmt.Fprintf(&lines, `{"ts":%d,"device":"pump-%d","temp":%d}`+"\n", day.Unix()+int64(60*minute), minute%2, minute)
	}
	return lines.String()
}

var firstDay = time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)

func TestFleetIsReadFromTheBucketAlone(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	u, gateways := newUplink(t), 12
	if testkit.IsLong() {
		gateways = 200
	}
	for n := range gateways {
		s := u.newSite(t)
		s.env = append(s.env[:2:2], fmt.Sprintf("EDGELOG_GATEWAY=plant-%03d", n))
		s.ingest(readings(firstDay.AddDate(0, 0, n%4))).exits(0)
		s.run("flush", "--cold", u.url, "--older-than", "0s")
	}
	laptop := u.newSite(t)
	u.other.Store(0)
	u.delay.Store(int64(100 * time.Millisecond))
	ask := func(wantReads int, args ...string) string {
		u.reads.Store(0)
		start := time.Now()
		answer := laptop.run(append(args, "--cold", u.url, "--gateway", "plant-*")...)
		t.Logf("%q: %v, %d reads", args, time.Since(start), u.reads.Load())
		if u.reads.Load() > int64(wantReads) {
			t.Errorf("%q read %d times, want at most %d", args, u.reads.Load(), wantReads)
		}
		return answer
	}
	if got, want := ask(gateways, "sql", "-o", "csv", "SELECT count(DISTINCT gateway) AS g, count(*) AS n FROM logs"), fmt.Sprintf("g,n\n%d,%d\n", gateways, 200*gateways); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	// Names rule out three days in four.
	if got := ask(gateways/4, "query", "--limit", "0", "--device", "pump-1", "--since", "2025-03-04T00:00:00Z"); strings.Count(got, "\n") != 100*gateways/4 {
		t.Errorf("got %d records", strings.Count(got, "\n"))
	}
	if got := ask(gateways, "devices"); strings.Count(got, "pump-") != 2*gateways {
		t.Errorf("got %s", got)
	}
	if got := laptop.run("gateways", "--cold", u.url); strings.Count(got, "plant-") != gateways {
		t.Errorf("got %s", got)
	}
	if _, err := os.Stat(laptop.data); u.other.Load() > 0 || err == nil {
		t.Errorf("reading made %d changes to the bucket, or a data folder", u.other.Load())
	}
}

func TestRestorePassesOverAnArchivedObject(t *testing.T) {
	t.Parallel()
	u := newUplink(t)
	old, s, secondDay := u.newSite(t), u.newSite(t), firstDay.AddDate(0, 0, 1)
	for _, day := range []time.Time{firstDay, secondDay} {
		old.ingest(readings(day)).exits(0)
		old.run("flush", "--cold", u.url, "--older-than", "0s")
	}
	u.archived.Store(new("/20250301T"))
	restore := s.command("restore", "--cold", u.url).start()
	restore.exits(3)
	restore.says("is archived")
	query := s.command("query", "-o", "raw", "--forward", "--limit", "0").start()
	s.sameLines(query.exits(3), readings(secondDay))
	query.says("is archived")

	u.archived.Store(nil)
	s.run("restore", "--cold", u.url)
	s.sameLines(s.all(), readings(firstDay)+readings(secondDay))
}

func TestWarmRecordsAreThereWithTheUplinkDown(t *testing.T) {
	t.Parallel()
	u := newUplink(t)
	s, old, recent := u.newSite(t), readings(firstDay), readings(time.Now().AddDate(0, 0, -2))
	s.ingest(old + recent).exits(0)
	s.run("flush", "--cold", u.url, "--older-than", "0s")
	s.run("warm", "--until", "2025-04-01")
	u.down.Store(true)
	s.sameLines(s.all("--until", "2025-04-01"), old)
	s.command("query", "--since", "7d").start().exits(3)

	u.down.Store(false)
	settings := filepath.Join(t.TempDir(), "edgelog.toml")
	s.must(os.WriteFile(settings, []byte("[[warm]]\ndevices = ['pump-*']\nsince = '7d'\n"), 0o600))
	server, _ := s.serve("--config", settings)
	s.eventually("the rule", func() bool { return s.command("query", "--since", "7d", "--cold-limit", "1B").Run() == nil })
	server.stop()
	u.down.Store(true)
	s.sameLines(s.all("--since", "7d"), recent)
}

func TestServeTriesANewBucketAtItsStart(t *testing.T) {
	t.Parallel()
	u := newUplink(t)
	s := u.newSite(t)
	u.down.Store(true)
	server, _ := s.serve("--cold", u.url)
	s.eventually("the failure", func() bool { return strings.Contains(s.run("status"), "listing the cold tier failed") })
	u.down.Store(false)
	s.eventually("the end", func() bool { return strings.Contains(s.run("status", "-o", "json"), `"problems":[]`) })
	server.stop()
}

func TestServeFinishesADeletionWhenTheBucketIsBack(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	u := newUplink(t)
	s := u.newSite(t)
	s.ingest(readings(firstDay)).exits(0)
	s.run("flush", "--cold", u.url, "--older-than", "0s")
	kept := s.all("--device", "pump-0")
	s.must(os.RemoveAll(filepath.Join(s.data, "cache")))
	u.down.Store(true)
	s.command("delete", "--device", "pump-1", "--yes").start().exits(3)
	server, _ := s.serve()
	s.eventually("the failure", func() bool { return strings.Contains(s.run("status"), "erasing deleted") })
	u.down.Store(false)
	s.eventually("the end", func() bool { return strings.Contains(s.run("status", "-o", "json"), `"cold_segments":1,"problems":[]`) })
	server.stop()
	replacement := u.newSite(t)
	replacement.run("restore", "--cold", u.url)
	s.sameLines(replacement.all(), kept)
}
