package compact_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact/adopt"
)

// The new folder is at the old one's path and in its boot, as after 'rm -r' and a restart of the service.
func TestNewFolderSuggestsRestoreAndBorrowsTheOldObjects(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		url := "file://" + tier
		for _, device := range []string{"first", "second"} {
			g.send("logs", device, 0)
			g.wantFlush(url, 0, 1, 1)
		}
		s := g.serve(url)
		defer s.end()
		pass(time.Minute)
		if advice := g.Status().Advice; len(advice) > 0 {
			g.Errorf("the folder that uploaded them is told %q", advice)
		}
		s.restart(func() { g.check(os.RemoveAll(g.dir)) })
		pass(time.Minute)
		if advice := g.Status().Advice; len(advice) != 1 || !strings.Contains(advice[0], "2 objects") {
			g.Errorf("the new folder is told %q", advice)
		}
		for _, device := range []string{"third", "youngest"} {
			g.send("logs", device, 0)
			g.wantFlush(url, 0, 1, 1)
		}
		listed := must(g.tiers.ListGateways(g.Context(), url, g.options.Gateway))
		must(g.Restore(g.Context(), &adopt.Request{Home: cold.HomeOf(url, g.options.Gateway), Listed: listed}))
		g.wantDevices("first", "second", "third", "youngest")
		if status := g.Status(); len(status.Advice) > 0 || status.BorrowedObjects != 2 {
			g.Errorf("status %+v", status)
		}
	})
}
