package forward

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/api"
	"edgelog/internal/testkit"
	"edgelog/store"
)

const hostileDevice = "a/+#\r\nX-Evil: 1 <!channel> $(reboot) é"

type webhook struct {
	Version, Status, Receiver string
	Alerts                    []struct {
		Status, Fingerprint string
		Labels, Annotations map[string]string
	}
}

func decodeWebhook(t testing.TB, body []byte) (w webhook) {
	t.Helper()
	if err := json.Unmarshal(body, &w); err != nil || w.Version != "4" || len(w.Alerts) != 1 {
		t.Fatalf("%v: %s", err, body)
	}
	return w
}

func alertIDs(t testing.TB, k *sink) (ids []string) {
	taken, _ := k.bodies()
	for _, body := range taken {
		ids = append(ids, decodeWebhook(t, body).Alerts[0].Annotations["id"])
	}
	return ids
}

func TestAlertsArriveInOrderAndOnceThoughEveryThirdRequestFails(t *testing.T) {
	t.Parallel()
	s, k, dead := newSite(t), newSink(t), newSink(t)
	release := make(chan struct{})
	defer close(release)
	dead.setAnswer(func([]byte) (int, string) { <-release; return 0, "" })
	var requests atomic.Int64
	k.setAnswer(func([]byte) (int, string) {
		if requests.Add(1)%3 == 0 {
			return http.StatusInternalServerError, ""
		}
		return 0, ""
	})
	s.configure("[notify.a]\nurl = %q\n[notify.dead]\nurl = %q", k.URL, dead.URL)
	s.raise(event.Event{Rule: "r"}, event.Event{Rule: "r", Muted: true}, event.Event{Rule: "r", Notify: []string{"dead"}},
		event.Event{Rule: "r", Notify: []string{"a"}}, event.Event{Rule: "r"}, event.Event{Rule: "r"}, event.Event{Rule: "r", Status: event.Resolved})
	s.awaitSent(5)
	wantEqual(t, alertIDs(t, k), []string{"id-1", "id-4", "id-5", "id-6", "id-7"})
}

func TestAnAlertHasItsRecordUnlessThatWasDeleted(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	k.setAnswer(always(http.StatusBadGateway, ""))
	s.configure("[notify.ops]\nurl = %q", k.URL)
	s.write("kept", 1)
	s.write("private", 1)
	_, err := s.db.Query(t.Context(), store.Query{Forward: true}, func(r *store.Record) error {
		s.raise(event.Event{Rule: "crash", Device: r.Device, Source: &event.Source{Stream: r.Stream, Cursor: r.Place.Cursor()}})
		return nil
	})
	testkit.Check(t, err)
	_, err = s.db.Delete(t.Context(), store.Deletion{Filter: store.Where("device = 'private'")})
	testkit.Check(t, err)
	k.setAnswer(always(0, ""))
	s.awaitSent(2)
	taken, _ := k.bodies()
	first, second := decodeWebhook(t, taken[0]), decodeWebhook(t, taken[1])
	if labels := first.Alerts[0].Labels; first.Receiver != "ops" || fmt.Sprint(labels) != "map[alertname:crash device:kept gateway:plant-7]" ||
		!strings.Contains(first.Alerts[0].Annotations["records"], "kept 1") || second.Alerts[0].Annotations["records"] != "" {
		t.Errorf("%s\n%s", taken[0], taken[1])
	}
}

