// Package hashset is a compact set of well-mixed hashes, which can also count them. It keeps only 32 bits
// of each, so it gives rare false positives.
package hashset

// A Set is ready to use as its zero value.
type Set struct {
	fingerprints []uint32 // open addressing; never 0
	counts       []uint32 // parallel to fingerprints; nil until some count is over one
	used         int
	expect       int // how many it is likely to take
}

func (t *Set) slot(print uint32) int {
	at := int(uint64(print) * uint64(len(t.fingerprints)) >> 32)
	for t.fingerprints[at] != print && t.fingerprints[at] != 0 {
		at++
		if at == len(t.fingerprints) {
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
	return t.used > 0 && t.fingerprints[t.slot(fingerprint(hash))] != 0
}

// Add puts a hash in the set, and reports whether it was there.
func (t *Set) Add(hash uint64) (at int, had bool) {
	if t.used*4 >= len(t.fingerprints)*3 {
		t.grow(max(1024, 2*len(t.fingerprints), t.expect*3/2))
	}
	print := fingerprint(hash)
	at = t.slot(print)
	if t.fingerprints[at] != 0 {
		return at, true
	}
	t.fingerprints[at] = print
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
		t.counts = make([]uint32, len(t.fingerprints))
	}
	t.counts[at]++
	return t.counts[at]
}

func (t *Set) grow(slots int) {
	old := *t
	t.fingerprints = make([]uint32, slots)
	if old.counts != nil {
		t.counts = make([]uint32, slots)
	}
	for from, print := range old.fingerprints {
		if print == 0 {
			continue
		}
		to := t.slot(print)
		t.fingerprints[to] = print
		if old.counts != nil {
			t.counts[to] = old.counts[from]
		}
	}
}
