package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/linktest"
)

const (
	hubToken = "the-hub's-token"
	hubLife  = 10 * time.Minute // the long modes take some minutes
)

// A hubSite is a running hub, and the place from which its user asks.
type hubSite struct {
	*site
	hub     *process
	address string // with no scheme
	bucket  string // empty for none
	args    []string
}

func startHub(t *testing.T, bucket string, args ...string) *hubSite {
	h := &hubSite{site: newSite(t), bucket: bucket, address: "127.0.0.1:" + testkit.FreePort(t), args: args}
	h.longest = hubLife
	h.env = []string{"EDGELOG_TOKEN=" + hubToken, "TZ=UTC"}
	if bucket != "" {
		h.args = append(h.args, "--cold", bucket)
	}
	h.startHub()
	return h
}

func (h *hubSite) startHub() {
	h.hub = h.command(append([]string{"hub", "--listen", h.address}, h.args...)...).start()
	h.hub.says("msg=serving")
}

// ask starts a command against the hub.
func (h *hubSite) ask(args ...string) *process {
	return h.command(append(args, "--server", "http://"+h.address)...).start()
}

func (h *hubSite) get(target string) (status int, body string) {
	request, _ := http.NewRequestWithContext(h.Context(), http.MethodGet, "http://"+h.address+target, nil)
	request.Header.Set("Authorization", "Bearer "+hubToken)
	response := testkit.Must(http.DefaultClient.Do(request))
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(testkit.Must(io.ReadAll(response.Body)))
}

func (h *hubSite) getJSON(target string, reply any) {
	h.Helper()
	if status, body := h.get(target); status != http.StatusOK || json.Unmarshal([]byte(body), reply) != nil {
		h.Fatalf("%s: %d %.500s", target, status, body)
	}
}

// awaitGateways waits until so many are connected.
func (h *hubSite) awaitGateways(count int) {
	h.Helper()
	h.eventually(fmt.Sprint(count, " connected gateways"), func() bool {
		var status api.Status
		h.getJSON("/api/v1/status", &status)
		return status.Gateways[api.GatewayConnected] == count
	})
}

// A gatewaySite is a gateway that reaches its hub through a proxy.
type gatewaySite struct {
	*site
	name    string
	config  string // the path of its file
	link    *linktest.Proxy
	service *process
	url     atomic.Value
}

// invite readies a gateway. More lines go under [hub].
func (h *hubSite) invite(name string, roundTrip time.Duration, more string) *gatewaySite {
	g := &gatewaySite{site: newSite(h.T), name: name, link: linktest.Start(h, h.address, roundTrip)}
	g.longest = hubLife
	g.config = filepath.Join(h.TempDir(), "edgelog.toml")
	g.env = []string{"EDGELOG_CONFIG=" + g.config, "TZ=UTC"}
	g.save("invite", h.run("hub", "invite", name))
	g.configure(h.bucket, more)
	return g
}

func (g *gatewaySite) save(name, text string) {
	g.must(os.WriteFile(filepath.Join(filepath.Dir(g.config), name), []byte(text), 0o600))
}

func (g *gatewaySite) configure(bucket, more string) {
	text := fmt.Sprintf("[hub]\nurl = 'http://%s'\ninvite_file = 'invite'\n%s\n", g.link.Address, more)
	if bucket != "" {
		text += fmt.Sprintf("[cold.default]\nurl = '%s'\n", bucket)
	}
	g.save("edgelog.toml", text)
}

func (g *gatewaySite) start() *gatewaySite {
	g.Helper()
	g.service = g.command("serve", "--listen", "127.0.0.1:0").start()
	g.url.Store(strings.TrimPrefix(g.service.says(`serving url=http://127.0.0.1:\d+`), "serving url="))
	return g
}

func (s *site) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// fails waits for an exit code, and for standard error to have some parts. It returns standard output.
func (p *process) fails(code int, parts ...string) string {
	p.site.Helper()
	out := p.exits(code)
	p.site.has(p.err.String(), parts...)
	return out
}
