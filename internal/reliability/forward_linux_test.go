package reliability

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/api"
	"edgelog/internal/testkit"
	"edgelog/store"
)

func writeFile(t *testing.T, dir, name, format string, args ...any) string {
	path := filepath.Join(dir, name)
	testkit.Check(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

func awaitPorts(t *testing.T, ports ...string) {
	for _, port := range ports {
		testkit.Eventually(t, "port "+port, func() bool {
			conn, err := net.Dial("tcp", "127.0.0.1:"+port)
			return err == nil && conn.Close() == nil
		})
	}
}

// awaitSenders waits until something holds for every forwarder and notifier.
func (p *service) awaitSenders(what string, holds func(api.Sender) bool) {
	p.t.Helper()
	defer func() {
		if p.t.Failed() {
			p.t.Log(p.log.String())
		}
	}()
	testkit.Eventually(p.t, what, func() bool {
		status := p.status()
		return !slices.ContainsFunc(slices.Concat(status.Forwarders, status.Notifiers), func(s api.Sender) bool { return !holds(s) })
	})
}

func hasNoBacklog(s api.Sender) bool { return s.Backlog == 0 }
func hasProblem(s api.Sender) bool   { return len(s.Problems) > 0 }

func get(t *testing.T, address string) string {
	response, err := http.Get(address)
	testkit.Check(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	testkit.Check(t, err)
	return string(body)
}

var recordNumber = regexp.MustCompile(`\\?"n\\?":"?(\d+)|"fields\.n":"(\d+)`)

// numbersIn finds the number of the record in each line, however a receiver has spelled it.
func numbersIn(text string) (numbers []int) {
	for line := range strings.Lines(text) {
		if found := recordNumber.FindStringSubmatch(line); found != nil {
			n, _ := strconv.Atoi(found[1] + found[2])
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func TestVictoriaLogsAndRsyslogGetEachRecordAcrossAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	dir, web, secure, plain := t.TempDir(), testkit.FreePort(t), testkit.FreePort(t), testkit.FreePort(t)
	certificate, key := testkit.SelfSigned(t, &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)})
	certificateFile, keyFile := writeFile(t, dir, "cert.pem", "%s", certificate), writeFile(t, dir, "key.pem", "%s", key)
	rsyslogFile := filepath.Join(dir, "rsyslog.log")
	rsyslogSettings := writeFile(t, dir, "rsyslog.conf", `module(load="imtcp")
input(type="imtcp" address="127.0.0.1" port=%q)
template(name="line" type="string" string="%%hostname%% %%msg%%\n")
action(type="omfile" file=%q template="line")`, plain, rsyslogFile)
	startReceivers := func() (stop func()) {
		stopVictoriaLogs := testkit.Start(t, "victoria-logs", "-storageDataPath", filepath.Join(dir, "victoria"), "-retentionPeriod", "100y", "-httpListenAddr", "127.0.0.1:"+web,
			"-syslog.listenAddr.tcp", "127.0.0.1:"+secure, "-syslog.tls", "-syslog.tlsCertFile", certificateFile, "-syslog.tlsKeyFile", keyFile, "-syslog.extraFields.tcp", `{"via":"syslog"}`)
		stopRsyslog := testkit.Start(t, "rsyslogd", "-n", "-iNONE", "-f", rsyslogSettings)
		awaitPorts(t, web, secure, plain)
		return func() { stopVictoriaLogs(); stopRsyslog() }
	}
	gateway := site{t: t, data: filepath.Join(dir, "data"), config: writeFile(t, dir, "edgelog.toml", `
forward.loki    = { url = "%[1]s/loki/api/v1/push?extra_fields=via=loki", labels = ["gateway", "level"] }
forward.otlp    = { url = "%[1]s/opentelemetry/v1/logs?extra_fields=via=otlp", compression = "zstd" }
forward.json    = { url = "%[1]s/jsonline?extra_fields=via=json&_time_field=ts&_msg_field=msg", format = "json" }
forward.syslog  = { url = "tls://127.0.0.1:%s", ca_file = "cert.pem" }
forward.rsyslog = { url = "tcp://127.0.0.1:%s" }`, "http://127.0.0.1:"+web+"/insert", secure, plain)}

	var sent ledger
	stopReceivers, serve := startReceivers(), gateway.serve()
	testkit.Check(t, serve.ingest(&sent, "logs", 300))
	serve.awaitSenders("the first records", hasNoBacklog)
	isStored := func(via string) bool {
		return len(numbersIn(get(t, "http://127.0.0.1:"+web+"/select/logsql/query?query="+url.QueryEscape("via:="+via)))) >= len(sent)
	}
	testkit.Eventually(t, "VictoriaLogs to store its syslog", func() bool { return isStored("syslog") })
	stopReceivers()
	testkit.Check(t, serve.ingest(&sent, "logs", 5000))
	serve.awaitSenders("the outage to be seen", func(s api.Sender) bool { return hasProblem(s) && s.Backlog == 5000 })
	serve.kill()
	startReceivers()
	serve = gateway.serve()
	testkit.Check(t, serve.ingest(&sent, "logs", 300))
	serve.awaitSenders("the backlog", hasNoBacklog)

	for _, via := range []string{"loki", "otlp", "json", "syslog", "rsyslog"} {
		var text string
		testkit.Eventually(t, "the records of "+via, func() bool {
			if via == "rsyslog" {
				written, _ := os.ReadFile(rsyslogFile)
				text = string(written)
			} else {
				text = get(t, "http://127.0.0.1:"+web+"/select/logsql/query?query="+url.QueryEscape("via:="+via))
			}
			return len(numbersIn(text)) >= len(sent)
		})
		numbers := slices.Sorted(slices.Values(numbersIn(text)))
		if len(numbers) != len(sent) || len(slices.Compact(numbers)) != len(sent) || strings.Count(text, "pump-1") < len(sent)/3 {
			t.Errorf("%s has %d records of %d, such as %.400s", via, len(numbers), len(sent), text)
		}
	}
}

// raise stores alerts in a folder that no process has open.
func raise(t *testing.T, data string, events ...event.Event) {
	db, err := store.Open(data, store.Options{})
	testkit.Check(t, err)
	for i := range events {
		e := &events[i]
		e.Rule, e.Gateway, e.ID, e.Time = "warm", "plant-7", e.Device+" "+string(e.Status), time.Now()
		e.StartsAt, e.EndsAt, e.Fingerprint = e.Time.Add(-time.Minute), e.Time, event.Fingerprint(e.Labels())
	}
	batch, err := event.Batch(events...)
	testkit.Check(t, err)
	receipt, err := db.Write(t.Context(), batch)
	testkit.Check(t, err)
	testkit.Check(t, receipt.Sync())
	testkit.Check(t, db.Close())
}

// A pager is a webhook that notes the device and the status of each alert, a line each.
type pager struct {
	*httptest.Server
	pages testkit.Buffer
}

func newPager(t *testing.T) *pager {
	p := new(pager)
	p.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct {
			Alerts []struct {
				Status string
				Labels map[string]string
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&body)
		for _, alert := range body.Alerts {
			_, _ = fmt.Fprintln(&p.pages, alert.Labels["device"], alert.Status)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func TestAlertmanagerAndMosquittoGetEachAlertAcrossAnOutageAndAKill(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	dir, port, people := t.TempDir(), testkit.FreePort(t), newPager(t)
	settings := writeFile(t, dir, "alertmanager.yml", `
route: {receiver: people, group_by: [device], group_wait: 200ms, group_interval: 300ms}
receivers: [{name: people, webhook_configs: [{url: %q}]}]`, people.URL)
	broker := testkit.StartMosquitto(t)
	subscriber := []string{"-h", "127.0.0.1", "-p", broker.Port, "-c", "-i", "listener", "-q", "1", "-t", "alarms/+/+"}
	testkit.Run(t, "", "mosquitto_sub", append(subscriber, "-E")...)
	broker.Stop()
	gateway := site{t: t, data: filepath.Join(dir, "data"), config: writeFile(t, dir, "edgelog.toml", `
notify.central = { url = "http://127.0.0.1:%s", format = "alertmanager" }
notify.siren   = { url = "mqtt://127.0.0.1:%s/alarms/{device}/{status}" }`, port, broker.Port)}

	gateway.serve().kill()
	raise(t, gateway.data, event.Event{Device: "a/#", Status: event.Firing}, event.Event{Device: "b", Status: event.Firing}, event.Event{Device: "a/#", Status: event.Resolved})
	serve := gateway.serve()
	serve.awaitSenders("the outage to be seen", hasProblem)
	serve.kill()
	testkit.Start(t, "prometheus-alertmanager", "--config.file", settings, "--storage.path", dir, "--web.listen-address", "127.0.0.1:"+port, "--cluster.listen-address=")
	broker.Start()
	awaitPorts(t, port)
	serve = gateway.serve()
	serve.awaitSenders("the backlog", hasNoBacklog)
	serve.kill()

	// The alert that ended during the outage still pages, and then ends with no help from the gateway.
	hasPaged := func(page string) func() bool {
		return func() bool { return strings.Contains(people.pages.String(), page) }
	}
	testkit.Eventually(t, "the replayed alert to end", hasPaged("a/# resolved"))
	raise(t, gateway.data, event.Event{Device: "b", Status: event.Resolved})
	gateway.serve().awaitSenders("the last alert", hasNoBacklog)
	testkit.Eventually(t, "the other alert to end", hasPaged("b resolved"))
	if pages := slices.Sorted(strings.Lines(people.pages.String())); strings.Join(pages, "") != "a/# firing\na/# resolved\nb firing\nb resolved\n" {
		t.Errorf("Alertmanager paged:\n%s", people.pages.String())
	}
	topics, err := exec.Command("mosquitto_sub", append(subscriber, "-F", "%t", "-C", "4", "-W", "60")...).Output()
	if want := "alarms/a%2F%23/firing\nalarms/b/firing\nalarms/a%2F%23/resolved\nalarms/b/resolved\n"; err != nil || string(topics) != want {
		t.Errorf("Mosquitto got %q, %v", topics, err)
	}
}

// Alertmanager keeps alerts only in memory. A storm must come back as the one alert that it was announced as.
func TestAlertsThatStillFireReturnToARestartedAlertmanager(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	dir, port := t.TempDir(), testkit.FreePort(t)
	settings := writeFile(t, dir, "alertmanager.yml", "route: {receiver: nobody}\nreceivers: [{name: nobody}]")
	start := func() (stop func()) {
		defer awaitPorts(t, port)
		return testkit.Start(t, "prometheus-alertmanager", "--config.file", settings, "--storage.path", dir, "--web.listen-address", "127.0.0.1:"+port, "--cluster.listen-address=")
	}
	awaitAlerts := func() (fingerprints []string) {
		testkit.Eventually(t, "two alerts and a storm", func() bool {
			alerts := get(t, "http://127.0.0.1:"+port+"/api/v2/alerts")
			fingerprints = regexp.MustCompile(`"fingerprint":"\w+"`).FindAllString(alerts, -1)
			return strings.Contains(alerts, `"grouped":"true"`)
		})
		return slices.Sorted(slices.Values(fingerprints))
	}
	gateway := site{t: t, data: filepath.Join(dir, "data"), config: writeFile(t, dir, "edgelog.toml", `
notify.central = { url = "http://127.0.0.1:%s", format = "alertmanager" }
alerts.warm    = { when = "temp > -15", limit = 2 }`, port)}

	stop, serve := start(), gateway.serve()
	for device := range 10 {
		testkit.Check(t, serve.post("ingest", fmt.Sprintf(`{"device":"freezer-%d","temp":0}`, device)))
	}
	before := awaitAlerts()
	serve.awaitSenders("the backlog", hasNoBacklog)
	serve.kill()
	stop()
	start()
	gateway.serve()
	if after := awaitAlerts(); len(before) != 3 || !slices.Equal(after, before) {
		t.Errorf("Alertmanager had %s, and now has %s", before, after)
	}
}
