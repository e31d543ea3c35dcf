package store_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/store"
)

const pumps = `{"ts":"2025-06-01T08:00:00Z","device":"pump-7","msg":"started","amps":2}
{"ts":"2025-06-01T08:05:00Z","device":"pump-9","msg":"stalled","amps":12.5}
`

var flushAll = store.FlushOptions{OlderThan: new(time.Duration)}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, options store.Options) *store.Store {
	t.Helper()
	db, err := store.Open(dir, options)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() }) // the test may have closed it
	return db
}

func add(t *testing.T, db *store.Store, lines string) {
	t.Helper()
	_, err := db.Append(t.Context(), strings.NewReader(lines), store.AppendOptions{})
	check(t, err)
}

func flush(t *testing.T, db *store.Store) {
	t.Helper()
	_, err := db.Flush(t.Context(), flushAll)
	check(t, err)
}

func wantMessages(t *testing.T, db *store.Store, want ...string) {
	t.Helper()
	var got []string
	result, err := db.Query(t.Context(), store.Query{Forward: true}, func(r *store.Record) error {
		got = append(got, r.Msg)
		return nil
	})
	if err != nil || len(result.Incomplete) > 0 || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v, %v; want %q", got, result.Incomplete, err, want)
	}
}

func TestCSVInAndSQLOut(t *testing.T) {
	db := open(t, t.TempDir(), store.Options{})
	options := store.AppendOptions{Options: store.ParseOptions{Format: store.FormatCSV, Keys: store.PartKeys{Device: "unit"}}}
	_, err := db.Append(t.Context(), strings.NewReader("unit,amps\na,1.5\na,2\n"), options)
	check(t, err)
	var row []store.Value
	_, err = db.SQL(t.Context(), "SELECT device, count(*), sum(amps) FROM logs GROUP BY 1", store.SQLOptions{}, func(r store.Row) error {
		for _, value := range r.Values {
			row = append(row, value.Clone())
		}
		return nil
	})
	if check(t, err); len(row) != 3 || row[0].Text() != "a" || row[1].Kind != store.KindInt || row[1].Int() != 2 || row[2].Float() != 3.5 {
		t.Errorf("got %v", row)
	}
}

func TestZeroOptionsAnswerWhileADeletionIsPending(t *testing.T) {
	dir, tier := t.TempDir(), t.TempDir()
	db := open(t, dir, store.Options{Cold: "file://" + tier, ShortLived: true})
	add(t, db, pumps)
	flush(t, db)
	check(t, os.Rename(tier, tier+"-away"))
	deleted, err := db.Delete(t.Context(), store.Deletion{Filter: store.Where("amps > 10")})
	if check(t, err); deleted.Pending == nil {
		t.Fatal("the deletion finished without its tier")
	}
	check(t, errors.Join(db.Close(), os.Rename(tier+"-away", tier)))
	wantMessages(t, open(t, dir, store.Options{}), "started")
}

func TestRestoreAndExport(t *testing.T) {
	tier, lake := "file://"+t.TempDir(), t.TempDir()
	old := open(t, t.TempDir(), store.Options{Cold: tier, Gateway: "plant-7"})
	add(t, old, pumps)
	flush(t, old)

	db := open(t, t.TempDir(), store.Options{Cold: tier, Gateway: "spare"})
	if _, err := db.Restore(t.Context(), store.RestoreOptions{Gateway: "plant-8"}); !errors.Is(err, store.ErrNoGateway) {
		t.Errorf("for a wrong name: %v", err)
	}
	if _, err := db.Restore(t.Context(), store.RestoreOptions{TakeOver: true}); !errors.Is(err, store.ErrMayBeRunning) {
		t.Errorf("for a gateway that has just uploaded: %v", err)
	}
	restored, err := db.Restore(t.Context(), store.RestoreOptions{TakeOver: true, Force: true})
	if check(t, err); restored.Name != "plant-7" || restored.Records != 2 || !restored.TakenOver {
		t.Errorf("got %+v", restored)
	}
	wantMessages(t, db, "started", "stalled")

	for _, want := range []int64{2, 0} {
		exported, err := db.Export(t.Context(), store.ExportOptions{To: "file://" + lake})
		if check(t, err); exported.Records != want {
			t.Errorf("exported %+v; want %d records", exported, want)
		}
	}
	if files, _ := filepath.Glob(lake + "/stream=logs/date=2025-06-01/*.parquet"); len(files) != 1 {
		t.Errorf("the files are %q", files)
	}
}

func TestNamedSubscriptionGoesOnAfterAFlushAndARestart(t *testing.T) {
	dir, options := t.TempDir(), store.Options{Cold: "file://" + t.TempDir()}
	read := func(db *store.Store, want ...string) {
		t.Helper()
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		var got []string
		err := db.Subscribe(ctx, store.Subscription{Name: "test"}, func(d *store.Delivery) error {
			for _, r := range d.Records {
				got = append(got, r.Msg)
			}
			if len(got) >= len(want) {
				stop()
			}
			return nil
		})
		if !errors.Is(err, context.Canceled) || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	db := open(t, dir, options)
	read(db)
	add(t, db, pumps)
	read(db, "started", "stalled")
	add(t, db, `{"ts":"2025-06-01T07:00:00Z","msg":"late"}`+"\n"+`{"ts":"2025-06-01T06:00:00Z","msg":"later"}`)
	flush(t, db)
	check(t, db.Close())
	read(open(t, dir, options), "late", "later")
}

func TestErrorsNameGoAndNotCommands(t *testing.T) {
	_, err := open(t, t.TempDir(), store.Options{}).Flush(t.Context(), flushAll)
	if !errors.Is(err, store.ErrInvalid) || !strings.Contains(err.Error(), "Options.Cold") || strings.Contains(err.Error(), "--") {
		t.Errorf("got %v", err)
	}
}

func TestTailsAreBoundedAndEndWithTheStore(t *testing.T) {
	db := open(t, t.TempDir(), store.Options{})
	var subscribe func(depth int) error
	subscribe = func(depth int) error {
		return db.Subscribe(t.Context(), store.Subscription{}, func(*store.Delivery) error {
			err := subscribe(depth + 1)
			if errors.Is(err, store.ErrBusy) && depth == 16 {
				return db.Close()
			}
			return err
		})
	}
	if err := subscribe(1); !errors.Is(err, store.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
