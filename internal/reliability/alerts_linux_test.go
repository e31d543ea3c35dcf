package reliability

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/testkit"

	"github.com/fsnotify/fsnotify"
)

const alertRules = `
[alerts.crash]
match = "level >= 'fatal'"
limit = 10000
[alerts.warm]
when  = "temp > 0"
limit = 10000
[alerts.quiet]
silent = "1h"
`

// Whenever the power fails, the alerts are exactly those that the surviving records raise.
func TestPowerCutsLoseAndRepeatNoAlert(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	r := newRig(t, 18)
	testkit.Check(t, os.WriteFile(r.site.config, []byte(alertRules), 0o600))
	r.phase, r.windows["alerts"] = "alerts", 5*time.Millisecond
	r.reformat()
	sent, cuts := 0, rounds("EDGELOG_CUTS", 6, 100)
	for cut := range cuts {
		r.serve = r.site.serve()
		r.verifyAlerts(cut)
		sign := r.path("wal", "*")
		if cut == cuts/2 { // from here on, the state is too large for the log
			var fleet strings.Builder
			for i := range 2000 {
				fmt.Fprintf(&fleet, `{"device":"quiet-%d"}`+"\n", i)
			}
			testkit.Check(t, r.serve.post("ingest", fleet.String()))
		} else if cut > cuts/2 && cut%2 == 0 {
			sign = r.path("alerts", "*")
		}
		r.during(r.awaitFileEvent(sign, fsnotify.Write, 2+r.random.IntN(20)), func() (err error) {
			for ; err == nil; sent++ { // each freezer warms and cools twice, which is too seldom to flap
				err = r.serve.post("ingest", fmt.Sprintf(`{"device":"pump-%d","level":"fatal"}`+"\n"+`{"device":"fz-%d","temp":%d}`, sent, sent/4, 1-sent%2))
			}
			return err
		})
		r.cutPower()
		testkit.Check(t, r.mount(noPeriodicCommit))
	}
	r.serve = r.site.serve()
	r.verifyAlerts(cuts)
	if files, _ := filepath.Glob(r.path("alerts", "*")); len(files) != 1 {
		t.Errorf("the large state is in %q", files)
	}
	r.serve.kill()
}

func (r *rig) verifyAlerts(round int) {
	// Once the alert of this record is there, so are those of all before it.
	testkit.Check(r.t, r.serve.post("ingest", fmt.Sprintf(`{"device":"last-%d","level":"fatal"}`, round)))
	var stored string
	testkit.Eventually(r.t, "the rules to catch up", func() bool {
		stored, _ = r.site.exits(0, "", "query", "--stream", event.Stream, "--forward", "--limit", "0", "-o", "raw")
		return strings.Contains(stored, fmt.Sprintf(`"last-%d"`, round))
	})
	var got, want []string
	for line := range strings.Lines(stored) {
		var e event.Event
		testkit.Check(r.t, json.Unmarshal([]byte(line), &e))
		got = append(got, e.Device+" "+string(e.Status))
	}

	isWarm, devices := map[string]bool{}, map[string]bool{}
	for _, line := range slices.Backward(r.site.all()) {
		var record struct {
			Device, Level string
			Temp          int
		}
		testkit.Check(r.t, json.Unmarshal([]byte(line), &record))
		devices[record.Device] = true
		switch {
		case record.Level == "fatal", record.Temp > 0 && !isWarm[record.Device]:
			want = append(want, record.Device+" firing")
		case record.Temp == 0 && isWarm[record.Device]:
			want = append(want, record.Device+" resolved")
		}
		isWarm[record.Device] = record.Temp > 0
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("after %d cuts the alerts are\n%q\nand the records raise\n%q\n%s", round, got, want, r.serve.log.String())
	}
	if status := r.serve.status(); status.Alerts[1].Watched != len(devices) || len(status.Problems) > 0 {
		r.t.Fatalf("after %d cuts, %d of %d devices are watched, and the problems are %q", round, status.Alerts[1].Watched, len(devices), status.Problems)
	}
}
