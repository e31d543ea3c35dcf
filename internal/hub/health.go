package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/storage/scan"
	"edgelog/internal/vfs"
)

const (
	// Each gateway is asked for a report about this often, which costs its link some 50 kB a day.
	reportInterval = 30 * time.Minute
	// A listing asks again for reports that are older than this.
	freshReport = 5 * time.Second
	reportWait  = 30 * time.Second
	// refusalLife outlasts the longest pause of a gateway that keeps being refused.
	refusalLife = time.Hour

	maxReportBytes = 64 << 10
)

// A gateway is what the hub knows of one beyond the registry.
type gateway struct {
	seen
	session     *session  // nil while it is away
	due         time.Time // its next report
	lacksReport bool      // the last that it was asked for did not come

	refusal string // why a machine of its name was last turned away
	refused time.Time
}

// seen is the part of a gateway's state that is saved across restarts of the hub. It may be out of date.
type seen struct {
	machine
	Since    time.Time  `json:"since"` // when it came or went
	Version  string     `json:"version"`
	Report   api.Report `json:"report"`
	Reported time.Time  `json:"reported"`
}

// gateway gives the state of a gateway, and creates it if need be. The caller holds the mutex. Entries are never
// removed, so the name must be one from the registry.
func (h *Hub) gateway(name string) *gateway {
	if h.gateways[name] == nil {
		h.gateways[name] = new(gateway)
	}
	return h.gateways[name]
}

func (h *Hub) noteRefusal(name, why string) {
	h.mutex.Lock()
	g := h.gateway(name)
	isNews := time.Since(g.refused) > time.Minute && g.refusal != why
	g.refusal, g.refused = why, time.Now()
	h.mutex.Unlock()
	if isNews {
		h.log.Warn("refused a connection", "gateway", name, "reason", why)
	}
}

// keepUp asks for the reports that are due, and writes down what has changed.
func (h *Hub) keepUp() {
	tick := time.NewTicker(time.Minute)
	defer tick.Stop()
	for {
		select {
		case <-h.ctx.Done():
			return
		case <-tick.C:
			h.refresh(h.ctx, func(_ string, g *gateway) bool { return time.Now().After(g.due) })
			h.saveSeen()
		}
	}
}

// refresh waits for new reports from some of the connected gateways.
func (h *Hub) refresh(ctx context.Context, isWanted func(name string, g *gateway) bool) {
	var asking sync.WaitGroup
	defer asking.Wait()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for name, g := range h.gateways {
		if s := g.session; s != nil && isWanted(name, g) {
			asking.Go(func() { h.askReport(ctx, s) })
		}
	}
}

// askReport fetches a gateway's report of its health. After a failure the previous report stays.
func (h *Hub) askReport(ctx context.Context, s *session) {
	text, err := h.fetch(ctx, s.name, Question{http.MethodGet, tunnel.ReportPath, reportWait, maxReportBytes})
	h.mutex.Lock()
	defer h.mutex.Unlock()
	g := h.gateway(s.name)
	g.due = time.Now().Add(reportInterval - rand.N(reportInterval/4))
	var report api.Report
	g.lacksReport = err != nil || json.Unmarshal(text, &report) != nil
	if !g.lacksReport {
		g.Report, g.Reported = report.Bounded(), time.Now().UTC()
	}
}

// Streams implements store.Gateways.
func (h *Hub) Streams() (names []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, g := range h.gateways {
		names = append(names, g.Report.Streams...)
	}
	return names
}

// Refresh gets new reports from the gateways that some names pick, and waits a few seconds at most.
func (h *Hub) Refresh(ctx context.Context, names []string) {
	ctx, cancel := context.WithTimeout(ctx, pingWait)
	defer cancel()
	h.refresh(ctx, func(name string, g *gateway) bool {
		return scan.MatchesAny(names, name) && time.Since(g.Reported) > freshReport
	})
}

