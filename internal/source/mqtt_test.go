package source_test

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/internal/testkit"
	"edgelog/store/record"
)

const mqttSettings = "[[sources.mqtt]]\nurl = '127.0.0.1:%s'\nversion = %q\ntopics = [%s]\n"

func eachVersion(t *testing.T, test func(g *gateway, version string)) {
	t.Parallel()
	for _, version := range []string{"5", "3.1.1"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(newGateway(t), version)
		})
	}
}

func TestMQTTReadsTopicsAndPayloads(t *testing.T) {
	eachVersion(t, func(g *gateway, version string) {
		broker := testkit.StartMosquitto(g)
		g.run(mqttSettings, broker.Port, version, "'{site}/{type}/{device}/log/{level}', 'raw/#', 'raw/+'")
		equal(g, "detail", g.status().Detail, "MQTT "+version)
		longest := strings.Repeat("x", parse.MaxRecordBytes)
		broker.Publish("north/pump/pump-7/log/warn", `{"msg":"beacon lost"}`)
		broker.Publish("north/pump/pump-7/log/info", `{"device":"own","level":"error"}`)
		broker.Publish("raw/a", "\x01\x02\xff")
		broker.Publish("raw/huge", strings.Repeat("x", 3<<20))
		broker.Publish("raw/b", "from C, with its NUL\x00", "-q", "0")
		broker.Publish("raw/c", longest)
		g.holds(`{"msg":"beacon lost"}`, `{"device":"own","level":"error"}`, "AQL/", "from C, with its NUL", longest)
		got := g.records(5)
		equal(g, "parts", fmt.Sprint(got[0].Device, " ", got[0].Type, " ", got[0].Level), "pump-7 pump warn")
		equal(g, "fields", got[0].Fields, `{"topic":"north/pump/pump-7/log/warn","site":"north"}`)
		equal(g, "own device", got[1].Device, "own")
		equal(g, "own level", got[1].Level, record.Error)
		equal(g, "binary", got[2].Device+got[2].Fields, `raw/a{"topic":"raw/a","encoding":"base64"}`)
		equal(g, "refused", g.status().Refused, 1)
	})
}

func TestMQTTTakesWhatWasQueuedAndRetainedOnce(t *testing.T) {
	testkit.Slow(t)
	eachVersion(t, func(g *gateway, version string) {
		broker := testkit.StartMosquitto(g)
		broker.Publish("a/1", "retained before", "-r")
		broker.Publish("b/1", "retained elsewhere", "-r")
		g.run(mqttSettings, broker.Port, version, "'a/#'")
		broker.Publish("a/2", "retained meanwhile", "-r")
		want := []string{"retained before", "retained meanwhile"}
		g.holds(want...)

		g.stop()
		queued := numbered("queued", 300)
		broker.PublishLines("a/3", lines(queued))
		g.run(mqttSettings, broker.Port, version, "'a/#'")
		broker.Publish("a/4", "error: the last")
		want = slices.Concat(want, queued, []string{"error: the last"})
		g.holds(want...)

		g.run(mqttSettings, broker.Port, version, "'b/#'")
		broker.Publish("a/5", "no longer wanted")
		broker.Publish("b/2", "the very last")
		g.holds(append(want, "retained elsewhere", "the very last")...)
	})
}

// With no sync there must be no acknowledgement, so the broker sends all again; and none may double.
func TestMQTTAcknowledgesOnlyAfterTheSync(t *testing.T) {
	eachVersion(t, func(g *gateway, version string) {
		broker := testkit.StartMosquitto(g)
		g.run(mqttSettings, broker.Port, version, "'a'")
		g.failSyncs.Store(true)
		sent := slices.Repeat([]string{`{"level":"error","msg":"the same each time"}`}, 10)
		broker.PublishLines("a", lines(sent))
		g.holds(sent...)
		g.untilProblem("worn out")
		equal(g, "state", g.status().State, api.SourceWaiting)
		g.stop()

		g.failSyncs.Store(false)
		g.run(mqttSettings, broker.Port, version, "'a'")
		broker.Publish("a", sent[0])
		g.holds(append(sent, sent[0])...)
		equal(g, "redelivered", g.status().Duplicates, 10)

		g.stop()
		g.run(mqttSettings, broker.Port, version, "'a'")
		broker.Publish("a", "the last")
		g.holds(append(sent, sent[0], "the last")...)
		equal(g, "redelivered after a sync", g.status().Duplicates, 0)
	})
}

