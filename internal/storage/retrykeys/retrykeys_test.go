package retrykeys

import (
	"slices"
	"testing"
)

func TestEachKindHasItsOwnBound(t *testing.T) {
	var r Ring
	imported := NewKey(0, true)
	r.Add(imported)
	for i := range uint64(2 * maxRecordIDs) {
		r.Add(RequestKey(i << 3))
		r.Add(RecordKey(i << 3))
	}
	const last = (2*maxRecordIDs - 1) << 3
	if !r.Has(imported) || !r.Has(RequestKey(last)) || !r.Has(RecordKey(last)) || r.Has(RequestKey(0)) || r.Has(RecordKey(0)) {
		t.Error("the ring should have the import and the newest of the others, and not their oldest")
	}
	if want := 1 + maxRequests + maxRecordIDs; len(r.All()) != want || len(r.known) != want {
		t.Errorf("it lists %d keys and knows %d, want %d", len(r.All()), len(r.known), want)
	}
	r.Add(Forget)
	if !slices.Equal(r.All(), []Key{imported}) || len(r.known) != 1 {
		t.Errorf("after Forget it lists %d keys and knows %d, want only the import", len(r.All()), len(r.known))
	}
}
