package filter

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestGramsRuleOutNoPartOfWhatWasAdded(t *testing.T) {
	// The smaller sizes have no room for the runs with digits, or for any.
	for _, size := range []int{0, 9, 65, 4097} {
		var set GramSet
		var texts [][]byte
		random := rand.New(rand.NewPCG(1, 0))
		for range 200 {
			texts = append(texts, fmt.Appendf(nil, "für valve %d", random.Uint32()))
			set.Add(texts[len(texts)-1])
		}
		grams := Grams(set.Append(nil, size))
		for _, text := range texts {
			if from := random.IntN(len(text)); !grams.MayHave(text[from:]) {
				t.Fatalf("%d bytes rule out %q", size, text[from:])
			}
		}
		if len(grams) > size || size > 0 && grams.MayHave([]byte("compressor")) {
			t.Errorf("given %d bytes, it takes %d and may have what is absent", size, len(grams))
		}
	}
}
