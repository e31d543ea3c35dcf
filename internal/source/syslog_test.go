package source_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/internal/testkit"
	"edgelog/store"
)

const syslogSettings = "[[sources.syslog]]\nlisten = '127.0.0.1:0'\n"

func (g *gateway) address() string { return addressOf(g.status()) }

func addressOf(s api.Source) string {
	_, address, _ := strings.Cut(s.Detail, "://")
	return address
}

func (g *gateway) dial(network string) net.Conn {
	g.Helper()
	conn, err := net.Dial(network, g.address())
	g.must(err)
	g.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (g *gateway) send(w io.Writer, text string) {
	g.Helper()
	_, err := io.WriteString(w, text)
	g.must(err)
}

func counted(message string) string { return fmt.Sprint(len(message), " ", message) }

func TestSyslogTakesNoWordForAHost(t *testing.T) {
	t.Parallel()
	newYear := time.Date(2027, 1, 1, 0, 0, 5, 0, time.UTC)
	for _, network := range []string{"udp", "tcp"} {
		g := newGatewayWith(t, store.Options{Now: func() time.Time { return newYear }})
		g.run(syslogSettings + "timezone = 'UTC'")
		conn := g.dial(network)
		g.send(conn, "<30>Mar  3 10:00:00 ntpd[7]: step\n")
		g.send(conn, "<13>Dec 31 23:59:58 meter-2 app: late\n")
		g.send(conn, "<14>pump stalled\n")
		var got []string
		for _, r := range g.records(3) {
			got = append(got, strings.Join([]string{r.Time().Format(time.DateTime), r.Device, r.Level.String(), r.Module, r.Msg}, "|"))
		}
		equal(t, network, lines(got), `2026-03-03 10:00:00|127.0.0.1|info|ntpd|step
2026-12-31 23:59:58|meter-2|info|app|late
2027-01-01 00:00:05|127.0.0.1|info||pump stalled
`)
	}
}

func TestSyslogKeepsTheLinesOfOneMessage(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.run(syslogSettings)
	const message = "<11>panic\r\nat one\r\n<14>at two\r\nat three"
	g.send(g.dial("udp"), message+"\r\n")
	g.send(g.dial("tcp"), counted(message+"\r\n"))
	g.holds(message, message)
}

func TestSyslogOverTCPTakesOddAndLongFrames(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g := newGateway(t)
	g.run(syslogSettings)
	long, longest := "<14>"+strings.Repeat("a", 10_000), "<14>"+strings.Repeat("b", parse.MaxRecordBytes-4)
	conn := g.dial("tcp")
	g.send(conn, "<14>crlf\r\n\n<14>python\x00404 not found\n"+long+"\n"+longest+longest+"\n<14>after a line\n"+
		counted(longest)+counted(longest+longest)+counted("<14>after a frame")+"\n<14>cut off")
	g.must(conn.Close())
	g.send(g.dial("tcp"), "<14>no end, and still connected")
	g.holds("<14>crlf", "<14>python", "404 not found", long, "<14>after a line", longest, "<14>after a frame", "<14>cut off",
		"<14>no end, and still connected")
	equal(t, "refused", g.status().Refused, 2)
}

func TestSyslogBoundsItsConnections(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.run(syslogSettings + "max_connections = 2")
	stalled, working := g.dial("tcp"), g.dial("tcp")
	g.send(stalled, "900000 <14>"+strings.Repeat("x", 100_000))
	_, err := g.dial("tcp").Read(make([]byte, 1))
	equal(t, "the third", err, io.EOF)
	g.send(working, "<14>served\n")
	g.holds("<14>served")
	if s := g.status(); s.Open != 2 || !strings.Contains(s.Warning, "max_connections") {
		t.Errorf("%+v", s)
	}
}

func TestSyslogSaysThatItsPortIsTaken(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	other, err := net.Listen("tcp", "127.0.0.1:0")
	g.must(err)
	g.apply("[[sources.syslog]]\nlisten = 'tcp://%s'", other.Addr())
	g.untilProblem("address already in use: stop the program that has it")
	equal(t, "state", g.status().State, api.SourceRetrying)
	g.must(other.Close())
	g.until("running", func(s api.Source) bool { return s.State == api.SourceRunning && s.Problems == nil })
}

func TestSyslogOverTLSChecksItsClients(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	const settings = "[[sources.syslog]]\nlisten = 'tls://127.0.0.1:0'\ncert_file = 'own.pem'\nkey_file = 'own.key'\nca_file = 'own.pem'"
	first, err := g.certify("own").ForClient()
	g.must(err)
	g.run(settings)
	early, err := tls.Dial("tcp", g.address(), first)
	g.must(err)
	g.send(early, counted("<14>before"))
	g.holds("<14>before")
	if anonymous, err := tls.Dial("tcp", g.address(), &tls.Config{RootCAs: first.RootCAs}); err == nil {
		_, _ = io.WriteString(anonymous, "<14>from a stranger\n")
	}
	g.until("a warning", func(s api.Source) bool { return strings.Contains(s.Warning, "no TLS with 127.0.0.1") })

	renewed, err := g.certify("own").ForClient()
	g.must(err)
	g.run(settings)
	late, err := tls.Dial("tcp", g.address(), renewed)
	g.must(err)
	g.send(late, "<14>renewed\n")
	g.send(early, counted("<14>after"))
	g.holds("<14>before", "<14>renewed", "<14>after")
}

func TestSyslogLosesNothingToAReloadAFullDiskOrAStop(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.run(syslogSettings)
	conn, sent := g.dial("tcp"), numbered("<14>", 30_000)
	g.send(conn, lines(sent[:10_000]))
	g.records(1)
	g.run(syslogSettings + "stream = 'other'\n[[sources.syslog]]\nlisten = 'udp://127.0.0.1:0'")
	g.full.Store(true)
	done := make(chan error)
	go func() { _, err := io.WriteString(conn, lines(sent[10_000:])); done <- err }()
	g.untilProblem("holding records back")
	g.full.Store(false)
	g.must(<-done)
	g.records(29_000)
	g.stop()
	g.holds(sent...)
	equal(t, "stream", g.records(0)[len(sent)-1].Stream, "other")
}

func TestSyslogFromLoggerBusyBoxAndRsyslog(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.write("log", "not a socket")
	g.apply("[[sources.syslog]]\nlisten = 'unix://log'")
	g.untilProblem("is not a socket")
	g.must(os.Remove(g.path("log")))
	g.run(syslogSettings + "[[sources.syslog]]\nlisten = 'unix://log'")
	host, port, _ := net.SplitHostPort(g.address())

	want := []string{"error|pump|unix"}
	testkit.Run(t, "", "logger", "-u", g.path("log"), "-p", "local0.err", "-t", "pump", "unix")
	for _, options := range []string{"--udp --rfc5424", "--udp --rfc3164", "--tcp --rfc5424", "--tcp --rfc3164 --octet-count"} {
		testkit.Run(t, "", "logger", append(strings.Fields(options), "-n", host, "-P", port, "-p", "warning", "-t", "pump", "--", options)...)
		want = append(want, "warn|pump|"+options)
	}

	// BusyBox's syslogd only reads /dev/log, so its logger and syslogd get a /dev of their own.
	if os.Getuid() == 0 {
		testkit.Start(t, "unshare", "--mount", testkit.Program(t, "busybox"), "sh", "-ec", `
			mount -t tmpfs none /dev; mount -t tmpfs none /var/run; : >/dev/null
			(until [ -S /dev/log ]; do kill -0 $$; sleep 0.05; done; busybox logger -t valve -p err stuck) &
			exec busybox syslogd -n -R `+g.address())
		want = append(want, "error|valve|stuck")
	} else {
		t.Log("BusyBox needs root, and is left out")
	}

	g.write("rsyslog.conf", fmt.Sprintf(`module(load="imuxsock" SysSock.Use="off")
		input(type="imuxsock" Socket=%q)
		if $programname == "relay" then {
			action(type="omfwd" target=%[2]q port=%[3]q protocol="udp")
			action(type="omfwd" target=%[2]q port=%[3]q protocol="tcp")
			action(type="omfwd" target=%[2]q port=%[3]q protocol="tcp" TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format")
		}`, g.path("relay"), host, port))
	testkit.Start(t, "rsyslogd", "-n", "-f", g.path("rsyslog.conf"), "-i", g.path("rsyslog.pid"))
	testkit.Eventually(t, "rsyslog", func() bool { _, err := os.Stat(g.path("relay")); return err == nil })
	testkit.Run(t, "", "logger", "-u", g.path("relay"), "-p", "info", "-t", "relay", "passed on")
	want = append(want, slices.Repeat([]string{"info|relay|passed on"}, 3)...)

	slices.Sort(want)
	var got []string
	defer func() { t.Log(got) }()
	testkit.Eventually(t, fmt.Sprint(want), func() bool {
		got = nil
		for _, r := range g.records(0) {
			if slices.Contains([]string{"pump", "valve", "relay"}, r.Module) { // not what the daemons say of themselves
				got = append(got, r.Level.String()+"|"+r.Module+"|"+strings.TrimSpace(r.Msg))
			}
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}
