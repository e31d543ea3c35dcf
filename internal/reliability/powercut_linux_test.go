package reliability

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/testkit"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// noPeriodicCommit keeps ext4 from committing by itself, so that only syncs put anything on the device.
const noPeriodicCommit = "commit=600"

// A rig cuts the power of a real serve, again and again.
type rig struct {
	*volume
	site   site
	random *rand.Rand
	serve  *service
	phase  string
	sent   ledger
	brief  map[int]bool // records that may expire at any time

	// How long after a phase's first sign the cut may come. It adapts, so that on any machine most
	// cuts fall within the phase and some at its end.
	windows map[string]time.Duration
}

func newRig(t *testing.T, seed uint64) *rig {
	r := &rig{volume: newVolume(t), random: rand.New(rand.NewPCG(seed, 11)), windows: map[string]time.Duration{}}
	r.site = site{t: t, data: r.path(), config: filepath.Join(t.TempDir(), "edgelog.toml")}
	testkit.Check(t, os.WriteFile(r.site.config, []byte("[streams.brief]\nretention = '1s'\n"), 0o600))
	return r
}

func (r *rig) reformat() {
	testkit.Check(r.t, errors.Join(r.format(), r.mount(noPeriodicCommit)))
	r.sent, r.brief = nil, map[int]bool{}
}

// awaitFileEvent returns a wait for the nth time that a file matching the pattern is made or written.
func (r *rig) awaitFileEvent(pattern string, op fsnotify.Op, nth int) (await func()) {
	watcher, err := fsnotify.NewWatcher()
	testkit.Check(r.t, errors.Join(err, watcher.Add(filepath.Dir(pattern))))
	return func() {
		defer func() { _ = watcher.Close() }()
		for deadline := time.After(hangTime); nth > 0; {
			select {
			case event := <-watcher.Events:
				if matches, _ := filepath.Match(pattern, event.Name); matches && event.Has(op) {
					nth--
				}
			case <-deadline:
				r.t.Fatalf("no sign of %s\n%s", pattern, r.serve.log.String())
			}
		}
		r.killSoon()
	}
}

func (r *rig) killSoon() {
	time.Sleep(time.Duration(r.random.Int64N(int64(r.windows[r.phase]))))
	r.serve.kill()
}

// during runs work until the kill that await brings, and reports whether the kill interrupted it.
func (r *rig) during(await func(), work func() error) (interrupted bool) {
	done := make(chan error)
	go func() { done <- work() }()
	await()
	err := <-done
	if refused := (*refusal)(nil); errors.As(err, &refused) {
		r.t.Fatalf("%s: %v\n%s", r.phase, err, r.serve.log.String())
	}
	return err != nil
}

// writers keep two connections busy until the power fails.
func (r *rig) writers() (wait func()) {
	var writers sync.WaitGroup
	var mutex sync.Mutex
	for range 2 {
		writers.Go(func() {
			for count, err := 1, error(nil); err == nil; count = count*7%31 + 1 {
				mutex.Lock()
				b := r.sent.issue(count)
				mutex.Unlock()
				if err = r.serve.post("ingest", b.body()); err == nil {
					mutex.Lock()
					r.sent.set(b, kept)
					mutex.Unlock()
				}
			}
		})
	}
	return writers.Wait
}

func (r *rig) add(stream string) {
	first := len(r.sent)
	testkit.Check(r.t, r.serve.ingest(&r.sent, stream, 50+r.random.IntN(400)))
	for n := first; n < len(r.sent) && stream == briefStream; n++ {
		r.brief[n], r.sent[n] = true, uncertain
	}
}

func (r *rig) flush() error {
	return r.serve.post("flush?older_than=0s&cold=file://"+filepath.Join(r.dir, "tier"), "")
}

func (r *rig) compact() error { return r.serve.post("compact", "") }

func (r *rig) exists(names ...string) bool {
	paths, _ := filepath.Glob(r.path(names...))
	return len(paths) > 0
}

// phases each end in a kill, and report whether it fell within the work. All but the first two get a running serve.
var phases = map[string]func(r *rig) (within bool){
	"first creation": func(r *rig) bool {
		await := r.awaitFileEvent(r.path(), fsnotify.Create, 1)
		r.serve = r.site.launch()
		await()
		return r.serve.url() == ""
	},
	"recovery": func(r *rig) bool {
		// Recovery reads before it writes, and only an open shows that.
		await := r.opening(r.path("lock"))
		r.serve = r.site.launch()
		await()
		return r.serve.url() == ""
	},
	"ingest": func(r *rig) bool {
		await := r.awaitFileEvent(r.path("wal", "*"), fsnotify.Write, 1+r.random.IntN(6))
		defer r.writers()()
		await()
		return true
	},
	"seal": func(r *rig) bool {
		r.add("logs")
		logs, _ := filepath.Glob(r.path("wal", "*.log"))
		await := r.awaitFileEvent(r.path("segments", "*.tmp"), fsnotify.Create, 1)
		defer r.writers()()
		return r.during(await, r.compact) && r.exists("wal", filepath.Base(logs[len(logs)-1]))
	},
	"merge": func(r *rig) bool {
		r.add("logs")
		testkit.Check(r.t, r.compact())
		r.add("logs")
		return r.during(r.awaitFileEvent(r.path("segments", "*.tmp"), fsnotify.Create, 2), r.compact) // the first is the seal's
	},
	"flush": func(r *rig) bool {
		r.add("logs")
		testkit.Check(r.t, r.compact())
		await := r.awaitFileEvent(r.path("catalog.db"), fsnotify.Write, 1)
		defer r.writers()()
		return r.during(await, r.flush)
	},
	"expiry": func(r *rig) bool {
		await := r.awaitFileEvent(r.path("doomed.tmp"), fsnotify.Create, 1)
		r.add(briefStream)
		if r.random.IntN(2) == 0 {
			testkit.Check(r.t, r.flush())
		}
		await()
		return r.exists("doomed*")
	},
	"delete": func(r *rig) bool {
		r.add("logs")
		device := r.random.IntN(3)
		picks := func(n int) bool { return n%3 == device && !r.brief[n] }
		r.sent.remove(picks, uncertain)
		within := r.during(r.awaitFileEvent(r.path("erasures.tmp"), fsnotify.Create, 1), func() error {
			return r.serve.post(fmt.Sprint("delete?stream=logs&device=pump-", device), "")
		})
		if !within {
			r.sent.remove(picks, absent)
		}
		return within
	},
}

