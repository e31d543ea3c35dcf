package fleet_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// A testFleet is real stores that a hub's store asks directly.
type testFleet struct {
	testing.TB
	hub      *store.Store
	bucket   string
	stores   map[string]*store.Store
	answer   func(gateway string, request []byte) []byte // if it gives a reply, the store is not asked
	received atomic.Int64
	requests atomic.Int64
}

func newFleet(t testing.TB, names ...string) *testFleet {
	f := &testFleet{TB: t, bucket: "file://" + t.TempDir(), stores: map[string]*store.Store{}}
	open := func(options store.Options) *store.Store {
		options.ShortLived = true
		db := testkit.Must(store.Open(t.TempDir(), options))
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	for _, name := range names {
		f.stores[name] = open(store.Options{Gateway: name, Cold: f.bucket})
	}
	f.hub = open(store.Options{Gateways: f})
	return f
}

func (f *testFleet) Bucket() string     { return f.bucket }
func (f *testFleet) Enrolled() []string { return slices.Sorted(maps.Keys(f.stores)) }
func (f *testFleet) Streams() []string  { return nil }

func (f *testFleet) Ask(ctx context.Context, gateway string, request []byte) (io.ReadCloser, error) {
	f.requests.Add(1)
	if f.answer != nil {
		if reply := f.answer(gateway, request); reply != nil {
			return io.NopCloser(bytes.NewReader(reply)), nil
		}
	}
	var reply bytes.Buffer
	err := store.FleetOf(f.stores[gateway]).Answer(ctx, bytes.NewReader(request), &reply)
	f.received.Add(int64(reply.Len()))
	return io.NopCloser(&reply), err
}

func (f *testFleet) all() context.Context {
	return store.WithinFleet(f.Context(), []string{"*"}, time.Minute)
}

func (f *testFleet) append(gateway, lines string) {
	testkit.Must(f.stores[gateway].Append(f.Context(), strings.NewReader(lines), store.AppendOptions{}))
}

func (f *testFleet) flush(gateway string) {
	testkit.Must(f.stores[gateway].Flush(f.Context(), store.FlushOptions{OlderThan: new(time.Duration(0))}))
}

func (f *testFleet) sql(statement string) (rows string, gaps []store.Gap) {
	result, err := f.hub.SQL(f.all(), statement, store.SQLOptions{}, func(row store.Row) error {
		rows += fmt.Sprintln(row.Values)
		return nil
	})
	testkit.Check(f, err)
	return rows, result.Incomplete
}

var start = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func line(second int, device string, id int) string {
	return fmt.Sprintf(`{"ts":%q,"device":%q,"msg":"id%d","temp":%d,"serial":"%x"}`+"\n", start.Add(time.Duration(second)*time.Second).Format(time.RFC3339), device, id, id%40, rand.Uint64())
}

// Times are shared by many records of every gateway, and some filters cannot be sent, so answers take many rounds.
func TestPagesHaveEachRecordOnceAndInOrder(t *testing.T) {
	testkit.Slow(t)
	type sent struct {
		gateway    string
		second, id int
	}
	random := rand.New(rand.NewPCG(19, 2))
	f := newFleet(t, "a", "b", "c", "d")
	var model []sent
	for step := range 40 {
		gateway := f.Enrolled()[random.IntN(4)]
		var lines strings.Builder
		for range random.IntN(400) {
			r := sent{gateway, random.IntN(60), len(model)}
			model = append(model, r)
			lines.WriteString(line(r.second, fmt.Sprint("pump-", r.id%3), r.id))
		}
		if f.append(gateway, lines.String()); step < 16 && step%2 == 0 {
			f.flush(gateway)
		} else if step%3 == 0 {
			testkit.Must(f.stores[gateway].Compact(t.Context(), store.CompactOptions{OnlySeal: true}))
		}
	}
	for range 12 {
		q := store.Query{Limit: []int{0, 7, 90, 2000}[random.IntN(4)], Forward: random.IntN(2) == 0, Since: start.Add(time.Duration(random.IntN(30)) * time.Second)}
		every := []int{1, 3, 61}[random.IntN(3)]
		if q.Limit == 7 {
			every = 61
		}
		q.WhereDetail, q.Where = true, func() store.RowFilter {
			return func(b *store.Block, rows []uint32) ([]uint32, error) {
				return slices.DeleteFunc(rows, func(row uint32) bool {
					r, _ := b.Record(row, nil)
					return idOf(&r)%every != 0
				}), nil
			}
		}
		var got []sent
		for {
			before := len(got)
			result, err := f.hub.Query(f.all(), q, func(r *store.Record) error {
				got = append(got, sent{r.Gateway, int(r.Time().Sub(start).Seconds()), idOf(r)})
				return nil
			})
			if err != nil || result.Incomplete != nil || result.Next != nil && len(got)-before != q.Limit {
				t.Fatalf("a page of %d for a limit of %d: %+v, %v", len(got)-before, q.Limit, result, err)
			}
			if q.After = result.Next; q.After == nil {
				break
			}
			if random.IntN(30) == 0 { // a cursor outlasts it
				f.flush("d")
			}
		}
		if !q.Forward {
			slices.Reverse(got)
		}
		if !slices.IsSortedFunc(got, func(a, b sent) int { return cmp.Compare(a.second, b.second) }) {
			t.Fatal("the records are out of order")
		}
		slices.SortFunc(got, func(a, b sent) int { return cmp.Compare(a.id, b.id) })
		want := slices.DeleteFunc(slices.Clone(model), func(r sent) bool { return r.id%every != 0 || r.second < int(q.Since.Sub(start).Seconds()) })
		if !slices.Equal(got, want) {
			t.Fatalf("limit %d, every %d: got %d records; want %d", q.Limit, every, len(got), len(want))
		}
	}
}

func idOf(r *store.Record) (id int) {
	_, _ = fmt.Sscanf(r.Msg, "id%d", &id)
	return id
}

func TestOnlyWhatIsNeededCrossesTheLink(t *testing.T) {
	f := newFleet(t, "a")
	var lines strings.Builder
	for id := range 20_000 {
		lines.WriteString(line(id, fmt.Sprint("pump-", id%5), id))
	}
	f.append("a", lines.String())
	testkit.Must(f.stores["a"].Compact(t.Context(), store.CompactOptions{}))
	cost := func(statement, want string) int64 {
		t.Helper()
		f.received.Store(0)
		f.requests.Store(0)
		if rows, gaps := f.sql(statement); rows != want+"\n" || gaps != nil || f.requests.Load() != 1 {
			t.Fatalf("%s: %q and %v in %d requests", statement, rows, gaps, f.requests.Load())
		}
		return f.received.Load()
	}
	whole := cost("SELECT count(fields) FROM logs", "[20000]")
	for _, each := range []struct {
		why, statement, want string
		share                int64
	}{
		{"one column", "SELECT max(temp) FROM logs", "[39]", 5},
		{"a condition that only SQL can say", "SELECT count(fields) FROM logs WHERE temp * 2 = 14", "[500]", 10},
		{"a limit", "SELECT msg, length(serial) > 0 FROM logs WHERE temp + 1 = 3 ORDER BY ts DESC LIMIT 1", "[id19962 true]", 100},
		{"the same again, over a range that covers it", "SELECT count(fields) FROM logs WHERE ts > '2026-01-01'", "[20000]", 500},
	} {
		if bytes := cost(each.statement, each.want); bytes > whole/each.share {
			t.Errorf("%s took %d bytes, and everything %d", each.why, bytes, whole)
		}
	}
	cost("SELECT count(fields) FROM logs WHERE ts >= '2026-03-01T00:00:10Z'", "[19990]")
	testkit.Must(f.stores["a"].Delete(t.Context(), store.Deletion{Filter: store.Where("device = 'pump-0'")}))
	cost("SELECT count(fields) FROM logs", "[16000]")
	f.flush("a")
	if bytes := cost("SELECT count(serial) FROM logs", "[16000]"); bytes > 1000 {
		t.Errorf("what was uploaded took %d bytes", bytes)
	}
}

func TestADeletionNeverDoublesWhatItKeeps(t *testing.T) {
	const devices, each = 12, 30
	f := newFleet(t, "a")
	for part := range 3 {
		var lines strings.Builder
		for id := range devices * each {
			lines.WriteString(line(part*1000+id, fmt.Sprint("pump-", id%devices), id))
		}
		if f.append("a", lines.String()); part < 2 {
			f.flush("a")
		}
	}
	var deleted atomic.Int64
	var deleting sync.WaitGroup
	defer deleting.Wait()
	deleting.Go(func() {
		for device := range devices - 1 {
			testkit.Must(f.stores["a"].Delete(t.Context(), store.Deletion{Filter: store.Where(fmt.Sprintf("device = 'pump-%d'", device))}))
			deleted.Add(1)
		}
	})
	for gone := 0; gone < devices-1; {
		gone = int(deleted.Load())
		rows, gaps := f.sql("SELECT count(*) - count(DISTINCT serial), count(*) FILTER (WHERE device = 'pump-11'), count(DISTINCT device) FROM logs")
		var doubled, kept, left int
		testkit.Must(fmt.Sscanf(rows, "[%d %d %d]", &doubled, &kept, &left))
		// An object may go between a gateway's naming it and the hub's reading it. The answer then says so.
		if doubled > 0 || left > devices-gone || kept != 3*each && (gaps == nil || gone == devices-1) {
			t.Fatalf("after %d deletions: %s %v", gone, rows, gaps)
		}
	}
}

func TestManyLaggardsTakeFewLines(t *testing.T) {
	f := newFleet(t)
	for i := range 300 {
		f.stores[fmt.Sprintf("gw-%03d", i)] = nil
	}
	f.answer = func(string, []byte) []byte { return []byte{} }
	_, gaps := f.sql("SELECT count(*) FROM logs")
	if len(gaps) != 11 || gaps[0].Gateway != "gw-000" || gaps[0].Cause != scan.GatewayAway || !strings.Contains(gaps[10].Detail, "290 more gateways: gw-010") {
		t.Errorf("the gaps are %v", gaps)
	}
}

func TestUploadsUnderAGatewaysNameAreFoundAfterAnAnswer(t *testing.T) {
	f := newFleet(t, "a")
	f.append("a", line(1, "pump", 1))
	f.flush("a")
	f.sql("SELECT count(*) FROM logs")
	clone := testkit.Must(store.Open(t.TempDir(), store.Options{Gateway: "a", Cold: f.bucket, ShortLived: true}))
	defer func() { _ = clone.Close() }()
	testkit.Must(clone.Append(t.Context(), strings.NewReader(line(2, "pump", 2)), store.AppendOptions{}))
	testkit.Must(clone.Flush(t.Context(), store.FlushOptions{OlderThan: new(time.Duration(0))}))
	if names, _ := store.FleetOf(f.hub).Unclaimed(f.all()); !slices.Equal(names, []string{"a"}) {
		t.Errorf("%q have unclaimed objects", names)
	}
}

func TestAReplacedGatewayKeepsItsUploads(t *testing.T) {
	f := newFleet(t, "a")
	expect := func(count int, unclaimed ...string) {
		t.Helper()
		rows, gaps := f.sql("SELECT count(*) FROM logs")
		if names, unchecked := store.FleetOf(f.hub).Unclaimed(f.all()); len(unchecked) > 0 || rows != fmt.Sprintf("[%d]\n", count) || gaps != nil || !slices.Equal(names, unclaimed) {
			t.Fatalf("it counts %s with %v, and %q have unclaimed objects; want %d and %q", rows, gaps, names, count, unclaimed)
		}
	}
	f.append("a", line(1, "pump", 1)+line(2, "pump", 2))
	f.flush("a")
	expect(2)

	successor := testkit.Must(store.Open(t.TempDir(), store.Options{Gateway: "a", Cold: f.bucket, ShortLived: true}))
	defer func() { _ = successor.Close() }()
	f.stores["a"] = successor
	f.append("a", line(3, "pump", 3))
	expect(3, "a")
	f.flush("a")
	expect(3, "a")
	for _, takeOver := range []bool{false, true} {
		testkit.Must(successor.Restore(t.Context(), store.RestoreOptions{Gateway: "a", TakeOver: takeOver, Force: true}))
		expect(3)
	}
}
