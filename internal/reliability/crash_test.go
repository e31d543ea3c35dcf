package reliability

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"edgelog/internal/testkit"
	"edgelog/internal/vfs"
	"edgelog/store"
)

// A crash is what a power cut left of the card, and what had been acknowledged by then.
type crash struct {
	scene, step string
	left        image
	sent        ledger
	source      []batch
}

func (c crash) String() string {
	return fmt.Sprintf("a cut during %s, before %s, left %q", c.scene, c.step, slices.Sorted(maps.Keys(c.left)))
}

// cutsAtEachStep has a card call found with what a power cut might leave at each of its steps. The
// first two lucks are the extremes, and the rest mix them.
func cutsAtEachStep(c *card, random *rand.Rand, variants int, found func(step string, left image)) {
	c.onStep = func(step vfs.Step) {
		for variant := range variants {
			luck := 0.2 + 0.7*random.Float64()
			if variants > 2 && variant < 2 {
				luck = float64(variant)
			}
			found(fmt.Sprint(step.Op, " ", filepath.Base(step.Path)), c.cut(random, luck))
		}
	}
}

// crashesOf plays a story once, and returns the crashes of all its steps.
func crashesOf(g *gateway, story []scene, variants int, fault func(vfs.Step) error) (crashes []crash) {
	c := g.slot.insert(g.t, g.root)
	defer c.eject()
	defer g.stop()
	s, current := &telling{gateway: g, edit: c.locked}, ""
	c.fault = fault
	cutsAtEachStep(c, rand.New(rand.NewPCG(1, 2)), variants, func(step string, left image) {
		crashes = append(crashes, crash{current, step, left, slices.Clone(g.sent), slices.Clone(s.source)})
	})
	for _, scene := range story {
		c.locked(func() { current = scene.name })
		testkit.Check(g.t, scene.play(s))
		c.locked(func() { c.onStep(vfs.Step{Op: "the next scene"}) })
	}
	return crashes
}

// survive starts a gateway on what a crash left. It also returns the crashes of that start.
func (g *gateway) survive(c crash, random *rand.Rand) (during []crash, err error) {
	c.left.restore(g.t, g.root)
	g.sent = slices.Clone(c.sent)
	card := g.slot.insert(g.t, g.root)
	defer card.eject()
	defer g.stop()
	if random != nil {
		cutsAtEachStep(card, random, 1, func(step string, left image) {
			during = append(during, crash{"recovery", step + " (" + c.String() + "), and", left, c.sent, c.source})
		})
	}
	if err = g.start(); err == nil {
		err = g.Seal(g.t.Context()) // which waits for one that the start took up again
	}
	if card.locked(func() { card.idle = true }); err != nil {
		return nil, err
	}
	return during, g.carryOn(c.source)
}

func TestCrashAtEveryStep(t *testing.T) {
	t.Parallel()
	g, random, counts := newGateway(t), rand.New(rand.NewPCG(3, 4)), tally{}
	recoveryShare := rounds("", 40, 4)
	for _, c := range crashesOf(g, story, rounds("EDGELOG_VARIANTS", 1, 8), nil) {
		during, err := g.survive(c, random)
		if counts[c.scene]++; err != nil {
			t.Fatalf("%v\n%v", c, err)
		}
		for _, again := range during {
			if random.IntN(recoveryShare) > 0 {
				continue
			}
			if _, err := g.survive(again, nil); err != nil {
				t.Fatalf("%v\n%v", again, err)
			}
			counts[again.scene]++
		}
	}
	t.Log("crashes survived:", counts)
}

// The model is only worth something if it notices a sync that is left out.
func TestModelNoticesMissingSyncs(t *testing.T) {
	t.Parallel()
	for _, skipped := range []struct {
		op   vfs.Op
		name string
	}{{vfs.OpSync, "*.log"}, {vfs.OpSync, "*.seg.tmp"}, {vfs.OpSyncFolder, "wal"}, {vfs.OpSyncFolder, "segments"}, {vfs.OpSyncFolder, "logs"}} {
		g := newGateway(t)
		crashes := crashesOf(g, story, 1, func(step vfs.Step) error {
			if matches, _ := filepath.Match(skipped.name, filepath.Base(step.Path)); matches && step.Op == skipped.op {
				return errPretend
			}
			return nil
		})
		rand.New(rand.NewPCG(5, 6)).Shuffle(len(crashes), func(i, j int) { crashes[i], crashes[j] = crashes[j], crashes[i] })
		if !slices.ContainsFunc(crashes, func(c crash) bool { _, err := g.survive(c, nil); return err != nil }) {
			t.Errorf("no crash shows that %s %s does nothing", skipped.op, skipped.name)
		}
	}
}

// errPretend makes a card report success for a step that it does not take.
var errPretend = errors.New("pretend")

// A repair that is cut short loses no more than the damage did, doubles nothing, and hides no loss.
func TestCrashDuringRepair(t *testing.T) {
	t.Parallel()
	v, random := newVictim(t), rand.New(rand.NewPCG(1, 10))
	files := maps.Clone(v.whole)
	for _, path := range slices.Concat(v.files["log"], v.files["segment"], v.files["segment with a cold copy"], v.files["cold object"][:1]) {
		files[path] = files[path][:len(files[path])*2/3]
	}
	files.restore(t, v.root)
	var crashes []crash
	card := v.slot.insert(t, v.root)
	cutsAtEachStep(card, random, rounds("EDGELOG_VARIANTS", 1, 8), func(step string, left image) {
		crashes = append(crashes, crash{scene: "repair", step: step, left: left})
	})
	repair := func() (lost int) {
		result, err := v.Repair(t.Context(), true)
		lines, answerErr := v.wholeAnswer()
		_, lost, auditErr := v.sent.audit(lines)
		if err = errors.Join(err, answerErr, auditErr); err != nil || len(result.Problems) > 0 {
			t.Fatalf("repair leaves %q: %v", result.Problems, err)
		}
		v.stop()
		return lost
	}
	testkit.Check(t, v.start())
	want := repair()
	card.eject()
	defer v.slot.spareSyncs(v.root)()
	for c := range slices.Chunk(crashes, rounds("", 4, 1)) {
		c[0].left.restore(t, v.root)
		testkit.Check(t, v.start())
		if _, accepted := c[0].left[v.path("damaged", "accepted.txt")]; !accepted {
			if _, _, _, err := v.honest(store.Query{}, all); err != nil {
				t.Fatalf("%v\n%v", c[0], err)
			}
		}
		if lost := repair(); lost != want || want == 0 {
			t.Fatalf("%v\n%d records are lost, and %d without the cut", c[0], lost, want)
		}
	}
	t.Log("steps and variants:", len(crashes))
}
