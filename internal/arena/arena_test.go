package arena

import (
	"slices"
	"testing"
)

func TestSlicesDoNotOverlapAndTheirMemoryIsReused(t *testing.T) {
	var a Arena[int]
	round := func() {
		first, second := a.Take(3), a.Take(2)
		copy(second, []int{4, 5})
		copy(first, []int{1, 2, 3})
		if cap(first) != 3 || !slices.Equal(second, []int{4, 5}) || a.Len() != 5 {
			t.Fatalf("took %v with room for %d, then %v; Len is %d", first, cap(first), second, a.Len())
		}
		a.Reset()
	}
	round()
	if allocations := testing.AllocsPerRun(10, round); allocations > 0 {
		t.Errorf("a warm arena allocates %v times a round", allocations)
	}
}

func TestAHugeRoundIsNotKept(t *testing.T) {
	var a Arena[byte]
	a.Take(4 * maxKeptBytes)
	a.Reset()
	if a.Cap() != maxKeptBytes {
		t.Errorf("kept %d bytes", a.Cap())
	}
}
