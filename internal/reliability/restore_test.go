package reliability

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"edgelog/cold"
	"edgelog/compact/adopt"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// byNamesake marks the scenes of the other gateway, whose power stays on.
const byNamesake = "the namesake's work"

// A namesake is a second gateway that uploads to the same tier under the same name.
type namesake struct {
	*gateway
	batches []batch
}

// story restores the namesake's objects twice and then takes them over, while both gateways ingest and delete.
func (n *namesake) story() []scene {
	return []scene{
		{"first creation", (*telling).restart},
		{"ingest", (*telling).ingest},
		{"flush", func(s *telling) error { return s.flush() }},
		{"ingest", (*telling).ingest},
		{byNamesake, n.upload},
		{byNamesake, n.upload},
		{byNamesake, n.upload},
		{"restore", func(s *telling) error { return n.restoreInto(s, false) }},
		{"ingest", (*telling).ingest},
		{"delete", func(s *telling) error {
			return s.remove(func(n int) bool { return n%3 == 1 }, func() error { return s.Erase(s.t.Context(), "pump-1") })
		}},
		{byNamesake, n.deleteDevice},
		{byNamesake, n.upload},
		{"second restore", func(s *telling) error { return n.restoreInto(s, false) }},
		{"take-over", func(s *telling) error { return n.restoreInto(s, true) }},
		{"erasing", func(s *telling) error { return s.compactor.FinishErasing(s.t.Context()) }},
		{"ingest", (*telling).ingest},
	}
}

func (n *namesake) upload(s *telling) error {
	b := s.issue(30)
	n.batches = append(n.batches, b)
	return errors.Join(n.send("", b), n.flush())
}

func (n *namesake) deleteDevice(s *telling) error {
	s.edit(func() {
		for _, b := range n.batches {
			for number := b.first; number < b.first+b.count; number++ {
				if number%3 == 2 {
					s.sent[number] = deletedElsewhere
				}
			}
		}
	})
	return errors.Join(n.Erase(n.t.Context(), "pump-2"), n.compactor.FinishErasing(n.t.Context()))
}

func (n *namesake) restoreInto(s *telling, takeOver bool) error {
	if err := s.restore(takeOver); err != nil {
		return err
	}
	s.edit(func() { n.noteRestore(s.sent) })
	return nil
}

// noteRestore gives the namesake's records the fates that they have after a whole restore.
func (n *namesake) noteRestore(sent ledger) {
	for number, fate := range sent {
		isUploaded := slices.ContainsFunc(n.batches, func(b batch) bool { return number >= b.first && number < b.first+b.count })
		if fate == deletedElsewhere {
			sent[number] = absent
		} else if isUploaded && fate == uncertain && number%3 != 1 { // a deletion of pump-1 may be under way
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

// surviveRestore expects what a crash left to answer honestly, and a restore that is run again to make it whole.
func (g *gateway) surviveRestore(c crash, n *namesake) error {
	c.left.restore(g.t, g.root)
	g.sent = slices.Clone(c.sent)
	defer g.slot.spareSyncs(g.root)()
	defer g.stop()
	if err := g.start(); err != nil {
		return err
	}
	lines, incomplete, err := g.answer(store.Query{})
	_, missing, auditErr := g.sent.audit(lines)
	if err = errors.Join(err, auditErr); err != nil || missing > 0 && len(incomplete) == 0 {
		return errors.Join(err, fmt.Errorf("%d records are missing, and the answer lacks %q", missing, incomplete))
	}
	if err := g.restore(true); err != nil {
		return err
	}
	n.noteRestore(g.sent)
	return g.carryOn(nil)
}

func TestCrashWhileRestoringANamesake(t *testing.T) {
	t.Parallel()
	g, other, counts := newGateway(t), &namesake{gateway: newGateway(t)}, tally{}
	other.coldURL = g.coldURL
	testkit.Check(t, other.start())
	crashes := crashesOf(g, other.story(), rounds("EDGELOG_VARIANTS", 1, 8), nil)
	for i, c := range crashes[slices.IndexFunc(crashes, func(c crash) bool { return c.scene == "restore" }):] {
		if c.scene == byNamesake || c.scene == "erasing" && i%rounds("", 8, 1) > 0 { // most steps are of erasing, which the main story has too
			continue
		}
		if err := g.surviveRestore(c, other); err != nil {
			t.Fatalf("%v\n%v", c, err)
		}
		counts[c.scene]++
	}
	t.Log("crashes survived:", counts)
}
