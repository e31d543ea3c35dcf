package forward

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

func TestItStartsFromNowUnlessAskedForTheEarliest(t *testing.T) {
	t.Parallel()
	s, latest, earliest := newSite(t), newSink(t), newSink(t)
	old := s.write("kept", 3)
	s.write("other", 3)
	const table = "[forward.%s]\nurl = %q\nformat = 'json'\nwhere = \"device = 'kept'\"\nstart = %[1]q\n"
	s.configure("%s", fmt.Sprintf(table, "latest", latest.URL)+fmt.Sprintf(table, "earliest", earliest.URL))
	s.write("other", 3)
	recent := s.write("kept", 2)
	testkit.Eventually(t, "both", func() bool { return len(latest.messages()) >= 2 && len(earliest.messages()) >= 5 })
	wantEqual(t, latest.messages(), recent)
	wantEqual(t, earliest.messages(), slices.Concat(old, recent))
}

func TestAfterAnOutageItResumesFromTheColdTierWithoutDeletedRecords(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	s.forwardTo(k.URL)
	want := s.write("before", 5)
	s.awaitSent(5)
	k.setAnswer(always(http.StatusServiceUnavailable, "come back later"))
	s.write("private", 20)
	want = append(want, s.write("during", 5000)...)
	s.awaitProblem("forwarder central cannot send to " + k.URL + ", and keeps trying: it answers 503 Service Unavailable: come back later")
	_, err := s.db.Delete(t.Context(), store.Deletion{Filter: store.Where("device = 'private'")})
	testkit.Check(t, err)
	if status := s.status(); status.Backlog != 5000 || status.State != api.SenderRetrying {
		t.Errorf("during the outage: %+v", status)
	}
	if _, attempts := k.bodies(); bytes.Count(attempts[len(attempts)-1], []byte("\n")) != 1 {
		t.Errorf("an attempt during the outage has %d bytes, and not one record", len(attempts[len(attempts)-1]))
	}

	tier := filepath.Join(s.dir, "tier")
	testkit.Check(t, os.Mkdir(tier, 0o700))
	_, err = s.db.Flush(t.Context(), store.FlushOptions{ColdURL: "file://" + tier, OlderThan: new(time.Duration)})
	testkit.Check(t, err)
	s.set.Close()
	testkit.Check(t, os.Rename(tier, tier+".away"))
	k.setAnswer(always(0, ""))
	s.restart()
	s.awaitProblem("cannot be read for now")
	testkit.Check(t, os.Rename(tier+".away", tier))
	s.restart()
	want = append(want, s.write("after", 5)...)
	status := s.awaitSent(len(want))
	wantEqual(t, k.messages(), want)
	if s.await("no backlog", func(now api.Sender) bool { return now.Backlog == 0 }); len(status.Problems) > 0 {
		t.Errorf("after the outage: %+v", status)
	}
}

func TestARefusedRecordIsNamedAndBlocksNothing(t *testing.T) {
	t.Parallel()
	for _, takesEmpty := range []bool{true, false} {
		s, k := newSite(t), newSink(t)
		k.setAnswer(func(body []byte) (int, string) {
			if bytes.Contains(body, []byte("poison")) || len(body) == 0 && !takesEmpty {
				return http.StatusBadRequest, "not that"
			}
			return 0, ""
		})
		s.forwardTo(k.URL)
		s.set.Close()
		s.write("poison", 1)
		want := s.write("good", 700)
		s.write("poison", 2)
		want = append(want, s.write("good", 300)...)
		s.set.Apply(s.cfg)
		status := s.awaitSent(len(want))
		wantEqual(t, k.messages(), want)
		const named = "the record of 2025-06-15T15:18:23Z from poison"
		if status.Refused != 3 || status.LastRefused != named+": it answers 400 Bad Request: not that" || len(status.Problems) != 1 || !strings.Contains(s.log.String(), named) {
			t.Errorf("%+v\n%s", status, s.log.String())
		}
		if _, attempts := k.bodies(); len(attempts) > 70 {
			t.Errorf("three bad records took %d requests", len(attempts))
		}
	}
}

func TestAFaultOfTheReceiverOrTheSettingsLosesNothing(t *testing.T) {
	t.Parallel()
	for problem, wrong := range map[string]answer{
		"refuses everything": always(http.StatusBadRequest, "unsupported path"),
		"401 Unauthorized":   always(http.StatusUnauthorized, ""),
		"404 Not Found":      always(http.StatusNotFound, ""),
		"a redirect":         always(http.StatusFound, ""),
		"a web page":         always(http.StatusOK, "<html>Please log in"),
		"it speaks TLS":      always(http.StatusBadRequest, "Client sent an HTTP request to an HTTPS server."),
	} {
		t.Run(problem, func(t *testing.T) {
			t.Parallel()
			s, k := newSite(t), newSink(t)
			k.setAnswer(wrong)
			s.forwardTo(k.URL)
			want := s.write("a", 10)
			s.awaitProblem(problem)
			k.setAnswer(always(0, ""))
			s.awaitSent(10)
			wantEqual(t, k.messages(), want)
		})
	}
}

