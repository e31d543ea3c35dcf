package compact_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/rules"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// Each seal writes a file for each stream, and a tiny segment's file is nearly all overhead.
func TestHundredTinyStreamsFitASmallBudget(t *testing.T) {
	testkit.Slow(t)
	const seals = 4
	g := newGateway(t, cold.Keys{})
	g.options.Disk = 16 << 20
	g.SetOptions(g.options)
	defer g.watchDisk()()
	for seal := range seals {
		for stream := range rules.MaxStreams - 1 {
			line := fmt.Sprintf(`{"ts":%d,"device":"pump","msg":"reading %d of %d"}`, time.Now().Unix(), seal, stream)
			if _, err := g.db.Append(g.Context(), strings.NewReader(line), store.AppendOptions{Stream: fmt.Sprint("s", stream)}); err != nil {
				t.Fatalf("after %d seals: %v", seal, err)
			}
			g.lines = append(g.lines, line)
		}
		g.check(g.db.Seal(g.Context()))
	}
	g.wantAllRecords()
}
