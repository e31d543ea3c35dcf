package reliability

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"edgelog/cold"
	"edgelog/compact/adopt"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// byOtherGateway marks the stages of the other gateway, whose power stays on.
const byOtherGateway = "the namesake's work"

// A sameNameGateway is a second gateway that uploads to the same tier under the same name.
type sameNameGateway struct {
	*gateway
	batches []batch
}

// scenario restores the other gateway's objects twice and then takes them over, while both gateways ingest and delete.
func (n *sameNameGateway) scenario() []stage {
	return []stage{
		{"first creation", (*scenarioRun).restart},
		{"ingest", (*scenarioRun).ingest},
		{"flush", func(s *scenarioRun) error { return s.flush() }},
		{"ingest", (*scenarioRun).ingest},
		{byOtherGateway, n.upload},
		{byOtherGateway, n.upload},
		{byOtherGateway, n.upload},
		{"restore", func(s *scenarioRun) error { return n.restoreInto(s, false) }},
		{"ingest", (*scenarioRun).ingest},
		{"delete", func(s *scenarioRun) error {
			return s.remove(func(n int) bool { return n%3 == 1 }, func() error { return s.Erase(s.t.Context(), "pump-1") })
		}},
		{byOtherGateway, n.deleteDevice},
		{byOtherGateway, n.upload},
		{"second restore", func(s *scenarioRun) error { return n.restoreInto(s, false) }},
		{"take-over", func(s *scenarioRun) error { return n.restoreInto(s, true) }},
		{"erasing", func(s *scenarioRun) error { return s.compactor.FinishErasing(s.t.Context()) }},
		{"ingest", (*scenarioRun).ingest},
	}
}

func (n *sameNameGateway) upload(s *scenarioRun) error {
	b := s.issue(30)
	n.batches = append(n.batches, b)
	defer s.slot.card.Load().makeDurable(strings.TrimPrefix(s.coldURL, "file://"))
	return errors.Join(n.send("", b), n.flush())
}

func (n *sameNameGateway) deleteDevice(s *scenarioRun) error {
	s.edit(func() {
		for _, b := range n.batches {
			for number := b.first; number < b.first+b.count; number++ {
				if number%3 == 2 {
					s.sent[number] = deletedElsewhere
				}
			}
		}
	})
	defer s.slot.card.Load().makeDurable(strings.TrimPrefix(s.coldURL, "file://"))
	return errors.Join(n.Erase(n.t.Context(), "pump-2"), n.compactor.FinishErasing(n.t.Context()))
}

func (n *sameNameGateway) restoreInto(s *scenarioRun, takeOver bool) error {
	if err := s.restore(takeOver); err != nil {
		return err
	}
	s.edit(func() { n.noteRestore(s.sent) })
	return nil
}

// noteRestore gives the other gateway's records the expectations that they have after a whole restore.
func (n *sameNameGateway) noteRestore(sent ledger) {
	for number, expectation := range sent {
		isUploaded := slices.ContainsFunc(n.batches, func(b batch) bool { return number >= b.first && number < b.first+b.count })
		if expectation == deletedElsewhere {
			sent[number] = absent
		} else if isUploaded && expectation == uncertain && number%3 != 1 { // a deletion of pump-1 may be under way
			sent[number] = kept
		}
	}
}

// restore does what the server does.
func (g *gateway) restore(takeOver bool) error {
	ctx, home := g.t.Context(), cold.HomeOf(g.coldURL, "plant")
	listed, err := g.tiers.ListGateways(ctx, home.Tier, "plant")
	if err == nil {
		_, err = g.compactor.Restore(ctx, &adopt.Request{Home: home, Listed: listed})
	}
	if err == nil && takeOver {
		err = adopt.TakeOver(context.Background(), g.Folder, adopt.Request{Home: home, Listed: listed})
	}
	return err
}

// recoverRestoreFrom expects what a crash left to answer honestly, and a restore that is run again to make it whole.
func (g *gateway) recoverRestoreFrom(c crash, n *sameNameGateway) error {
	c.left.restore(g.t, g.root)
	g.sent = slices.Clone(c.sent)
	defer g.slot.skipSyncs(g.root)()
	defer g.stop()
	if err := g.start(); err != nil {
		return err
	}
	lines, incomplete, err := g.answer(store.Query{})
	_, missing, auditErr := g.sent.audit(lines)
	err = errors.Join(err, auditErr)
	if err != nil || missing > 0 && len(incomplete) == 0 {
		return errors.Join(err, fmt.Errorf("%d records are missing, and the answer lacks %q", missing, incomplete))
	}
	if err := g.restore(true); err != nil {
		return err
	}
	n.noteRestore(g.sent)
	return g.checkStillWorks(nil)
}

func TestCrashWhileRestoringAGatewayOfTheSameName(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g, other, counts := newGateway(t), &sameNameGateway{gateway: newGateway(t)}, outcomeCounts{}
	other.coldURL = g.coldURL
	testkit.Check(t, other.start())
	crashes := crashesOf(g, other.scenario(), rounds("EDGELOG_VARIANTS", 1, 8), nil)
	for i, c := range crashes[slices.IndexFunc(crashes, func(c crash) bool { return c.stage == "restore" }):] {
		if c.stage == byOtherGateway || c.stage == "erasing" && i%rounds("", 8, 1) > 0 { // most steps are of erasing, which the main scenario has too
			continue
		}
		if err := g.recoverRestoreFrom(c, other); err != nil {
			t.Fatalf("%v\n%v", c, err)
		}
		counts[c.stage]++
	}
	t.Log("crashes survived:", counts)
}