func TestAProblemKeepsItsWordsWhileOnlyTheDetailChanges(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	var requests atomic.Int64
	k.setAnswer(func([]byte) (int, string) { return http.StatusBadGateway, fmt.Sprint("request ", requests.Add(1), ".") })
	s.forwardTo(k.URL)
	s.write("a", 1)
	status := s.await("a problem", func(status api.Sender) bool { return len(status.Problems) > 0 })
	if !strings.HasSuffix(status.Problems[0], "request 1.") || strings.HasSuffix(status.LastError, "request 1.") || strings.Count(s.log.String(), "cannot send") != 1 {
		t.Errorf("%+v\n%s", status, s.log.String())
	}
}

func TestRequestsShrinkToWhatTheReceiverTakes(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	k.setAnswer(func(body []byte) (int, string) {
		if len(body) > 30_000 {
			return http.StatusRequestEntityTooLarge, ""
		}
		return 0, ""
	})
	want := s.write("a", 10_000)
	s.forwardTo(k.URL, "start = 'earliest'")
	s.awaitSent(len(want))
	wantEqual(t, k.messages(), want)
	if taken, attempts := k.bodies(); len(attempts)-len(taken) > 6 {
		t.Errorf("%d requests were too large", len(attempts)-len(taken))
	}
}

func TestTheDailyLimitHoldsOnTheWireAcrossRestarts(t *testing.T) {
	t.Parallel()
	const limit, count = 60_000, 8000
	s, k := newSite(t), newUnstartedSink(t)
	k.StartTLS()
	ca := fmt.Sprintf("ca_file = %q", s.file("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: k.Certificate().Raw}))))
	s.forwardTo(k.URL, ca, "daily_limit = '60KB'")
	var want, lines []string
	for range count {
		want = append(want, rand.Text())
		lines = append(lines, fmt.Sprintf(`{"msg":%q}`, want[len(want)-1]))
	}
	s.appendLines(`{"msg":"` + strings.Join(want, "") + `"}`) // larger than any day's bytes
	s.appendLines(lines...)
	for range 3 {
		status := s.await("the limit", func(status api.Sender) bool { return status.State == api.SenderLimited })
		if status.BytesToday < k.wireBytes.Load() && status.BytesToday == status.Bytes || status.BytesToday > limit {
			t.Fatalf("the receiver saw %d bytes: %+v", k.wireBytes.Load(), status)
		}
		if status = s.status(); status.Bytes < limit*2/3 || status.Sent+status.Backlog != count || status.Refused != 1 {
			t.Fatalf("%+v", status)
		}
		s.restart()
	}
	s.forwardTo(k.URL, ca, "daily_limit = '1MB'")
	s.awaitSent(count)
	wantEqual(t, k.messages(), want)
}

func TestRecordsThatArriveDuringTheBatchWaitShareARequest(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	const table = "[forward.central]\nurl = %q\nformat = 'json'\nbatch_wait = %q"
	s.configure(table, k.URL, "1h")
	want := s.write("first", 1)
	s.awaitSent(1)
	for range 20 {
		want = append(want, s.write("later", 1)...)
	}
	if status := s.status(); status.Backlog != 20 {
		t.Errorf("%+v", status)
	}
	s.configure(table, k.URL, "2h")
	s.awaitSent(21)
	wantEqual(t, k.messages(), want)
	if taken, _ := k.bodies(); len(taken) != 2 {
		t.Errorf("it took %d requests", len(taken))
	}
}

func TestAStopLetsTheRequestFinishAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	arrived := make(chan struct{}, 10)
	k.setAnswer(func([]byte) (int, string) {
		arrived <- struct{}{}
		time.Sleep(50 * time.Millisecond)
		return 0, ""
	})
	s.forwardTo(k.URL)
	want := s.write("a", 3)
	<-arrived
	s.restart()
	want = append(want, s.write("b", 3)...)
	s.awaitSent(6)
	wantEqual(t, k.messages(), want)
}

func TestThePositionOutlastsARenameAndAWeeksRemoval(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	const table = "[forward.%s]\nurl = %q\nformat = 'json'"
	s.configure(table, "first", k.URL)
	want := s.write("a", 3)
	s.awaitSent(3)
	for _, name := range []string{"first", "second"} {
		s.configure("")
		want = append(want, s.write("a", 3)...)
		testkit.Check(t, storetest.Seal(t, s.db))
		s.configure(table, name, k.URL)
		s.awaitSent(len(want))
	}
	wantEqual(t, k.messages(), want)

	s.configure("")
	_, err := s.set.reconcile(nil, time.Now().Add(removedGrace+time.Hour))
	testkit.Check(t, err)
	for name := range s.db.Positions("") {
		if strings.Contains(name, "forward/") {
			t.Errorf("%s is still stored", name)
		}
	}
}

func TestACommandWithoutServeFixesTheStartAndSendsNothing(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	s.options.Serving, s.cfg = false, &config.Config{}
	s.restart()
	s.forwardTo(k.URL)
	want := s.write("a", 4)
	if status := s.status(); status.Backlog != 4 || status.State != api.SenderStopped || k.wireBytes.Load() > 0 {
		t.Errorf("%+v", status)
	}
	s.options.Serving = true
	s.restart()
	s.awaitSent(4)
	wantEqual(t, k.messages(), want)
}

func TestSecretsAreSentAndNeverShown(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const path, token = "/services/T0/B0/hush-hush", "open-sesame"
	s, k := newSite(t), newSink(t)
	k.setAnswer(always(http.StatusForbidden, "cannot POST "+path+"?key=mumsword with Bearer "+token))
	s.configure("[forward.a]\nurl_file = %q\nformat = 'json'\ntoken_file = %q\nheaders = { X-Scope-OrgID = 'plant' }\n[forward.b]\nurl = 'http://127.0.0.1:%s%s'\nformat = 'json'",
		s.file("url", "\ufeff"+k.URL+path+"?key=mumsword\r\n"), s.file("token", token+"\n"), testkit.FreePort(t), path)
	s.write("a", 1)
	s.awaitProblem("403")
	s.awaitProblem("connection refused")
	forwarders, _ := s.set.Status(t.Context(), false)
	settings, err := s.cfg.TOML()
	testkit.Check(t, err)
	shown := fmt.Sprint(forwarders, s.log.String(), string(settings))
	for _, secret := range []string{"hush", token, "mumsword"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%q is shown in:\n%s", secret, shown)
		}
	}
	k.setAnswer(always(0, ""))
	s.awaitSent(1)
	s.file("token", "renewed")
	s.write("a", 1)
	s.awaitSent(2)
	if k.header(0, "Authorization") != "Bearer "+token || k.header(1, "Authorization") != "Bearer renewed" || k.header(0, "X-Scope-OrgID") != "plant" {
		t.Errorf("the headers are %v", k.headers)
	}
}

