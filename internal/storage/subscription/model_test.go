package subscription_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/subscription"
	"edgelog/internal/testkit"
)

// A model runs two named subscriptions while the gateway does everything else in a random order.
// The copier commits its position with a copy of each record, so it must copy each exactly once.
// The sender's position is stored for it, so only the delivery that a power cut interrupts may repeat.
type model struct {
	*gateway
	copier, sender *client

	sentBefore, sentSoFar atomic.Int64   // how many lines the sender had before its delivery in progress, and has with it
	mayRepeat             map[string]int // how often
}

func TestNothingIsMissedOrRepeated(t *testing.T) {
	testkit.Slow(t)
	seeds := uint64(8)
	if testing.Short() {
		seeds = 3
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			for range 60 {
				if m.random.IntN(6) == 0 {
					m.cutPower()
				} else if m.random.IntN(12) == 0 {
					m.restart()
				} else {
					m.doSomething()
				}
			}
			m.finish()
		})
	}
}

func newModel(t *testing.T, seed uint64) *model {
	g := newGateway(t, seed, 0)
	m := &model{gateway: g, copier: g.newClient("copier"), sender: g.newClient("sender"), mayRepeat: map[string]int{}}
	m.copier.options.ManualCommit, m.copier.options.Query.Stream = true, "a"
	m.sender.options.Query.Devices = []string{"d1", "d2"}
	m.copier.readOnce()
	m.sender.readOnce()
	return m
}

func (m *model) doSomething() {
	switch m.random.IntN(12) {
	case 0, 1:
		m.seal()
	case 2:
		m.merge()
	case 3:
		m.flush()
	case 4, 5:
		m.copyOnce()
	case 6, 7:
		m.sendOnce()
	case 8: // enough small blocks to be joined
		for range 70 {
			m.write([]string{"a", "a", "b"}[m.random.IntN(3)], 1)
		}
	case 9: // sometimes more than a delivery takes
		m.write("a", 1+m.random.IntN(2)*4500)
	default:
		m.write("b", 3)
		m.write("a", 3)
	}
}

func (m *model) copyOnce() {
	m.must(m.copier.try(func(d *subscription.Delivery) bool {
		var copies strings.Builder
		for _, r := range d.Records {
			copies.WriteString(strings.Replace(r.Raw, `"device":"d`, `"device":"copy of d`, 1) + "\n")
		}
		_, err := m.Write(m.t.Context(), ingest.Batch{Stream: "copies", Lines: []byte(copies.String()), Positions: []batch.Position{d.Position}})
		m.must(err)
		return true
	}))
}

func (m *model) sendOnce() {
	m.must(m.sender.try(func(*subscription.Delivery) bool {
		m.sentSoFar.Store(int64(len(m.sender.lines)))
		return true
	}))
	m.sentBefore.Store(int64(len(m.sender.lines)))
}

func (m *model) cutPower() {
	var before, soFar int64
	m.cutPowerDuring(m.random.IntN(1<<m.random.IntN(6)), m.doSomething, func() { before, soFar = m.sentBefore.Load(), m.sentSoFar.Load() })
	m.sender.lines = m.sender.lines[:soFar] // what came after the cut never happened
	for _, line := range m.sender.lines[before:] {
		m.mayRepeat[line]++
	}
	m.sentBefore.Store(soFar)
	m.sentSoFar.Store(soFar)
}

func (m *model) finish() {
	for range 2 + m.sent/1000 + 10 { // more steps than any backlog takes
		m.copyOnce()
		m.sendOnce()
	}
	copies := m.query(scan.Query{Stream: "copies"})
	for i := range copies {
		copies[i] = strings.Replace(copies[i], "copy of ", "", 1)
	}
	m.wantEqual(sorted(copies), sorted(m.query(m.copier.options.Query)))

	// This also fails for a record that was delivered and then lost to a power cut.
	lines := sorted(m.sender.lines)
	for i := 1; i < len(lines); i++ {
		if lines[i] == lines[i-1] {
			if m.mayRepeat[lines[i]]--; m.mayRepeat[lines[i]] < 0 {
				m.t.Fatalf("%s was repeated", lines[i])
			}
		}
	}
	m.wantEqual(slices.Compact(lines), sorted(m.query(m.sender.options.Query)))
	m.copier.wantGaps()
	m.sender.wantGaps()
}
