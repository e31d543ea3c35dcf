// Package hashset is a compact set of well-mixed hashes, which can also count them. It keeps 32 bits of
// each, so now and then it takes one for another.
package hashset

// A Set is empty at first.
type Set struct {
	prints []uint32 // open addressing; never 0
	counts []uint32 // beside prints; nil until some count is over one
	used   int
	expect int // how many it is likely to take
}

func (t *Set) slot(print uint32) int {
	at := int(uint64(print) * uint64(len(t.prints)) >> 32)
	for t.prints[at] != print && t.prints[at] != 0 {
		if at++; at == len(t.prints) {
			at = 0
		}
	}
	return at
}

func fingerprint(hash uint64) uint32 { return max(1, uint32(hash>>32)) }

// Successor gives an empty set that is likely to grow as large as this one.
func (t *Set) Successor() Set { return Set{expect: t.used} }

// Has reports whether a hash is in the set.
func (t *Set) Has(hash uint64) bool {
	return t.used > 0 && t.prints[t.slot(fingerprint(hash))] != 0
}

// Add puts a hash in the set, and reports whether it was there.
func (t *Set) Add(hash uint64) (at int, had bool) {
	if t.used*4 >= len(t.prints)*3 {
		t.grow(max(1024, 2*len(t.prints), t.expect*3/2))
	}
	print := fingerprint(hash)
	if at = t.slot(print); t.prints[at] != 0 {
		return at, true
	}
	t.prints[at] = print
	t.used++
	return at, false
}

// Count adds a hash, and returns how often it was added before.
func (t *Set) Count(hash uint64) uint32 {
	at, had := t.Add(hash)
	if !had {
		return 0
	}
	if t.counts == nil {
		t.counts = make([]uint32, len(t.prints))
	}
	t.counts[at]++
	return t.counts[at]
}

func (t *Set) grow(slots int) {
	old := *t
	if t.prints = make([]uint32, slots); old.counts != nil {
		t.counts = make([]uint32, slots)
	}
	for from, print := range old.prints {
		if print == 0 {
			continue
		}
		to := t.slot(print)
		if t.prints[to] = print; old.counts != nil {
			t.counts[to] = old.counts[from]
		}
	}
}
