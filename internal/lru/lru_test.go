package lru

import (
	"fmt"
	"testing"
)

func TestEntriesAreEvictedInOrderOfUse(t *testing.T) {
	var m Map[string, int]
	for i, key := range []string{"a", "b", "c", "d", "b"} {
		m.Put(key, i)
	}
	m.Get("a")
	m.Remove("d")
	if _, found := m.Get("d"); found {
		t.Error("found an entry that was removed")
	}
	var evicted string
	for key, value := range m.OldestFirst() {
		evicted += fmt.Sprint(key, value, " ")
		m.Remove(key)
	}
	if evicted != "c2 b4 a0 " || m.Len() != 0 {
		t.Errorf("evicted %q, and %d are left", evicted, m.Len())
	}
}
