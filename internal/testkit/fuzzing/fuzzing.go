// Package fuzzing makes seeds for the fuzz targets of stored bytes, so that a plain test run tries damage too.
package fuzzing

import (
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
)

// Mutants yields data, and then copies with a few bytes changed, the same on every run.
// A short test gets a tenth of them.
func Mutants(data []byte, count int) iter.Seq[[]byte] {
	if testing.Short() {
		count /= 10
	}
	return func(yield func([]byte) bool) {
		random := rand.New(rand.NewPCG(1, uint64(len(data))))
		for mutant := data; yield(mutant) && count > 0; count-- {
			mutant = slices.Clone(data)
			for range 1 + random.IntN(3) {
				at := &mutant[random.IntN(len(mutant))]
				*at = [...]byte{0, 0x7f, 0xff, *at + 1, *at - 1, byte(random.Uint32())}[random.IntN(6)]
			}
			if random.IntN(10) == 0 {
				mutant = mutant[:random.IntN(len(mutant))]
			}
		}
	}
}
