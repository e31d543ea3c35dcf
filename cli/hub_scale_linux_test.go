package cli_test

import (
	"crypto/x509"
	"fmt"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/hub/link"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/linktest"
	"edgelog/store"
)

// A real hub with TLS has 1,000 gateways that run in this process, each 200 ms away. 300 have a store of 4,000 records.
// It checks the memory, and only reports the times, which depend on the machine.
func TestHubWithAThousandGateways(t *testing.T) {
	testkit.Long(t)
	const gateways, busy, batches = 1000, 300, 100
	dir := t.TempDir()
	save := func(name string, text []byte) string {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
		return filepath.Join(dir, name)
	}
	certificate, key := testkit.SelfSigned(t, &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}})
	authority := save("cert", certificate)
	h := startHub(t, "", "--tls-cert", authority, "--tls-key", save("key", key))
	c := testkit.Must(client.Remote("https://"+h.address, hubToken))
	c.Trust(testkit.Must(config.TLS{CAFile: authority}.Authorities()))
	proxy := linktest.Start(t, h.address, 200*time.Millisecond)

	for i := range gateways {
		name, data, handler := fmt.Sprint("idle-", i), t.TempDir(), http.NotFoundHandler()
		if i < busy {
			name = fmt.Sprint("busy-", i)
			db := testkit.Must(store.Open(data, store.Options{ShortLived: true}))
			t.Cleanup(func() { _ = db.Close() })
			var lines strings.Builder
			for batch := range batches {
				lines.WriteString(churnRecords(i, batch))
			}
			testkit.Must(db.Append(t.Context(), strings.NewReader(lines.String()), store.AppendOptions{}))
			handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = store.FleetOf(db).Answer(r.Context(), r.Body, w) })
		}
		var made api.Invitation
		testkit.Check(t, c.Call(t.Context(), http.MethodPost, "hub/invite", url.Values{"name": {name}}, &made))
		l := link.New(link.Options{Data: data, Handler: handler, Report: func() api.Report { return api.Report{} }, Log: slog.New(slog.DiscardHandler)})
		t.Cleanup(l.Close)
		l.Apply(config.HubSettings{URL: "https://" + proxy.Address, InviteFile: save(name, []byte(made.Invitation)), CAFile: authority, Rights: access.Read})
	}
	awaitAll := func() {
		h.eventually("every gateway", func() bool {
			time.Sleep(200 * time.Millisecond)
			var status api.Status
			return c.Call(t.Context(), http.MethodGet, "status", nil, &status) == nil && status.Gateways[api.GatewayConnected] == gateways
		})
	}
	checkMemory := func(when string) {
		status := testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", h.hub.Process.Pid)))
		peak := testkit.Must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))) >> 10
		if t.Logf("%s: the hub's peak is %d MiB", when, peak); peak > 256 {
			t.Error("that is too much")
		}
	}
	awaitAll()
	checkMemory("idle")

	for _, args := range [][]string{{"query", "--level", "error"}, {"sql", "SELECT gateway, avg(temp) FROM logs GROUP BY 1"}, {"devices"}, {"gateways"}} {
		if args[0] != "gateways" {
			args = append(args, "--gateway", "busy-*")
		}
		for range 3 {
			began, before := time.Now(), proxy.Up.Load()+proxy.Down.Load()
			out := h.run(append(args, "--server", "https://"+h.address, "--ca-file", authority)...)
			t.Logf("%q: %d lines in %v, and %d kB on the links", args, strings.Count(out, "\n"), time.Since(began).Round(time.Millisecond), (proxy.Up.Load()+proxy.Down.Load()-before)/1000)
		}
	}
	checkMemory("after the queries")

	h.hub.stop()
	began := time.Now()
	h.startHub()
	awaitAll()
	t.Logf("all are back %v after a restart", time.Since(began).Round(time.Second))
	checkMemory("after the restart")
}
