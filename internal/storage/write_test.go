package storage_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"edgelog/internal/parse"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

func (f *fixture) writeBatch(batch store.Batch) store.Receipt {
	f.t.Helper()
	receipt, err := f.Write(f.t.Context(), batch)
	f.must(err)
	f.must(receipt.Sync())
	return receipt
}

func TestPositionsOutliveTheirLog(t *testing.T) {
	f := newFixture(t, parts.Options{})
	at := func(name, value string) store.Position { return store.Position{Name: name, Value: []byte(value)} }
	f.writeBatch(store.Batch{Lines: []byte("one\n"), Positions: []store.Position{at("file/a", "4"), at("file/b", "1"), at("kafka/0", "7")}})
	f.writeBatch(store.Batch{Positions: []store.Position{at("file/a", "9"), at("file/b", "")}})
	for _, step := range []func(){func() {}, f.crash, f.seal, f.crash, f.restart} {
		step()
		if got := f.Positions("file/"); !reflect.DeepEqual(got, map[string][]byte{"file/a": []byte("9")}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestPositionsAloneDoNotGrowTheLogForEver(t *testing.T) {
	f := newFixture(t, parts.Options{Memory: 64 << 10})
	for n := range 2000 {
		_, err := f.Write(t.Context(), store.Batch{Positions: []store.Position{{Name: "offset", Value: fmt.Append(nil, n)}}})
		f.must(err)
	}
	logs := 0
	for path, data := range f.image() {
		if strings.HasSuffix(path, ".log") {
			logs += len(data)
		}
	}
	if f.restart(); logs > 32<<10 || string(f.Positions("")["offset"]) != "1999" {
		t.Errorf("%d bytes of logs, and %q", logs, f.Positions(""))
	}
}

func TestKeyedBatchIsStoredOnce(t *testing.T) {
	f := newFixture(t, parts.Options{})
	batch := store.Batch{Key: "k", Messages: []parse.Message{{Body: []byte(`{"level":"info"}`)}}}
	other := store.Batch{Key: "k", Messages: []parse.Message{{Body: []byte(`{"level":"error"}`)}}}
	if first, again, next := f.writeBatch(batch), f.writeBatch(batch), f.writeBatch(other); first.Accepted != 1 || first.Urgent ||
		again.Accepted != 0 || again.Replayed != 1 || next.Accepted != 1 || !next.Urgent {
		t.Errorf("got %+v, %+v, %+v", first, again, next)
	}
}