// opening is sign for the opening of a file that exists.
func (r *rig) opening(path string) (await func()) {
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	testkit.Check(r.t, err)
	file := os.NewFile(uintptr(events), "inotify")
	_, err = unix.InotifyAddWatch(events, path, unix.IN_OPEN)
	testkit.Check(r.t, errors.Join(err, file.SetReadDeadline(time.Now().Add(hangTime))))
	return func() {
		defer func() { _ = file.Close() }()
		_, err := file.Read(make([]byte, 1024))
		testkit.Check(r.t, err)
		r.killSoon()
	}
}

// verify starts serve, and holds its answer against the ledger.
func (r *rig) verify() error {
	r.serve = r.site.serve()
	err := r.sent.settle(r.site.all())
	r.sent.remove(func(n int) bool { return r.brief[n] }, uncertain)
	if err == nil && r.exists("damaged") {
		err = errors.New("something was set aside as damaged")
	}
	return err
}

// cut runs one phase and cuts the power.
func (r *rig) cut(phase string) (within bool) {
	r.phase = phase
	if r.windows[phase] == 0 {
		r.windows[phase] = 10 * time.Millisecond
	}
	if phase != "first creation" && phase != "recovery" {
		testkit.Check(r.t, r.verify())
	}
	within = phases[phase](r)
	if within && phase != "ingest" {
		r.windows[phase] += r.windows[phase] / 4
	} else if !within {
		r.windows[phase] = max(r.windows[phase]/2, 100*time.Microsecond)
	}
	r.cutPower()
	testkit.Check(r.t, r.mount(noPeriodicCommit))
	return within
}

// runOneCard is that of one card, from its first start to a last check. It stops early once next says so.
func (r *rig) runOneCard(next func() bool, count func(phase string, within bool)) {
	r.reformat()
	later := []string{"ingest", "seal", "merge", "flush", "expiry", "delete"}
	r.random.Shuffle(len(later), func(i, j int) { later[i], later[j] = later[j], later[i] })
	later = slices.Insert(later, 1+r.random.IntN(len(later)), "recovery")
	for _, phase := range append([]string{"first creation"}, later...) {
		if next() {
			count(phase, r.cut(phase))
		}
	}
	testkit.Check(r.t, r.verify())
	testkit.Check(r.t, errors.Join(r.compact(), r.flush()))
	testkit.Check(r.t, r.sent.settle(r.site.all()))
	r.site.exits(0, "", "check", "--cold-data")
	testkit.Eventually(r.t, "the orphans to go", func() bool {
		status := r.serve.status()
		segments, _ := filepath.Glob(r.path("segments", "*"))
		objects, _ := filepath.Glob(filepath.Join(r.dir, "tier", "*", "*", "*"))
		return len(segments) == status.HotSegments && len(objects) == status.ColdSegments
	})
	r.serve.kill()
}

func TestPowerCuts(t *testing.T) {
	testkit.Slow(t)
	var left atomic.Int64
	var mutex sync.Mutex
	counts := outcomeCounts{}
	left.Store(int64(rounds("EDGELOG_CUTS", len(phases), 1000)))
	t.Parallel()
	t.Cleanup(func() { t.Log("power cuts:", counts) })
	for seed := range rounds("", 1, 3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r, records := newRig(t, uint64(seed)), 0
			for left.Load() > 0 {
				r.runOneCard(func() bool { return left.Add(-1) >= 0 }, func(phase string, within bool) {
					mutex.Lock()
					defer mutex.Unlock()
					counts[phase]++
					if within {
						counts[phase+", before it had ended"]++
					}
				})
				records += len(r.sent)
			}
			t.Log("records sent:", records)
		})
	}
}

// The cuts are only worth something if they lose what was not synced.
func TestPowerCutLosesRecordsWithoutSyncs(t *testing.T) {
	t.Parallel()
	strace, err := exec.LookPath("strace")
	testkit.Need(t, "strace", err)
	r := newRig(t, 0)
	r.reformat()
	r.cut("ingest")
	r.site.under = append([]string{strace}, strings.Fields("-f -o /dev/null --seccomp-bpf -e trace=fsync,fdatasync -e inject=fsync,fdatasync:retval=0")...)
	r.serve = r.site.serve()
	r.site.under = nil
	testkit.Check(t, r.serve.ingest(&r.sent, "logs", 500))
	r.serve.kill()
	r.cutPower()
	testkit.Check(t, r.mount(noPeriodicCommit))
	if err := r.verify(); !errors.Is(err, errLost) {
		t.Fatalf("with syncs that do nothing, the check gave %v", err)
	}
}
