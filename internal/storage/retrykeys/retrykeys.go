// Package retrykeys remembers the newest writes by hash, so that a retry stores nothing twice.
package retrykeys

import "slices"

// A Key identifies a write that was stored. Its two lowest bits are its kind, and the rest is a hash. Zero is no key.
type Key uint64

const (
	recordID   Key = iota // a record that its sender gave an id
	request               // a batch that came with no idempotency key
	laterPiece            // a later part of a body that came with an idempotency key
	firstPiece
	kindMask = firstPiece

	// Forget is a command rather than a key: adding it clears every request key and record id.
	Forget = request
)

// Each kind has bounds of its own, so that a busy shipper cannot push out the keys of an import.
const (
	maxBodies    = 10_000
	maxPieces    = 1 << 17 // bounds the memory if the bodies are huge: it is 32 GiB of them
	maxRequests  = 10_000
	maxRecordIDs = 30_000
)

// NewKey makes the key of a piece, which may be the first of its body. The hash covers the idempotency key, the
// options, and the body up to the end of the piece, so two senders that use one key for different bodies do not collide.
func NewKey(hash uint64, isFirst bool) Key {
	if isFirst {
		return Key(hash)&^kindMask | firstPiece
	}
	return Key(hash)&^kindMask | laterPiece
}

// nonZero keeps a hash from being taken for no key, or for Forget.
const nonZero = kindMask + 1

// RequestKey makes the key of a batch that is known by its content alone.
func RequestKey(hash uint64) Key { return keyOf(hash, request) }

// RecordKey makes the key of a record's id.
func RecordKey(hash uint64) Key { return keyOf(hash, recordID) }

func keyOf(hash uint64, kind Key) Key { return Key(hash)&^kindMask | nonZero | kind }

// A Ring holds the most recent keys of each kind. The zero value is empty and ready to use.
type Ring struct {
	pieces, requests, recordIDs []Key // oldest first
	known                       map[Key]struct{}
	bodies                      int // how many of the pieces are the first of their body
}

// All lists the keys in an order in which adding them gives the same ring.
func (r *Ring) All() []Key { return slices.Concat(r.pieces, r.requests, r.recordIDs) }

// Has reports whether a key is remembered.
func (r *Ring) Has(key Key) bool {
	_, known := r.known[key]
	return known
}

// CanForget reports whether adding Forget would change anything.
func (r *Ring) CanForget() bool { return len(r.requests)+len(r.recordIDs) > 0 }

// Add remembers a key, and forgets the oldest ones of its kind that are past the bounds.
func (r *Ring) Add(key Key) {
	if key == Forget {
		r.requests, r.recordIDs = r.keepNewest(r.requests, 0), r.keepNewest(r.recordIDs, 0)
		return
	}
	if key == 0 || r.Has(key) {
		return
	}
	if r.known == nil {
		r.known = map[Key]struct{}{}
	}
	r.known[key] = struct{}{}
	switch key & kindMask {
	case recordID:
		r.recordIDs = r.keepNewest(append(r.recordIDs, key), maxRecordIDs)
	case request:
		r.requests = r.keepNewest(append(r.requests, key), maxRequests)
	default:
		r.addPiece(key)
	}
}

func (r *Ring) addPiece(key Key) {
	r.pieces = append(r.pieces, key)
	if key&kindMask == firstPiece {
		r.bodies++
	}
	for r.bodies > maxBodies || len(r.pieces) > maxPieces {
		if r.pieces[0]&kindMask == firstPiece {
			r.bodies--
		}
		r.pieces = r.keepNewest(r.pieces, len(r.pieces)-1)
	}
}

func (r *Ring) keepNewest(keys []Key, count int) []Key {
	for ; len(keys) > count; keys = keys[1:] {
		delete(r.known, keys[0])
	}
	return keys
}
