package filter

import "slices"

// A Bitmap is a set of small numbers. It grows as needed, and nil is the empty set.
type Bitmap []byte

// Set adds n.
func (b *Bitmap) Set(n int) {
	b.grow(n/8 + 1)
	(*b)[n/8] |= 1 << (n % 8)
}

// Has reports whether n is in the set.
func (b Bitmap) Has(n int) bool { return n/8 < len(b) && b[n/8]&(1<<(n%8)) != 0 }

// Union adds all of other.
func (b *Bitmap) Union(other Bitmap) {
	b.grow(len(other))
	for i, bits := range other {
		(*b)[i] |= bits
	}
}

// Without returns a copy that lacks all of other.
func (b Bitmap) Without(other Bitmap) Bitmap {
	rest := slices.Clone(b)
	for i := range min(len(rest), len(other)) {
		rest[i] &^= other[i]
	}
	return rest
}

func (b *Bitmap) grow(size int) {
	if size > len(*b) {
		*b = append(*b, make([]byte, size-len(*b))...)
	}
}
