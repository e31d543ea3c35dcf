package storage_test

import (
	"bytes"
	"testing"
)

func TestAnObjectThatExpiresDuringACheckIsNoDamage(t *testing.T) {
	for _, expires := range []bool{true, false} {
		f := erasable(t)
		f.writeSegments(numbered(0, 30), 1)
		f.flushAll()
		f.tier.onOpen = func() {
			if expires {
				f.must(f.Discard(t.Context(), f.Segments()[0].ID))
			}
			object := f.tier.list()[0]
			f.tier.objects.Store(object.Name, memoryObject{bytes.NewReader(nil), object, nil})
		}
		result, err := f.Check(t.Context(), true)
		if f.must(err); (len(result.Problems) == 0) != expires {
			t.Errorf("expires: %v; problems: %q", expires, result.Problems)
		}
	}
}