func TestMQTTOutlastsTheBrokerAndAFullDisk(t *testing.T) {
	eachVersion(t, func(g *gateway, version string) {
		broker := testkit.StartMosquitto(g)
		g.run(mqttSettings, broker.Port, version, "'a'")
		before, during := numbered("before", 15), numbered("during", 500)
		broker.PublishLines("a", lines(before))
		g.holds(before...)
		broker.Stop()
		g.untilProblem("connection refused")
		g.full.Store(true)
		broker.Start()
		broker.PublishLines("a", lines(during))
		g.untilProblem("holding records back")
		g.full.Store(false)
		g.holds(slices.Concat(before, during)...)
		g.until("no problems", func(s api.Source) bool { return s.State == api.SourceRunning && s.Problems == nil })
	})
}

// Five seconds for each message would take this test far past its limit.
func TestMQTTLearnsASmallWindow(t *testing.T) {
	t.Parallel()
	g, broker := newGateway(t), testkit.StartMosquitto(t, "max_inflight_messages 1")
	g.run(mqttSettings, broker.Port, "3.1.1", "'a'")
	sent := numbered("one at a time", 100)
	broker.PublishLines("a", lines(sent))
	g.holds(sent...)
	if pages := len(g.db.Positions("mqtt/")); pages > 5 {
		t.Errorf("%d positions are left for one message in flight", pages)
	}
}

func TestMQTTLogsInOverTLS(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	files, port := g.certify("broker"), testkit.FreePort(t)
	g.write("users", "")
	testkit.Run(t, "", "mosquitto_passwd", "-b", g.path("users"), "edge", "two words")
	broker := testkit.StartMosquitto(t, "password_file "+g.path("users"), "listener "+port+" 127.0.0.1",
		"certfile "+files.CertFile, "keyfile "+files.KeyFile, "cafile "+files.CAFile, "require_certificate true")
	const settings = "[[sources.mqtt]]\nurl = 'tls://edge@127.0.0.1:%s'\ntopics = ['a']\npassword_file = 'password'\n" +
		"cert_file = 'broker.pem'\nkey_file = 'broker.key'\nca_file = '%s.pem'"

	g.certify("stranger")
	g.write("password", "a wrong secret\n")
	g.apply(settings, port, "stranger")
	g.untilProblem("unknown authority")
	g.apply(settings, port, "broker")
	g.untilProblem("refused the login")
	if shown := fmt.Sprint(g.status()); strings.Contains(shown, "secret") {
		t.Errorf("the status shows the password: %s", shown)
	}
	g.write("password", "\ufefftwo words\r\n")
	g.until("running", func(s api.Source) bool { return s.State == api.SourceRunning })
	broker.Publish("a", "in private")
	g.holds("in private")
}

func TestMQTTFallsBackForAnOldBroker(t *testing.T) {
	t.Parallel()
	g, broker := newGateway(t), testkit.StartMosquitto(t)
	front, err := net.Listen("tcp", "127.0.0.1:0")
	g.must(err)
	defer func() { _ = front.Close() }()
	go func() {
		for client, err := front.Accept(); err == nil; client, err = front.Accept() {
			start := make([]byte, 9) // of CONNECT, up to the version
			if _, _ = io.ReadFull(client, start); start[8] != 4 {
				_, _ = client.Write([]byte{0x20, 2, 0, 1})
			} else if back, err := net.Dial("tcp", "127.0.0.1:"+broker.Port); err == nil {
				_, _ = back.Write(start)
				go func() { _, _ = io.Copy(client, back) }()
				_, _ = io.Copy(back, client)
				_ = back.Close()
			}
			_ = client.Close()
		}
	}()
	g.run("[[sources.mqtt]]\nurl = %q\ntopics = ['a']", front.Addr())
	equal(t, "detail", g.status().Detail, "MQTT 3.1.1")
	broker.Publish("a", "hello")
	g.holds("hello")
}
