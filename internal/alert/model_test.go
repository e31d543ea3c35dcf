package alert_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/alert"
	"edgelog/internal/testkit"
	"edgelog/store"
)

const (
	modelFor     = 5 * time.Minute
	modelSilence = 20 * time.Minute
	modelMaxAge  = 6 * time.Hour
)

// A model is what the manual says of three rules. It knows the right time, never restarts, and forgets nothing.
type model struct {
	now, running time.Duration
	devices      map[string]*modelDevice
	events       []string
}

type modelDevice struct {
	warm, quiet modelAlert

	newest    time.Duration // of its readings
	isWarm    bool
	warmSince time.Duration
	firesAt   time.Duration // in running time

	isWatched bool
	heard     time.Duration // in running time
}

type modelAlert struct {
	isFiring, isHeld bool // it is held while it flaps, and its state does not hold
	firings          int
	calmSince        time.Duration // in running time
	ended            time.Duration
}

func (m *model) begin(a *modelAlert, name string) {
	if a.isHeld = false; a.isFiring {
		return
	}
	a.isFiring, a.firings = true, a.firings+1
	m.events = append(m.events, name+" firing"+map[bool]string{true: " flapping"}[a.firings >= 5])
}

func (m *model) end(a *modelAlert, name string) {
	switch {
	case a.isHeld:
		return
	case a.isFiring && a.firings >= 5:
		a.isHeld = true
	case a.isFiring:
		a.isFiring, m.events = false, append(m.events, name+" resolved")
	}
	a.calmSince = m.running
}

func (m *model) settle(a *modelAlert, name string, calm time.Duration) {
	if m.running-a.calmSince < calm || a.isFiring && !a.isHeld {
		return
	}
	if a.isHeld {
		m.events = append(m.events, name+" resolved")
	}
	*a = modelAlert{}
}

// take is given a record. Its temp is nil if it has none.
func (m *model) take(name string, age time.Duration, temp *int, isFatal bool) {
	d, at, isHistory := m.devices[name], m.now-age, age > modelMaxAge
	if isFatal && !isHistory {
		m.events = append(m.events, "crash "+name+" firing")
	}
	if d.isWatched = d.isWatched || !isHistory; d.isWatched {
		if d.heard = m.running; d.quiet.isFiring {
			m.end(&d.quiet, "quiet "+name)
		}
	}
	if temp == nil || at < d.newest || isHistory && *temp > 0 {
		return
	}
	d.newest = at
	switch {
	case *temp > 0:
		if !d.isWarm && !d.warm.isFiring && at-d.warm.ended > 10*time.Minute {
			d.warm.firings = 0
		}
		if !d.isWarm {
			d.isWarm, d.warmSince, d.firesAt = true, at, m.running+modelFor
		}
		if d.firesAt = min(d.firesAt, m.running+modelFor-(at-d.warmSince)); d.firesAt <= m.running || d.warm.isFiring {
			m.begin(&d.warm, "warm "+name)
		}
	case d.isWarm:
		if at-d.warmSince > modelFor {
			m.begin(&d.warm, "warm "+name)
		}
		d.isWarm, d.warm.ended = false, at
		m.end(&d.warm, "warm "+name)
	}
}

func (m *model) tick() {
	for name, d := range m.devices {
		if d.isWarm && d.firesAt <= m.running {
			m.begin(&d.warm, "warm "+name)
		} else if !d.isWarm {
			m.settle(&d.warm, "warm "+name, 10*time.Minute)
		}
		m.settle(&d.quiet, "quiet "+name, 2*modelSilence)
		if d.isWatched && m.running-d.heard >= modelSilence {
			m.begin(&d.quiet, "quiet "+name)
		}
	}
}

// byAlert keeps the order of each alert's events, and drops that between alerts.
func byAlert(events []string) []string {
	slices.SortStableFunc(events, func(a, b string) int { return slices.Compare(strings.Fields(a)[:2], strings.Fields(b)[:2]) })
	return events
}

