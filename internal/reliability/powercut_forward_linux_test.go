package reliability

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/testkit"
)

// The power fails while records and alerts are on their way. Nothing is lost, nothing is sent that the cut
// then takes back, and a cut repeats one alert at most.
func TestPowerCutsWhileSending(t *testing.T) {
	t.Parallel()
	const alertsPerCut = 30
	cuts, r, people := rounds("EDGELOG_CUTS", 3, 100), newRig(t, 0), newPager(t)
	var received testkit.Buffer
	central := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err == nil {
			_, _ = received.Write(body)
		}
	}))
	defer central.Close()
	testkit.Check(t, os.WriteFile(r.site.config, fmt.Appendf(nil, `
forward.central = { url = %q, format = "json", compression = "none", batch_wait = "1ms" }
notify.people   = { url = %q }`, central.URL, people.URL), 0o600))
	r.reformat()
	r.site.serve().kill()

	var raised []string
	for range cuts {
		var events []event.Event
		for range alertsPerCut {
			events = append(events, event.Event{Device: fmt.Sprint(len(raised)), Status: event.Firing})
			raised = append(raised, fmt.Sprintln(len(raised), event.Firing))
		}
		raise(t, r.site.data, events...)
		pagesAtCut := len(raised) - r.random.IntN(alertsPerCut)
		r.serve = r.site.serve()
		wait := r.writers()
		for start := time.Now(); strings.Count(people.pages.String(), "\n") < pagesAtCut && time.Since(start) < hangTime; {
			time.Sleep(100 * time.Microsecond)
		}
		r.serve.kill()
		wait()
		r.cutPower()
		testkit.Check(t, r.mount(noPeriodicCommit))
	}
	testkit.Check(t, r.verify())
	testkit.Check(t, r.serve.ingest(&r.sent, "logs", 10))
	r.serve.awaitSenders("the backlog", hasNoBacklog)

	var stored []int
	for n, expected := range r.sent {
		if expected == kept {
			stored = append(stored, n)
		}
	}
	forwarded := numbersIn(received.String())
	if once := slices.Compact(slices.Sorted(slices.Values(forwarded))); !slices.Equal(once, stored) {
		t.Errorf("%d different records were forwarded, and %d are stored", len(once), len(stored))
	}
	pages := slices.Collect(strings.Lines(people.pages.String()))
	if len(pages) > len(raised)+cuts || !slices.Equal(slices.Compact(slices.Clone(pages)), raised) {
		t.Errorf("%d cuts turned %d alerts into these: %q", cuts, len(raised), pages)
	}
	t.Logf("%d cuts repeated %d of %d records, and %d of %d alerts", cuts, len(forwarded)-len(stored), len(stored), len(pages)-len(raised), len(raised))
}
