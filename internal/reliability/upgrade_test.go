package reliability

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// holdings spells out what a folder knows without its tier.
func (g *gateway) holdings() (lines []string) {
	testkit.Check(g.t, g.Holdings(g.t.Context(), "", func(seg *manifest.Segment) {
		lines = append(lines, fmt.Sprint(seg.ID, seg.Records, seg.Object, seg.Makeup))
	}))
	gaps, err := g.Devices(g.t.Context(), "", func(d store.Device) error {
		lines = append(lines, fmt.Sprint(d))
		return nil
	})
	testkit.Check(g.t, err)
	marks, err := g.Folder.Manifest.Marks()
	testkit.Check(g.t, err)
	slices.Sort(lines)
	return append(lines, fmt.Sprint(gaps, marks[0], g.Version().Homes[0], g.Version().NeedsListing, g.Folder.Problems.All()))
}

func TestCrashWhileUpgradingFormat1(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	testkit.Check(t, os.CopyFS(g.path(), os.DirFS("../../cli/testdata/format1/data")))
	testkit.Check(t, g.start())
	want := g.holdings()
	upgrade := func() {
		testkit.Check(t, g.Folder.Manifest.Apply(context.Background(), func(e *manifest.Edit) error {
			e.Own("plant-8/logs/0123456789abcdef")
			e.UseHome(manifest.Home{Tier: g.coldURL, Prefix: "plant-8/"})
			return nil
		}))
	}
	var crashes []crash
	card := g.slot.insert(t, g.root)
	cutsAtEachStep(card, rand.New(rand.NewPCG(1, 2)), rounds("EDGELOG_VARIANTS", 3, 8), func(step string, left image) {
		crashes = append(crashes, crash{stage: "the upgrade", step: step, left: left})
	})
	upgrade()
	card.eject()
	g.stop()
	if !slices.ContainsFunc(crashes, func(c crash) bool { return c.step == "rename catalog.db.tmp" }) {
		t.Fatal("the catalog was not replaced")
	}
	defer g.slot.skipSyncs(g.root)()
	for _, c := range crashes {
		c.left.restore(t, g.root)
		for range 2 {
			testkit.Check(t, g.start())
			if got := g.holdings(); !slices.Equal(got, want) {
				t.Fatalf("%v\ngot  %v\nwant %v", c, got, want)
			}
			upgrade()
			g.stop()
		}
	}
}