func TestTheRulesAgreeWithAPlainModel(t *testing.T) {
	testkit.Slow(t)
	seeds := uint64(4)
	if testkit.IsLong() {
		seeds = 150
	}
	kinds := map[string]int{}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runModel(t, seed, kinds) })
	}
	for _, kind := range []string{"crash firing", "warm firing", "warm resolved", "warm firing flapping", "quiet firing", "quiet resolved"} {
		if kinds[kind] == 0 {
			t.Errorf("no run had a %q, so that is not tested: %v", kind, kinds)
		}
	}
}

func runModel(t *testing.T, seed uint64, kinds map[string]int) {
	random, noLimit := rand.New(rand.NewPCG(seed, 18)), new(10_000)
	g := newGateway(t, map[string]alert.Spec{
		"crash": {Match: "level >= 'fatal'", Limit: noLimit},
		"warm":  {When: "temp > 0", For: "5m", Limit: noLimit},
		"quiet": {Silent: "20m", Limit: noLimit},
	})
	names := []string{"a", "b", "c", "no-clock"}
	m := &model{devices: map[string]*modelDevice{}}
	for _, name := range names {
		m.devices[name] = &modelDevice{newest: -1000 * time.Hour}
	}
	seconds := func(most time.Duration) time.Duration {
		return time.Duration(1+random.Int64N(int64(most/time.Second))) * time.Second
	}
	var lines []string
	add := func(name string, age time.Duration, hasTemp bool) {
		temp, isFatal, members := new(random.IntN(7)-2), random.IntN(12) == 0, `"msg":"m"`
		if hasTemp {
			members += fmt.Sprintf(`,"temp":%d`, *temp)
		} else {
			temp = nil
		}
		if isFatal {
			members += `,"level":"fatal"`
		}
		if name == "no-clock" {
			age, lines = 0, append(lines, `{"device":"no-clock",`+members+`}`)
		} else {
			lines = append(lines, g.line(name, age, members))
		}
		m.take(name, age, temp, isFatal)
	}
	allReport := func() {
		for _, name := range names {
			add(name, 0, true)
		}
	}

	var beforeJump []string // news goes by time, so what came before the clock went back must be read first
	allReport()
	for step := range 150 {
		if len(lines) > 0 {
			g.send(lines...)
		}
		lines = nil
		m.tick()
		pause := seconds([]time.Duration{time.Minute, time.Minute, 4 * time.Minute, 15 * time.Minute}[random.IntN(4)])
		g.wait(pause)
		m.now, m.running = m.now+pause, m.running+pause
		m.tick()
		got, want := byAlert(append(beforeJump, briefs(g.news())...)), byAlert(m.events)
		if !slices.Equal(got, want) {
			t.Fatalf("step %d, at %v:\n got %q\nwant %q", step, m.now, got, want)
		}
		for _, e := range got {
			kinds[strings.Join(slices.Delete(strings.Fields(e), 1, 2), " ")]++
		}
		m.events, beforeJump = nil, nil

		// While the gateway's clock is wrong nothing can tell a late record, so those come only while it is right.
		name, isClockRight := names[random.IntN(len(names))], g.wrongBy.Load() == 0
		switch action := random.IntN(30); {
		case action == 0:
			downtime := seconds(3 * time.Hour)
			g.restart(downtime)
			m.now += downtime
		case action == 1:
			testkit.Must(g.db.Compact(t.Context(), store.CompactOptions{}))
		case action == 2 && isClockRight:
			allReport()
			g.send(lines...)
			lines, beforeJump = nil, briefs(g.news())
			g.wrongBy.Store(int64([]time.Duration{time.Hour, -time.Hour, 400 * 24 * time.Hour, -30 * 24 * time.Hour}[random.IntN(4)]))
			g.catchUp()
		case action <= 5 && !isClockRight:
			g.wrongBy.Store(0)
			g.catchUp()
			allReport()
		case action <= 8 && isClockRight: // an upload of what the device has kept
			for age := seconds(time.Hour); age > 0; age -= seconds(8 * time.Minute) {
				add(name, age, true)
			}
		case action <= 12 && isClockRight:
			add(name, seconds([]time.Duration{10 * time.Minute, 100 * time.Hour}[random.IntN(2)]), true)
		default:
			add(name, 0, random.IntN(5) > 0)
		}
	}
}
