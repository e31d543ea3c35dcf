package block

import "unsafe"

// An arena hands out slices, with any contents, that are all freed at once.
type arena[T any] struct {
	memory []T
	used   int
	wanted int // by all takes since the last rewind
}

func (a *arena[T]) take(n int) []T {
	if a.wanted += n; a.used+n > len(a.memory) {
		return make([]T, n)
	}
	a.used += n
	return a.memory[a.used-n : a.used : a.used]
}

// rewind grows the arena to fit the last block, unless that was one of the rare huge ones.
func (a *arena[T]) rewind() {
	var element T
	maxKept := (2 << 20) / int(unsafe.Sizeof(element))
	if a.wanted > len(a.memory) && len(a.memory) < maxKept {
		a.memory = make([]T, min(a.wanted+a.wanted/4, maxKept))
	}
	a.used, a.wanted = 0, 0
}