func TestADevicesTextStaysTextInChats(t *testing.T) {
	t.Parallel()
	s, ntfy, slack := newSite(t), newSink(t), newSink(t)
	s.configure("[notify.ntfy]\nurl = %q\nformat = 'ntfy'\n[notify.slack]\nurl = %q\nformat = 'slack'", ntfy.URL, slack.URL)
	s.raise(event.Event{Rule: "warm", Device: hostileDevice, Summary: "<!here> \x1b[2J" + strings.Repeat("é", 5000), Link: "http://gw/?a=1&b=2"})
	testkit.Eventually(t, "both", func() bool { return len(ntfy.messages()) > 0 && len(slack.messages()) > 0 })

	taken, _ := ntfy.bodies()
	title, err := new(mime.WordDecoder).DecodeHeader(ntfy.header(0, "Title"))
	if want := `FIRING: warm on a/+#\r\nX-Evil: 1 <!channel> $(reboot) é (plant-7)`; err != nil || title != want || ntfy.header(0, "X-Evil") != "" {
		t.Errorf("the title is %q, %v", title, err)
	}
	if len(taken[0]) > 4096 || !strings.HasPrefix(string(taken[0]), `<!here> \x1b[2Jéé`) {
		t.Errorf("ntfy got %d bytes: %.100q", len(taken[0]), taken[0])
	}

	taken, _ = slack.bodies()
	var message struct {
		Text   string
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	testkit.Check(t, json.Unmarshal(taken[0], &message))
	if all := fmt.Sprint(message); strings.Contains(all, "<!") || !strings.HasPrefix(message.Text, "FIRING: &lt;!here&gt;") ||
		len(message.Blocks[1].Text.Text) > 3000 || message.Blocks[2].Text.Text != "<http://gw/?a=1&amp;b=2|Open the records>" {
		t.Errorf("Slack got %.600s", all)
	}
}

func TestACommandGetsJSONAndNoShell(t *testing.T) {
	t.Setenv("EDGELOG_TOKEN", "open-sesame")
	s := newSite(t)
	s.file("page", `#!/bin/sh
cd "$(dirname "$0")"; body=$(cat)
case $body in *nonsense*) echo "cannot page that" >&2; exit 65;; esac
[ -e ready ] || { echo "no modem" >&2; exit 1; }
printf '%s\n' "$1$EDGELOG_TOKEN" "$body" >> paged`)
	s.configure("[notify.sms]\ncommand = ['./page', '$HOME; *']")
	s.raise(event.Event{Rule: "nonsense"}, event.Event{Rule: "warm", Device: hostileDevice})
	s.awaitProblem("the command failed: exit status 1: no modem")
	s.file("ready", "")
	status := s.awaitSent(1)
	paged, err := os.ReadFile(filepath.Join(s.dir, "paged"))
	testkit.Check(t, err)
	argument, body, _ := strings.Cut(string(paged), "\n")
	if argument != "$HOME; *" || decodeWebhook(t, []byte(body)).Alerts[0].Labels["device"] != hostileDevice || status.Refused != 1 {
		t.Errorf("%s\n%+v", paged, status)
	}
}

func TestATrialSaysHowItWent(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	s.configure("[notify.ops]\nurl = '%s/hush-hush'", k.URL)
	if to, err := SendTrial(t.Context(), s.cfg, "ops"); err != nil || to != k.URL+"/…" || len(alertIDs(t, k)) != 1 {
		t.Errorf("%q, %v", to, err)
	}
	if _, err := SendTrial(t.Context(), s.cfg, "opz"); !errors.Is(err, store.ErrInvalid) || !strings.Contains(err.Error(), `did you mean "ops"`) {
		t.Error(err)
	}
	k.setAnswer(always(http.StatusGone, "channel_is_archived"))
	if _, err := SendTrial(t.Context(), s.cfg, "ops"); err == nil || !strings.HasSuffix(err.Error(), "/…: it answers 410 Gone: channel_is_archived") {
		t.Error(err)
	}
}

// An Alertmanager in 2040 stands for a gateway whose clock is years behind.
func TestLeasesAreRenewedByAlertmanagersClock(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newUnstartedSink(t)
	itsTime := time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)
	k.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Date", itsTime.Format(http.TimeFormat)); r.URL.Path == "/am/api/v2/alerts" {
			k.ServeHTTP(w, r)
		}
	})
	k.Start()
	s.set.options.Firing = func(context.Context) []event.Event {
		return []event.Event{{Rule: "warm", Status: event.Firing, StartsAt: time.Now().Add(-time.Hour)}, {Rule: "muted", Fingerprint: "2", Muted: true}}
	}
	s.configure("[notify.am]\nurl = '%s/am/'\nformat = 'alertmanager'", k.URL)
	s.await("the renewal", func(api.Sender) bool { return len(k.messages()) > 0 })
	var posted []struct{ StartsAt, EndsAt time.Time }
	taken, _ := k.bodies()
	testkit.Check(t, json.Unmarshal(taken[0], &posted))
	if len(posted) != 1 || posted[0].StartsAt.Sub(itsTime).Round(time.Hour) != -time.Hour || posted[0].EndsAt.Sub(itsTime).Round(time.Hour) != 24*time.Hour {
		t.Errorf("%s", taken[0])
	}
}
