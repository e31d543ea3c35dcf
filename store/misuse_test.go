package store_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"edgelog/store"
)

func TestABlankFilterDeletesNothing(t *testing.T) {
	db := open(t, t.TempDir(), store.Options{})
	add(t, db, pumps)
	noText, stalled := store.Filter{Text: &store.FilterText{}}, store.Filter{Text: &store.FilterText{Contains: "stalled"}}
	for name, filter := range map[string]store.Filter{
		"zero":           {},
		"no text":        noText,
		"no devices":     {Devices: []string{}},
		"no conditions":  {All: []store.Filter{}},
		"blank parts":    {All: []store.Filter{{}, noText}},
		"a blank choice": {Any: []store.Filter{stalled, noText}},
		"a zero time":    {Until: time.Time{}.Local()},
	} {
		if result, err := db.Delete(t.Context(), store.Deletion{Filter: filter}); !errors.Is(err, store.ErrInvalid) {
			t.Errorf("%s: deleted %d, %v", name, result.Records, err)
		}
	}
	wantMessages(t, db, "started", "stalled")

	_, err := db.Delete(t.Context(), store.Deletion{Filter: store.Filter{All: []store.Filter{{}, {Any: []store.Filter{stalled}}}}})
	check(t, err)
	wantMessages(t, db, "started")
}

func TestOpenRefusesAFolderWithNoName(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := store.Open("", store.Options{})
	if made, _ := os.ReadDir("."); !errors.Is(err, store.ErrInvalid) || len(made) > 0 {
		t.Errorf("got %v, and the files %v", err, made)
	}
}

func TestCheckAndOpenAgreeOnBadOptions(t *testing.T) {
	for name, options := range map[string]store.Options{
		"memory":    {Memory: -1},
		"disk":      {Disk: 1},
		"route":     {Routes: []store.Route{{When: "amps >", Stream: "motors"}}},
		"drop when": {Streams: map[string]store.Stream{"motors": {DropWhen: "amps >"}}},
	} {
		_, err := store.Open(t.TempDir(), options)
		if checked := options.Check(); !errors.Is(err, store.ErrInvalid) || !errors.Is(checked, store.ErrInvalid) {
			t.Errorf("%s: Open gives %v, and Check %v", name, err, checked)
		}
	}
}

func TestNoCallStartsAfterItsContextOrTheStoreHasEnded(t *testing.T) {
	tier := "file://" + t.TempDir()
	db := open(t, t.TempDir(), store.Options{Cold: tier})
	add(t, db, pumps)
	wantAll := func(ctx context.Context, want error) {
		t.Helper()
		for name, err := range map[string]error{
			"Append":    errorOf(db.Append(ctx, strings.NewReader(pumps), store.AppendOptions{})),
			"Query":     errorOf(db.Query(ctx, store.Query{}, func(*store.Record) error { return nil })),
			"SQL":       errorOf(db.SQL(ctx, "SELECT 1", store.SQLOptions{}, func(store.Row) error { return nil })),
			"Subscribe": db.Subscribe(ctx, store.Subscription{Name: "late"}, func(*store.Delivery) error { return errors.New("delivered") }),
			"Flush":     errorOf(db.Flush(ctx, flushAll)),
			"Compact":   errorOf(db.Compact(ctx, store.CompactOptions{})),
			"Delete":    errorOf(db.Delete(ctx, store.Deletion{Filter: store.Where("amps > 0")})),
			"Check":     errorOf(db.Check(ctx, store.CheckOptions{})),
			"Forget":    errorOf(db.Forget(ctx, tier, false)),
			"Export":    errorOf(db.Export(ctx, store.ExportOptions{To: tier + "/lake"})),
			"Restore":   errorOf(db.Restore(ctx, store.RestoreOptions{})),
		} {
			if !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	wantAll(cancelled, context.Canceled)
	wantMessages(t, db, "started", "stalled")
	if positions := db.Positions(""); len(positions) > 0 {
		t.Errorf("stored the positions %v", positions)
	}

	check(t, db.Close())
	wantAll(t.Context(), store.ErrClosed)
	if err := db.Reconfigure(store.Options{}); !errors.Is(err, store.ErrClosed) {
		t.Errorf("Reconfigure: got %v", err)
	}
}

func errorOf[T any](_ T, err error) error { return err }
