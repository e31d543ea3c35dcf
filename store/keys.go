package store

// A pieceKey hashes an idempotency key, the options, and a body up to the end of one of its pieces.
// So two senders that use one key for different bodies do not collide. Zero is no key.
type pieceKey uint64

const (
	firstPiece pieceKey = 1

	// MaxIdempotencyKeys is how many of the newest keys are remembered.
	MaxIdempotencyKeys = 10_000
	// maxPieceKeys bounds the memory if the bodies are huge: it is 32 GiB of them.
	maxPieceKeys = 1 << 17
)

func newPieceKey(hash uint64, isFirst bool) pieceKey {
	key := pieceKey(hash)&^firstPiece | 2
	if isFirst {
		key |= firstPiece
	}
	return key
}

// A keyRing remembers the pieces of the newest bodies that had a key.
type keyRing struct {
	order  []pieceKey
	known  map[pieceKey]struct{}
	bodies int
}

func (r *keyRing) has(key pieceKey) bool {
	_, known := r.known[key]
	return known
}

func (r *keyRing) add(key pieceKey) {
	if key == 0 || r.has(key) {
		return
	}
	if r.known == nil {
		r.known = map[pieceKey]struct{}{}
	}
	r.order, r.known[key], r.bodies = append(r.order, key), struct{}{}, r.bodies+int(key&firstPiece)
	for r.bodies > MaxIdempotencyKeys || len(r.order) > maxPieceKeys {
		delete(r.known, r.order[0])
		r.order, r.bodies = r.order[1:], r.bodies-int(r.order[0]&firstPiece)
	}
}
