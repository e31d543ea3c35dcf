package cli_test

import (
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
)

func stamped(minute int, device, msg string) string {
	return fmt.Sprintf(`{"ts":"2026-03-01T10:%02d:00Z","device":%q,"level":"info","msg":%q}`+"\n", minute, device, msg)
}

func TestHubNamesTheGatewaysThatAnAnswerLacks(t *testing.T) {
	testkit.Slow(t)
	bucket, keys := s3test.Start(t)
	t.Setenv("AWS_ACCESS_KEY_ID", keys.ID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", keys.Secret)
	h := startHub(t, bucket)
	away, dead, well := h.invite("away", 0, ""), h.invite("dead", 0, ""), h.invite("well", 0, "")
	well.configure(strings.Replace(bucket, "127.0.0.1", "localhost", 1), "") // the same bucket, by another address
	for i, g := range []*gatewaySite{away, dead, well} {
		g.start()
		g.ingest(stamped(i, "pump", g.name+" uploaded")).exits(0)
		g.run("flush", "--older-than", "0s")
		g.ingest(stamped(10+i, "pump", g.name+" local")).exits(0)
	}
	old := newSite(t)
	old.env = []string{"EDGELOG_GATEWAY=old"}
	old.ingest(stamped(5, "pump", "old uploaded")).exits(0)
	old.run("flush", "--older-than", "0s", "--cold", bucket)
	h.awaitGateways(3)
	const messages = "SELECT gateway, msg FROM logs ORDER BY ts"
	h.sameLines(h.ask("sql", "-o", "csv", messages).exits(0),
		"gateway,msg\naway,away uploaded\ndead,dead uploaded\nwell,well uploaded\nold,old uploaded\naway,away local\ndead,dead local\nwell,well local\n")
	h.has(h.ask("status", "--gateway", "well").exits(0), "Records", "connected since")
	_, metrics := h.get("/gateways/well/metrics")
	h.has(metrics, "edgelog_hub_connected 1", `edgelog_cache_lookups_total{result="miss"} 0`)

	away.service.stop()
	h.awaitGateways(2)
	dead.link.Silent.Store(true)
	lacking := h.ask("sql", "-o", "csv", messages, "--gateway-wait", "1s")
	h.sameLines(lacking.fails(3, "gateway away: it has been away since", "gateway dead: it did not answer within 1s"),
		"gateway,msg\naway,away uploaded\ndead,dead uploaded\nwell,well uploaded\nold,old uploaded\nwell,well local\n")
	if text := lacking.err.String(); strings.Count(text, "\n") > 3 || strings.Contains(text, "well") || strings.Contains(text, "old") {
		t.Errorf("it lists more than the laggards:\n%s", text)
	}
	_, reply := h.get("/api/v1/query?gateway=away")
	h.has(reply, `"cause":"gateway_away","gateway":"away"`, "away uploaded")
	h.has(h.ask("devices", "--gateway", "away", "--gateway", "old").fails(3, "gateway away"), "away ", "old ")
	h.ask("gateways", "x*").fails(1, "there is no gateway")
	h.has(h.ask("gateways", "old").exits(0), "bucket only")
	h.ask("status", "--gateway", "away").fails(1, "gateway away: it has been away")
	h.ask("query", "--gateway", "wel").fails(1, `there is no gateway "wel"`, "well")
	h.has(h.ask("query", "--gateway", "well", "--gateway", "old").exits(0), "well local", "old uploaded")

	alone := newSite(t) // with no folder and no hub
	alone.has(alone.run("patterns", "--cold", bucket), "old uploaded", "well uploaded")
	tail := alone.command("tail", "--cold", bucket, "--gateway", "old").start()
	alone.eventually("the tail of the bucket", func() bool { return strings.Contains(tail.out.String(), "old uploaded") })
}

func TestHubAnswersEveryKindOfQuestionWithNoBucket(t *testing.T) {
	testkit.Slow(t)
	const history = "[streams.settings.history]\nentity = 'Settings'\nkey = 'device'\nsnapshot = 'state'\n"
	config := filepath.Join(t.TempDir(), "hub.toml")
	testkit.Check(t, os.WriteFile(config, []byte(history), 0o600))
	h := startHub(t, "", "--config", config)
	a, b := h.invite("a", 0, "").start(), h.invite("b", 0, "").start()
	for i, g := range []*gatewaySite{a, b, a, b} {
		g.ingest(fmt.Sprintf(`{"ts":"2026-03-01T09:0%d:00Z","device":"pump","state":{"speed":%d}}`, i, i), "--stream", "settings").exits(0)
		g.ingest(stamped(i, "pump", fmt.Sprint("event ", i))).exits(0)
	}
	h.awaitGateways(2)

	// The two pumps are different devices.
	h.has(h.ask("history", "-o", "csv").exits(0), "gateway,ts,", "b,2026-03-01T09:03:00", "speed,changed,1,3", "speed,changed,0,2", "speed,added,,1")
	h.sameLines(h.ask("query", "event 3", "-B", "5", "--stream", "logs", "-o", "raw").exits(0), stamped(3, "pump", "event 3")+stamped(1, "pump", "event 1"))
	h.has(h.ask("sql", "SHOW TABLES").exits(0), "settings")
	h.ask("sql", "SELECT spede FROM settings").fails(0, `"spede"`)

	const span = "&start=2026-03-01T00:00:00Z&end=2026-03-02T00:00:00Z"
	_, lines := h.get("/loki/api/v1/query_range?query=" + url.QueryEscape(`{gateway="b", stream="logs"}`) + span)
	if h.has(lines, `"gateway":"b"`, "event 1", "event 3"); strings.Contains(lines, "event 0") {
		t.Errorf("the label picks another gateway's lines: %s", lines)
	}
	_, values := h.get("/loki/api/v1/label/gateway/values?" + span)
	h.has(values, `["a","b"]`)
	_, values = h.get("/loki/api/v1/label/gateway/values?query=" + url.QueryEscape(`{device="pump"} |= "event 1"`) + span)
	h.has(values, `["b"]`)
	_, counts := h.get("/loki/api/v1/query?time=2026-03-02T00:00:00Z&query=" + url.QueryEscape(`sum by (gateway) (count_over_time({device="pump"}[1d]))`))
	h.has(counts, `{"gateway":"a"}`, `{"gateway":"b"}`, `"4"`)
	for target, want := range map[string]string{"/": "<html", "/api/v1/page/rows?gateway=a": "event 2", "/api/v1/page/extent": "2026-03-01", "/api/v1/page/fleet": "pump",
		"/api/v1/page/histogram?since=2026-03-01&until=2026-03-02": "info", "/api/v1/page/names": "speed", "/metrics": `edgelog_gateway_connected{gateway="a"} 1`} {
		status, body := h.get(target)
		if status != http.StatusOK || !strings.Contains(body, want) {
			t.Errorf("%s: %d %.300s", target, status, body)
		}
	}

	tail := h.ask("tail", "-n", "2", "-o", "raw")
	want := stamped(2, "pump", "event 2") + stamped(3, "pump", "event 3")
	h.eventually("the tail's history", func() bool { return tail.out.String() == want })
	a.link.Drop()
	tail.says("gateway a: ")
	a.ingest(stamped(0, "pump", "while the link was down")).exits(0)
	want += stamped(0, "pump", "while the link was down")
	h.eventually("the tail to catch up", func() bool { return tail.out.String() == want })
	b.ingest(stamped(9, "pump", "new")).exits(0)
	h.eventually("a new record", func() bool { return tail.out.String() == want+stamped(9, "pump", "new") })
}

func TestGatewayDecidesWhatItsHubMayDo(t *testing.T) {
	h := startHub(t, "file://"+t.TempDir())
	reader, admin, closed := h.invite("reader", 0, ""), h.invite("admin", 0, "rights = ['admin']"), h.invite("closed", 0, "rights = []")
	for _, g := range []*gatewaySite{reader, admin, closed} {
		g.start().ingest(stamped(1, "customer", "cold secret") + stamped(2, "other", "stays")).exits(0)
		g.run("flush", "--older-than", "0s")
		g.ingest(stamped(3, "customer", "hot secret")).exits(0)
	}
	h.awaitGateways(3)
	h.ask("query", "--gateway", "closed").fails(3, "does not give its hub the read right")
	h.has(h.ask("gateways").exits(0), "closed   connected")
	h.ask("compact", "--gateway", "reader").fails(1, "does not give its hub the admin right")
	h.ask("sql", "--gateway", "reader", "INSERT INTO logs (msg) VALUES ('x')").fails(1, "write right")
	h.ask("sql", "--gateway", "admin", "INSERT INTO logs (msg) VALUES ('inserted')").exits(0)
	h.ask("compact", "--gateway", "admin").exits(0)
	h.ask("flush").fails(2, "name it with --gateway")
	h.ask("delete", "--device", "customer", "--yes").fails(2, "whose records")
	reader.command("delete", "--device", "customer", "--yes", "--gateway", "admin").start().fails(2, "only a running hub")

	erase := []string{"delete", "--device", "customer", "--gateway", "*", "--yes"}
	h.has(h.ask(erase...).fails(3, "yet to do it", "closed, reader: it refused"), "Deleted 2 records")
	for _, g := range []*gatewaySite{reader, closed} {
		g.configure(h.bucket, "rights = ['admin']")
		g.service.signal(syscall.SIGHUP)
		g.service.says(`(?s)connected to the hub.*connected to the hub`)
	}
	h.awaitGateways(3)
	h.has(h.ask(append(erase, "--dry-run")...).fails(0, "customer (4)"), "This would delete 4 records")
	h.has(h.ask(erase...).exits(0), "Deleted 4 records")
	h.sameLines(h.ask("sql", "-o", "csv", "SELECT msg, count(*) AS n FROM logs GROUP BY 1 ORDER BY 1").exits(0), "msg,n\ninserted,1\nstays,3\n")
	h.sameLines(newSite(t).run("query", "--cold", h.bucket, "secret"), "")
}

func TestHubStopsAtTheDailyLimit(t *testing.T) {
	h := startHub(t, "")
	g := h.invite("metered", 0, "daily_limit = '500kB'").start()
	var noise strings.Builder
	for range 40_000 {
		noise.WriteString(`{"token":"` + rand.Text() + `"}` + "\n")
	}
	g.ingest(noise.String()).exits(0)
	h.awaitGateways(1)
	h.ask("query", "-n", "0").fails(3, "gateway metered")
	if used := g.link.Up.Load() + g.link.Down.Load(); used < 400_000 || used > 600_000 {
		t.Errorf("the link carried %d bytes", used)
	}
	g.service.stop()
	h.awaitGateways(0)
	g.start()
	h.awaitGateways(1)
	h.ask("query").fails(3, "daily_limit")
	h.has(h.ask("gateways").exits(0), "used up its daily_limit")
}

func TestEnrolmentClonesAndRevoking(t *testing.T) {
	testkit.Slow(t)
	config := filepath.Join(t.TempDir(), "hub.toml")
	testkit.Check(t, os.WriteFile(config, []byte("[hub]\nquiet_after = '1s'\n[alerts.fleet]\nproblems = true\nevery = '1s'\n"), 0o600))
	h := startHub(t, "", "--config", config)
	g := h.invite("plant-7", 0, "")
	h.has(h.ask("gateways").exits(0), "invited")
	g.start()
	h.awaitGateways(1)

	copyOf := func(withKey bool) *gatewaySite {
		clone := &gatewaySite{site: newSite(t), config: g.config}
		clone.env = g.env
		if withKey {
			g.must(os.MkdirAll(clone.data, 0o700))
			g.must(os.WriteFile(filepath.Join(clone.data, "hub-key.json"), testkit.Must(os.ReadFile(filepath.Join(g.data, "hub-key.json"))), 0o600))
		}
		return clone.start()
	}
	early := copyOf(false)
	early.service.says("another machine has used this invitation")
	h.has(h.ask("gateways").exits(0), "a second machine")
	early.service.stop()
	clone := copyOf(true)
	clone.service.says("one is a clone")
	h.has(clone.run("status"), "Problem", "one is a clone")
	h.has(h.ask("status", "--check").exits(1), "gateway plant-7: two machines have its key")
	clone.service.stop()

	// It needs no invitation again, and the hub remembers it.
	g.must(os.Remove(filepath.Join(filepath.Dir(g.config), "invite")))
	g.service.stop()
	h.hub.stop()
	h.startHub()
	h.eventually("the gateway to be missed", func() bool { return strings.Contains(h.ask("alerts").exits(3), "gateway plant-7 has gone quiet") })
	g.start()
	h.awaitGateways(1)

	tail := h.ask("tail")
	g.ingest("before\n").exits(0)
	h.eventually("the tail", func() bool { return strings.Contains(tail.out.String(), "before") })
	h.run("hub", "revoke", "plant-7")
	h.has(h.ask("gateways").exits(0), "revoked")
	tail.says("gateway plant-7: ")
	g.service.says("does not know this gateway's key")

	g.save("invite", "\ufeff"+strings.TrimSpace(h.run("hub", "invite", "plant-7", "--expires", "0s"))+"\r\n")
	g.service.signal(syscall.SIGHUP)
	h.eventually("the refusal", func() bool { return strings.Contains(g.run("status"), "has expired") })
	g.save("invite", h.run("hub", "invite", "plant-7"))
	g.service.signal(syscall.SIGHUP)
	h.awaitGateways(1)
	g.command("serve", "--gateway", "other").start().fails(1, `its invitation is for "plant-7"`)
	g.command("serve", "--hub", "http://hub.invalid").start().fails(2, "use https://")
}

func TestGatewayChecksTheHubsCertificate(t *testing.T) {
	dir := t.TempDir()
	save := func(name string, text []byte) string {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
		return filepath.Join(dir, name)
	}
	form := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, key := testkit.SelfSigned(t, form)
	other, _ := testkit.SelfSigned(t, form)
	h := startHub(t, "", "--tls-cert", save("cert", certificate), "--tls-key", save("key", key))
	g := newSite(t)
	args := []string{"--hub", "https://" + h.address, "--hub-invite-file", save("invite", []byte(h.run("hub", "invite", "plant-7")))}
	doubting, _ := g.serve(append(args, "--ca-file", save("other", other))...)
	doubting.says("certificate")
	doubting.stop()
	trusting, _ := g.serve(append(args, "--ca-file", filepath.Join(dir, "cert"))...)
	trusting.says("connected to the hub")
	h.eventually("an answer through the hub's socket", func() bool { return strings.Contains(h.run("gateways"), "connected") })
	h.has(h.run("status", "--gateway", "plant-7"), "Gateway    plant-7")
}

func TestHubListsTheAlertsOfTheFleet(t *testing.T) {
	testkit.Slow(t)
	h := startHub(t, "file://"+t.TempDir())
	const rule = "[alerts.warm]\nwhen = 'temp > -15'"
	a, b := h.invite("a", 0, rule).start(), h.invite("b", 0, rule).start()
	for _, g := range []*gatewaySite{a, b} {
		g.ingest(`{"device":"freezer","temp":-3}` + "\n" + `{"device":"fixed","temp":-2}` + "\n" + `{"device":"fixed","temp":-20,"msg":"cold again"}`).exits(0)
		h.eventually("the alerts", func() bool { return strings.Contains(g.run("alerts", "history"), "resolved") })
		g.run("flush", "--older-than", "0s")
	}
	h.awaitGateways(2)
	fires := func(list string) {
		t.Helper()
		if !regexp.MustCompile(`(?s)GATEWAY.* b +firing +warm +freezer`).MatchString(list) || strings.Count(list, "firing") != 2 {
			t.Fatalf("the alerts are:\n%s", list)
		}
	}
	fires(h.ask("alerts").exits(0))
	h.has(h.ask("alerts", "rules").exits(0), "hub", "problems")
	h.has(h.ask("alerts", "rules", "--gateway", "a").exits(0), "warm")
	h.has(h.ask("alerts", "history", "--gateway", "a", "--records").exits(0), `> {"device":"fixed","temp":-20`)
	a.link.Drop() // it reports as it comes back
	h.eventually("a new report", func() bool { return strings.Contains(h.ask("gateways", "a").exits(0), "a  firing  warm") })
	h.awaitGateways(2)
	b.service.stop()
	h.awaitGateways(1)
	fires(h.ask("alerts").fails(3, "gateway b: it has been away"))
	fires(newSite(t).run("alerts", "--cold", h.bucket))
}
