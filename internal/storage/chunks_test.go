package storage_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// A query unpacks a chunk of cold entries only as it reaches its times. Here the chunks and the local segments overlap.
func TestQueriesAcrossChunksKeepTheirOrder(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const segments, cold = 140, 135
	f, lines := newFixture(t, parts.Options{}), numbered(0, 2*segments)
	sent := slices.Clone(lines)
	rand.New(rand.NewPCG(1, 2)).Shuffle(80, func(i, j int) { sent[200+i], sent[200+j] = sent[200+j], sent[200+i] })
	f.writeSegments(sent[:2*cold], cold)
	f.flushAll()
	f.writeSegments(sent[2*cold:], segments-cold)
	if chunks := len(f.Version().Chunks()); chunks != 2 {
		t.Fatalf("there are %d chunks", chunks)
	}
	f.verify(lines)
	for _, forward := range []bool{true, false} {
		var got []string
		for q, more := (store.Query{Forward: forward, Form: scan.Raw, Limit: 7}), true; more; {
			records, result := f.query(q)
			got, q.After, more = append(got, rawLines(records)...), result.Next, result.Next != nil
		}
		if !forward {
			slices.Reverse(got)
		}
		f.must(difference(got, lines))
	}
}
