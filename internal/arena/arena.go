// Package arena hands out slices that are all freed at once, so that work on one block or batch after
// another reuses the same memory.
package arena

import "unsafe"

// maxKeptBytes keeps one rare huge block from holding on to its memory for good.
const maxKeptBytes = 2 << 20

// An Arena is ready to use as its zero value. It is for one goroutine.
type Arena[T any] struct {
	memory []T
	used   int
	taken  int // since the last Reset, including what did not fit in memory
	peak   int // of taken, before a Rewind
}

// Take returns n elements, which are not cleared. They are valid until Reset.
func (a *Arena[T]) Take(n int) []T {
	a.taken += n
	if a.used+n > len(a.memory) {
		return make([]T, n)
	}
	a.used += n
	return a.memory[a.used-n : a.used : a.used]
}

// Reset frees all that was taken, and grows the arena so that as much fits next time.
func (a *Arena[T]) Reset() {
	var element T
	maxKept := maxKeptBytes / int(unsafe.Sizeof(element))
	if needed := max(a.taken, a.peak); needed > len(a.memory) && len(a.memory) < maxKept {
		a.memory = make([]T, min(needed+needed/4, maxKept))
	}
	a.used, a.taken, a.peak = 0, 0, 0
}

// A Mark is how much had been taken at some moment.
type Mark struct{ used, taken int }

// Mark is valid until Reset.
func (a *Arena[T]) Mark() Mark { return Mark{a.used, a.taken} }

// Rewind frees what was taken after a mark.
func (a *Arena[T]) Rewind(to Mark) { a.used, a.taken, a.peak = to.used, to.taken, max(a.peak, a.taken) }

// Len counts the elements taken since the last Reset.
func (a *Arena[T]) Len() int { return a.taken }

// Bytes is about what the arena will keep after the next Reset.
func (a *Arena[T]) Bytes() int {
	var element T
	return min(max(a.taken, a.peak, len(a.memory))*int(unsafe.Sizeof(element)), maxKeptBytes)
}

// Cap counts the elements that the arena keeps between uses.
func (a *Arena[T]) Cap() int { return len(a.memory) }
