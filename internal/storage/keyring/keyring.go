// Package keyring remembers which pieces of the newest bodies with an idempotency key are stored.
package keyring

// A Key hashes an idempotency key, the options, and a body up to the end of one of its pieces.
// So two senders that use one key for different bodies do not collide. Zero is no key.
type Key uint64

const (
	firstPiece Key = 1

	// maxBodies is how many of the newest idempotency keys are remembered.
	maxBodies = 10_000
	// maxKeys bounds the memory if the bodies are huge: it is 32 GiB of them.
	maxKeys = 1 << 17
)

// NewKey makes the key of a piece, which may be the first of its body.
func NewKey(hash uint64, isFirst bool) Key {
	key := Key(hash)&^firstPiece | 2
	if isFirst {
		key |= firstPiece
	}
	return key
}

// A Ring is empty at first.
type Ring struct {
	order  []Key
	known  map[Key]struct{}
	bodies int
}

// All lists the keys, oldest first, until the next Add.
func (r *Ring) All() []Key { return r.order }

// Has reports whether a key is remembered.
func (r *Ring) Has(key Key) bool {
	_, known := r.known[key]
	return known
}

// Add remembers a key, and forgets the oldest ones past the bounds.
func (r *Ring) Add(key Key) {
	if key == 0 || r.Has(key) {
		return
	}
	if r.known == nil {
		r.known = map[Key]struct{}{}
	}
	r.order, r.known[key], r.bodies = append(r.order, key), struct{}{}, r.bodies+int(key&firstPiece)
	for r.bodies > maxBodies || len(r.order) > maxKeys {
		delete(r.known, r.order[0])
		r.order, r.bodies = r.order[1:], r.bodies-int(r.order[0]&firstPiece)
	}
}
