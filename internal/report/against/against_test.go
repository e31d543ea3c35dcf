package against

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

// Files with many equal lines, longer than one piece, are compared in memory and in parts of parts.
func TestItNamesTheLinesThatAModelDoes(t *testing.T) {
	for seed, most := range []int{maxCounts, 100, 8} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		var file, sent strings.Builder
		var lines []string
		counts := map[string]int{}
		for range 6000 {
			line := fmt.Sprintf(`{"ts":%q,"msg":"%s"}`, time.Unix(1.7e9+random.Int64N(400), 0).UTC().Format(time.RFC3339), strings.Repeat("x", 60))
			if lines = append(lines, line); random.IntN(40) > 0 {
				counts[line]++
				sent.WriteString(line + "\n")
			}
			file.WriteString(line + "\r\n\r\n")
		}
		var want []int64
		for i, line := range lines {
			if counts[line]--; counts[line] < 0 {
				want = append(want, int64(2*i+1))
			}
		}

		db, err := store.Open(t.TempDir(), store.Options{ShortLived: true})
		testkit.Check(t, err)
		var options, other store.AppendOptions
		options.Device, other.Device = "pump", "another"
		_, err = db.Append(t.Context(), strings.NewReader(sent.String()), options)
		testkit.Check(t, err)
		testkit.Check(t, storetest.Seal(t, db))
		_, err = db.Append(t.Context(), strings.NewReader(file.String()), other)
		testkit.Check(t, err)

		tally, err := New(t.TempDir())
		testkit.Check(t, err)
		tally.maxCounts = most
		testkit.Check(t, tally.Read("file", strings.NewReader(file.String()), store.Options{}, options))
		stored, err := tally.Stored()
		testkit.Check(t, err)
		_, err = db.Query(t.Context(), store.Query{Write: scan.Fingerprints{}}, func(sum *store.Record) error { _, err := stored.Write([]byte(sum.Raw)); return err })
		testkit.Check(t, err)
		result, err := tally.Finish()
		testkit.Check(t, err)
		var got []int64
		for _, gap := range result.Gaps {
			for line := gap.First; line <= gap.Last; line += 2 {
				got = append(got, line)
			}
		}
		if result.Records != 6000 || result.Missing != int64(len(want)) || !slices.Equal(got, want) {
			t.Errorf("seed %d: %d of %d missing, on lines %v; want %v", seed, result.Missing, result.Records, got, want)
		}
		tally.Close()
		testkit.Check(t, db.Close())
	}
}
