package cli_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

// A soak is one serve under everything at once.
type soak struct {
	*site
	server              *process
	url, syslog, folder string
	broker              *testkit.Mosquitto
	uplink              *uplink
	cycle               time.Duration // in which each chore is done once
	senders             []*sender

	mu     sync.Mutex
	counts map[string]int
}

// TestSoak runs for seconds, or with EDGELOG_LONG=1 for 30 minutes or EDGELOG_TEST_SOAK.
func TestSoak(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	length, long := 4*time.Second, testkit.IsLong()
	k := &soak{uplink: newUplink(t), broker: testkit.StartMosquitto(t, "max_queued_messages 100000", "log_type error"),
		syslog: "127.0.0.1:" + testkit.FreePort(t), folder: t.TempDir(), counts: map[string]int{}}
	k.site = k.uplink.newSite(t)
	if long {
		var err error
		length, err = time.ParseDuration(cmp.Or(os.Getenv("EDGELOG_TEST_SOAK"), "30m"))
		k.must(err)
	}
	if long || os.Getenv("EDGELOG_TEST_BINARY") != "" {
		k.useRealProgram()
	}
	k.cycle = min(length/2, time.Minute).Truncate(time.Second)
	k.start()
	fresh := k.vitals()

	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	k.startSenders(ctx, &load)
	k.startReaders(ctx, &load)
	var samples []vitals
	for round, began := 0, time.Now(); (round < 2 || time.Since(began) < length) && !t.Failed(); round++ {
		for _, chore := range []func(int){k.compact, k.outage, k.reload, k.erase, k.export, k.flush} {
			pause := time.After(k.cycle / 6)
			chore(round)
			<-pause
			samples = append(samples, k.vitals())
		}
		t.Logf("%6v: %v", time.Since(began).Round(time.Second), samples[len(samples)-1])
	}
	stop()
	load.Wait()
	k.holdsEachRecordOnce()
	if check := k.command("check", "--cold-data"); check.Run() != nil {
		t.Errorf("check: %s%s", check.out.String(), check.err.String())
	}
	k.staysFlat(samples)
	k.comesToRest(fresh, long)
	k.server.stop()
	t.Logf("counts: %v", k.counts)
}

// useRealProgram is for figures of memory, to which the test binary's own libraries would add.
func (s *site) useRealProgram() {
	s.program = os.Getenv("EDGELOG_TEST_BINARY")
	if s.program == "" {
		s.program = testkit.Edgelog(s)
	}
}

func (k *soak) count(what string, n int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.counts[what] += n
}

// configure gives the file source another name in each round, so that a reload starts it anew.
func (k *soak) configure(round int) string {
	return k.save("edgelog.toml", fmt.Sprintf(`
cold.default.url = %[1]q
streams.logs.hot_window = "%[2]ds"
streams.passing = {hot_window = "%[3]ds", retention = "%[2]ds"}
routes = [{when = "type = 'meter'", stream = "metering"}, {when = "type = 'passing'", stream = "passing"}]
exports = [{to = "%[4]s/parquet", every = "1m", stream = "metering"}]
sources.mqtt = [{url = "127.0.0.1:%[5]s", topics = ["site/{device}/log"]}]
sources.syslog = [{listen = %[6]q}]
sources.file = [{name = "round-%[7]d", paths = ["%[4]s/app.log"]}]
`, k.uplink.url, k.cycle/time.Second, max(1, k.cycle/time.Second/4), k.folder, k.broker.Port, k.syslog, round))
}

func (k *soak) start() {
	k.server = k.command("serve", "--listen", "127.0.0.1:0", "--config", k.configure(-1))
	k.server.Cancel = nil // it is meant to outlive hangTime
	k.server.start()
	k.Cleanup(func() {
		_ = k.server.Process.Kill()
		if k.Failed() {
			k.Logf("serve said:\n%s", k.server.err.String())
		}
	})
	k.url = k.server.says(`http://127.0.0.1:\d+`)
	k.server.says(`(?s)(source running.*){3}`)
}

func (k *soak) compact(int) {
	var done struct{ Merges int }
	k.must(json.Unmarshal(k.ask(http.MethodPost, "/api/v1/compact"), &done))
	k.count("merges on request", done.Merges)
}

// outage has the bucket refuse, at once or after a wait, while an upload is asked for.
func (k *soak) outage(round int) {
	k.uplink.down.Store(true)
	k.uplink.delay.Store(int64(round%2) * int64(k.cycle/20))
	ctx, cancel := context.WithTimeout(k.Context(), k.cycle/6)
	defer cancel()
	post(ctx, k.url+"/api/v1/flush", "", "")
	<-ctx.Done()
	k.uplink.delay.Store(0)
	k.uplink.down.Store(false)
	k.count("outages", 1)
}

func (k *soak) reload(round int) {
	k.configure(round)
	k.server.signal(syscall.SIGHUP)
	k.eventually("the reload", func() bool { return strings.Count(k.server.err.String(), "reloaded") > round })
	k.count("reloads", 1)
}

// erase deletes the records that it sent a round ago, which are cold by now, and sends the next.
func (k *soak) erase(round int) {
	if round%3 == 0 {
		k.ingest(numbered("doomed", 50), "--device", "doomed").exits(0)
	} else if round%3 == 1 {
		if err := k.command("delete", "--device", "doomed", "--yes").Run(); err != nil && err.(*exec.ExitError).ExitCode() != 3 {
			k.Errorf("delete: %v", err)
		}
		k.sameLines(k.all("--device", "doomed"), "")
		k.count("deletes", 1)
	}
}

func (k *soak) export(int) {
	k.run("export", "--to", filepath.Join(k.folder, "json"), "--format", "json", "--stream", "metering")
	k.count("exports", 1)
}

func (k *soak) flush(round int) {
	if round%3 == 0 {
		k.run("flush")
	}
}

var soakMark = regexp.MustCompile(`mark-([a-z]+)-(\d+)`)

func (k *soak) holdsEachRecordOnce() {
	k.eventually("the sources to catch up", func() bool {
		for _, from := range k.senders {
			last := fmt.Sprintf("/api/v1/query?since=10m&q=mark-%s-%d", from.name, from.acknowledged.Load()-1)
			if from.kept && !from.lossy && from.name != "meter" && !soakMark.Match(k.ask(http.MethodGet, last)) {
				time.Sleep(200 * time.Millisecond)
				return false
			}
		}
		return true
	})
	seen := map[string][]int{}
	for _, from := range k.senders {
		seen[from.name] = make([]int, from.offered.Load())
	}
	for line := range strings.Lines(k.all("--stream", "logs") + k.all("--stream", "metering")) {
		if mark := soakMark.FindStringSubmatch(line); mark != nil {
			n, _ := strconv.Atoi(mark[2])
			seen[mark[1]][n]++
		} else if !strings.HasPrefix(line, "doomed") {
			k.Errorf("nobody sent %q", line)
		}
	}
	for _, from := range k.senders {
		var lost, doubled int
		for _, times := range seen[from.name] {
			lost, doubled = lost+max(0, 1-times), doubled+max(0, times-1)
		}
		sent := len(seen[from.name])
		k.Logf("%s: %d sent, %d absent, %d doubled", from.name, sent, lost, doubled)
		if sent == 0 || doubled > 0 ||
			from.kept && (lost == sent || lost > 0 && !from.lossy) {
			k.Errorf("the records of %s are wrong; the first absent is %d", from.name, slices.Index(seen[from.name], 0))
		}
	}
}
