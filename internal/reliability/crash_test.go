package reliability

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"edgelog/cold"
	"edgelog/internal/testkit"
	"edgelog/internal/vfs"
	"edgelog/store"
)

// A crash is what a power cut left of the card, and what had been acknowledged by then.
type crash struct {
	stage, step string
	left        image
	sent        ledger
	source      []batch
}

func (c crash) String() string {
	return fmt.Sprintf("a cut during %s, before %s, left %q", c.stage, c.step, slices.Sorted(maps.Keys(c.left)))
}

// cutsAtEachStep calls found with what a power cut might leave at each step. With three variants or more, the
// first two cuts keep none and all of the unsynced changes, and the rest a mix.
func cutsAtEachStep(c *card, random *rand.Rand, variants int, found func(step string, left image)) {
	c.onStep = func(step vfs.Step) {
		for variant := range variants {
			survivalChance := 0.2 + 0.7*random.Float64()
			if variants > 2 && variant < 2 {
				survivalChance = float64(variant)
			}
			found(fmt.Sprint(step.Op, " ", filepath.Base(step.Path)), c.cut(random, survivalChance))
		}
	}
}

// crashesOf plays a scenario once, and returns the crashes of all its steps.
func crashesOf(g *gateway, scenario []stage, variants int, fault func(vfs.Step) error) (crashes []crash) {
	c := g.slot.insert(g.t, g.root)
	defer c.eject()
	defer g.stop()
	s, current := &scenarioRun{gateway: g, edit: c.locked}, ""
	c.fault = fault
	cutsAtEachStep(c, rand.New(rand.NewPCG(1, 2)), variants, func(step string, left image) {
		crashes = append(crashes, crash{current, step, left, slices.Clone(g.sent), slices.Clone(s.source)})
	})
	for _, stage := range scenario {
		c.locked(func() { current = stage.name })
		testkit.Check(g.t, stage.play(s))
		c.locked(func() { c.onStep(vfs.Step{Op: "the next scene"}) })
	}
	return crashes
}

// recoverFrom starts a gateway on what a crash left. It also returns the crashes of that start.
func (g *gateway) recoverFrom(c crash, random *rand.Rand) (during []crash, err error) {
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
	card.locked(func() { card.idle = true })
	if err != nil {
		return nil, err
	}
	return during, g.checkStillWorks(c.source)
}

func TestCrashAtEveryStep(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g, random, counts := newGateway(t), rand.New(rand.NewPCG(3, 4)), outcomeCounts{}
	recoveryShare := rounds("", 40, 4)
	for _, c := range crashesOf(g, scenario, rounds("EDGELOG_VARIANTS", 1, 8), nil) {
		during, err := g.recoverFrom(c, random)
		counts[c.stage]++
		if err != nil {
			t.Fatalf("%v\n%v", c, err)
		}
		for _, again := range during {
			if random.IntN(recoveryShare) > 0 {
				continue
			}
			if _, err := g.recoverFrom(again, nil); err != nil {
				t.Fatalf("%v\n%v", again, err)
			}
			counts[again.stage]++
		}
	}
	t.Log("crashes survived:", counts)
}

// The gateway has no recovery key here, so it answers only if its own key was durable before any object needed it.
func TestCrashWhileEncrypting(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	_, recipient, err := cold.NewIdentity()
	testkit.Check(t, err)
	g.encryptTo = []string{recipient}
	stages := []stage{
		{"first creation", (*scenarioRun).restart},
		{"ingest", (*scenarioRun).ingest},
		{"flush", func(s *scenarioRun) error { return s.flush() }},
	}
	withObjects := 0
	for _, c := range crashesOf(g, stages, 3, nil) {
		left := strings.Join(slices.Collect(maps.Keys(c.left)), "\n") + "\n"
		if !strings.Contains(left, "tier/plant/brief/") && !strings.Contains(left, "tier/plant/logs/") {
			continue
		}
		if !strings.Contains(left, "keys/000001.key\n") {
			t.Fatalf("%v\nwhich has an object and no key", c)
		}
		if withObjects++; withObjects%rounds("", 25, 1) != 0 {
			continue
		}
		if _, err := g.recoverFrom(c, nil); err != nil {
			t.Fatalf("%v\n%v", c, err)
		}
	}
	if withObjects < 25 {
		t.Errorf("only %d cuts left an object", withObjects)
	}
}

// The model is only worth something if it notices a sync that is left out.
func TestModelNoticesMissingSyncs(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, skipped := range []struct {
		op   vfs.Op
		name string
	}{{vfs.OpSync, "*.log"}, {vfs.OpSync, "*.seg.tmp"}, {vfs.OpSyncFolder, "wal"}, {vfs.OpSyncFolder, "segments"}, {vfs.OpSyncFolder, "logs"}} {
		g := newGateway(t)
		crashes := crashesOf(g, scenario, 1, func(step vfs.Step) error {
			if matches, _ := filepath.Match(skipped.name, filepath.Base(step.Path)); matches && step.Op == skipped.op {
				return errSkipStep
			}
			return nil
		})
		rand.New(rand.NewPCG(5, 6)).Shuffle(len(crashes), func(i, j int) { crashes[i], crashes[j] = crashes[j], crashes[i] })
		if !slices.ContainsFunc(crashes, func(c crash) bool { _, err := g.recoverFrom(c, nil); return err != nil }) {
			t.Errorf("no crash shows that %s %s does nothing", skipped.op, skipped.name)
		}
	}
}

// errSkipStep makes a card report success for a step that it does not take.
var errSkipStep = errors.New("pretend")

// A repair that is cut short loses no more than the damage did, doubles nothing, and hides no loss.
func TestCrashDuringRepair(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	v, random := newDamageTarget(t), rand.New(rand.NewPCG(1, 10))
	files := maps.Clone(v.whole)
	for _, path := range slices.Concat(v.files["log"], v.files["segment"], v.files["segment with a cold copy"], v.files["cold object"][:1]) {
		files[path] = files[path][:len(files[path])*2/3]
	}
	files.restore(t, v.root)
	var crashes []crash
	card := v.slot.insert(t, v.root)
	cutsAtEachStep(card, random, rounds("EDGELOG_VARIANTS", 1, 8), func(step string, left image) {
		crashes = append(crashes, crash{stage: "repair", step: step, left: left})
	})
	repair := func() (lost int) {
		result, err := v.Repair(t.Context(), true)
		lines, answerErr := v.wholeAnswer()
		_, lost, auditErr := v.sent.audit(lines)
		err = errors.Join(err, answerErr, auditErr)
		if err != nil || len(result.Problems) > 0 {
			t.Fatalf("repair leaves %q: %v", result.Problems, err)
		}
		v.stop()
		return lost
	}
	testkit.Check(t, v.start())
	want := repair()
	card.eject()
	defer v.slot.skipSyncs(v.root)()
	for c := range slices.Chunk(crashes, rounds("", 4, 1)) {
		c[0].left.restore(t, v.root)
		testkit.Check(t, v.start())
		if _, accepted := c[0].left[v.path("damaged", "accepted.txt")]; !accepted {
			if _, _, _, err := v.checkHonestAnswer(store.Query{}, all); err != nil {
				t.Fatalf("%v\n%v", c[0], err)
			}
		}
		if lost := repair(); lost != want || want == 0 {
			t.Fatalf("%v\n%d records are lost, and %d without the cut", c[0], lost, want)
		}
	}
	t.Log("steps and variants:", len(crashes))
}
