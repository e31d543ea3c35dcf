package audit_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"edgelog/internal/audit"
	"edgelog/store"
)

type written struct {
	mutex  sync.Mutex
	events []audit.Event
	bytes  int
}

func (w *written) Write(_ context.Context, b store.Batch) (store.Receipt, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var e audit.Event
	err := json.Unmarshal(b.Lines, &e)
	w.events, w.bytes = append(w.events, e), max(w.bytes, len(b.Lines))
	return store.Receipt{}, err
}

func TestFloodIsCountedAndHidesNoChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const refusals = 36000
		db := new(written)
		trail := audit.New(db, slog.New(slog.DiscardHandler))
		for range refusals { // for an hour
			trail.Record(audit.Event{Kind: audit.Refusal, Action: "query", Who: "somebody", Detail: strings.Repeat("x", 9000), Result: audit.Refused})
			time.Sleep(100 * time.Millisecond)
		}
		trail.Record(audit.Event{Kind: audit.Change, Action: "delete", Who: "ops", Result: audit.Done})
		trail.Close()

		counts := map[audit.Kind]int{}
		for _, e := range db.events {
			counts[e.Kind] += max(e.Omitted, 1)
		}
		if counts[audit.Refusal] != refusals || counts[audit.Change] != 1 || len(db.events) > 20+60+7+1 || db.bytes > 1000 {
			t.Errorf("%d records of up to %d bytes stand for %v", len(db.events), db.bytes, counts)
		}
	})
}