func TestLokiTakesPartOfAPush(t *testing.T) {
	t.Parallel()
	for _, complaint := range []string{
		"entry for stream '{}' has timestamp too old: 2025-06-15T15:06:41Z, oldest acceptable timestamp is: 2025-06-15T15:06:44Z",
		"entry too far behind,\nuser 'a', total ignored: 1 out of 4 for stream: {},\nuser 'a', total ignored: 2 out of 6 for stream: {}",
	} {
		s, k := newSite(t), newSink(t)
		k.setAnswer(always(http.StatusBadRequest, complaint))
		s.configure("[forward.a]\nurl = '%s/loki/api/v1/push'", k.URL)
		s.write("a", 10)
		status := s.awaitSent(7)
		if _, attempts := k.bodies(); status.Sent != 7 || status.Refused != 3 || len(attempts) != 1 {
			t.Errorf("after %d requests: %+v", len(attempts), status)
		}
	}
}

func TestHeartbeatsGoOnAfterAFailure(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s, k := newSite(t), newSink(t)
	k.setAnswer(always(http.StatusBadGateway, ""))
	s.configure("heartbeat = '%s/hush-hush'\nheartbeat_every = '1s'", k.URL)
	s.awaitProblem("cannot send the heartbeat to " + k.URL + "/…: it answers 502")
	k.setAnswer(always(0, ""))
	testkit.Eventually(t, "two heartbeats", func() bool { return s.set.Heartbeat().Sent >= 2 })
	if problems := s.set.Problems(); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestRecordsThatExpireUnsentAreCountedOnce(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s, k := newSite(t), newSink(t)
	s.storeOptions.Streams = map[string]store.Stream{"logs": {Retention: time.Second}}
	s.forwardTo(k.URL)
	s.restart()
	k.setAnswer(always(http.StatusBadGateway, ""))
	s.write("lost", 7)
	testkit.Eventually(t, "them to expire", func() bool {
		status, _ := s.db.Status(t.Context(), store.StatusOptions{Quick: true})
		return status.Expired.Records == 7
	})
	k.setAnswer(always(0, ""))
	s.awaitProblem("records expired before it could send them")
	s.restart()
	if status := s.status(); status.Missed != 7 || len(k.messages()) > 0 {
		t.Errorf("%+v", status)
	}
}

// A full disk refuses records, but the backlog must still drain, and no batch go twice.
func TestItGoesOnWhileTheDiskIsFull(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newSink(t)
	s.storeOptions.Disk = store.MinDisk
	s.forwardTo(k.URL, "where = \"device = 'a'\"")
	s.restart()
	s.set.Close()
	want := s.write("a", 10)
	for size := 200_000; size > 10; {
		noise := make([]byte, size)
		_, _ = rand.Read(noise)
		if _, err := s.db.Append(t.Context(), strings.NewReader(base64.StdEncoding.EncodeToString(noise)), store.AppendOptions{}); err != nil {
			size /= 50
		}
	}
	s.set.Apply(s.cfg)
	s.await("the backlog", func(status api.Sender) bool { return status.Backlog == 0 })
	wantEqual(t, k.messages(), want)
	if log := s.log.String(); log != "" {
		t.Error(log)
	}
}
