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

// Trimmed returns the set without the zeros at its end, and nil if it is empty.
func (b Bitmap) Trimmed() Bitmap {
	for len(b) > 0 && b[len(b)-1] == 0 {
		b = b[:len(b)-1]
	}
	if len(b) == 0 {
		return nil
	}
	return b
}

// And returns what is in both sets, and nil if that is nothing.
func (b Bitmap) And(other Bitmap) Bitmap {
	both := make(Bitmap, min(len(b), len(other)))
	for i := range both {
		both[i] = b[i] & other[i]
	}
	return both.Trimmed()
}

// Or returns what is in either set. It changes neither, and may return one of them.
func (b Bitmap) Or(other Bitmap) Bitmap {
	switch {
	case len(b) == 0:
		return other
	case len(other) == 0 || len(b) == len(other) && &b[0] == &other[0]:
		return b
	}
	either := slices.Clone(b)
	either.Union(other)
	return either
}
