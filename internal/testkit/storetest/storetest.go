// Package storetest helps the tests that work through the store's front door.
package storetest

import (
	"testing"

	"edgelog/store"
)

// Seal turns the records so far into segments, and merges nothing.
func Seal(t testing.TB, db *store.Store) error {
	_, err := db.Compact(t.Context(), store.CompactOptions{OnlySeal: true})
	return err
}