// List describes, in order, every gateway that was ever invited. It asks none.
func (h *Hub) List() (list []api.Gateway) {
	for _, name := range h.registry.names() {
		list = append(list, h.describe(h.registry.find(name)))
	}
	return list
}

func (h *Hub) describe(e entry) api.Gateway {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	g := h.gateway(e.Name)
	row := api.Gateway{Name: e.Name, State: api.GatewayAway, Since: cmp.Or(g.Since, e.Changed), Address: g.Address, Host: g.Host, Version: g.Version,
		Reported: g.Reported.Truncate(time.Second), Report: g.Report}
	switch quietAfter := h.settings.Load().QuietAfter; {
	case e.Revoked:
		return api.Gateway{Name: e.Name, State: api.GatewayRevoked, Since: e.Changed}
	case e.Key == nil:
		return api.Gateway{Name: e.Name, State: api.GatewayInvited, Since: e.Changed}
	case g.session != nil:
		row.State = api.GatewayConnected
		if g.lacksReport {
			row.Problems = append([]string{"it gave no report when last asked, so its figures are older"}, row.Problems...)
		}
	case time.Since(row.Since) > quietAfter && (time.Since(h.started) > quietAfter || h.wasQuiet(g)):
		row.State = api.GatewayQuiet
	}
	if h.isRefused(g) {
		row.Problems = append([]string{g.refusal}, row.Problems...)
	}
	return row
}

// wasQuiet holds for a gateway that had gone quiet before the hub last stopped. The others could not connect
// while it was down, so their QuietAfter counts from its start.
func (h *Hub) wasQuiet(g *gateway) bool {
	return h.stopped.Sub(g.Since) > h.settings.Load().QuietAfter && !g.Since.IsZero()
}

func (h *Hub) isRefused(g *gateway) bool {
	return g.refusal != "" && time.Since(g.refused) < refusalLife
}

// Problems are the hub's own: the gateways that have gone quiet, and those whose machines it turns away.
// The text of a problem does not change while the problem lasts.
func (h *Hub) Problems() (problems []string) {
	for _, row := range h.List() {
		if row.State == api.GatewayQuiet {
			problems = append(problems, fmt.Sprintf("gateway %s has gone quiet: it was last connected at %s", row.Name, row.Since.Format(time.RFC3339)))
		}
		h.mutex.Lock()
		if g := h.gateway(row.Name); h.isRefused(g) && row.State != api.GatewayRevoked {
			problems = append(problems, "gateway "+row.Name+": "+g.refusal)
		}
		h.mutex.Unlock()
	}
	return problems
}

type seenFile struct {
	Written  time.Time       `json:"written"`
	Gateways map[string]seen `json:"gateways"`
}

func (h *Hub) loadSeen() {
	var file seenFile
	if text, err := os.ReadFile(h.seenFile); err != nil || json.Unmarshal(text, &file) != nil {
		return // the gateways will tell it all again
	}
	h.stopped = file.Written
	for name, last := range file.Gateways {
		h.gateways[name] = &gateway{seen: last}
	}
}

// saveSeen writes a gateway that is connected as if it went away now, since the hub may be about to be killed.
func (h *Hub) saveSeen() {
	h.mutex.Lock()
	file, isUnsaved := seenFile{now(), map[string]seen{}}, h.isUnsaved
	for name, g := range h.gateways {
		last := g.seen
		if g.session != nil {
			last.Since = file.Written
		}
		file.Gateways[name] = last
	}
	h.isUnsaved = false
	h.mutex.Unlock()
	if !isUnsaved && h.ctx.Err() == nil || len(file.Gateways) == 0 {
		return
	}
	text, err := json.Marshal(file)
	if err = cmp.Or(err, vfs.FS{}.WriteFile(h.seenFile, text)); err != nil {
		h.log.Warn("cannot write down when the gateways were last seen", "error", err)
		h.mutex.Lock()
		h.isUnsaved = true
		h.mutex.Unlock()
	}
}
