package explore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

var epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

func open(t *testing.T) *store.Store {
	db := testkit.Must(store.Open(t.TempDir(), store.Options{ShortLived: true}))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func line(second int, device, msg string) string {
	return fmt.Sprintf(`{"ts":%d,"device":%q,"msg":%q}`+"\n", epoch.Unix()+int64(second), device, msg)
}

func add(t *testing.T, db *store.Store, stream string, count int, next func(i int) string) {
	var body strings.Builder
	for i := range count {
		body.WriteString(next(i))
	}
	testkit.Must(db.Append(t.Context(), strings.NewReader(body.String()), store.AppendOptions{Stream: stream}))
}

// seeded has many equal times, in two streams, in segments and in the head.
func seeded(t *testing.T) *store.Store {
	db, r := open(t), rand.New(rand.NewPCG(1, 1))
	for batch := range 5 {
		add(t, db, []string{"logs", "other"}[batch%2], 60, func(int) string {
			return line(r.IntN(100), []string{"a", "ab", "a*"}[r.IntN(3)], []string{"panic", "tick", "tick", "tock", "sent 1", "sent 2"}[r.IntN(6)])
		})
		if batch < 3 && storetest.Seal(t, db) != nil {
			t.Fatal("cannot seal")
		}
	}
	return db
}

func records(t *testing.T, db *store.Store, q store.Query) (all []store.Record) {
	testkit.Must(db.Query(t.Context(), q, func(r *store.Record) error {
		all = append(all, *r)
		return nil
	}))
	return all
}

// pages follows the cursors to the end, and describes each record that is shown.
func pages(t *testing.T, db *store.Store, q store.Query, view View) (shown []string) {
	for more := true; more; more = q.After != nil {
		findings := 0
		result := testkit.Must(Find(t.Context(), db, q, view, func(f *Finding) error {
			findings, view.Origin = findings+1, f.Cursor().Origin
			for _, r := range slices.Concat(f.Leading, []store.Record{*f.Match}, f.Trailing) {
				if f.Count > 0 {
					shown = append(shown, fmt.Sprint(r, f.Count, f.First, f.Last))
				} else {
					shown = append(shown, fmt.Sprint(r, r.Place == f.Match.Place))
				}
			}
			return nil
		}))
		if q.After = result.Next; findings == 0 || q.After != nil && findings != q.Limit || result.Incomplete != nil {
			t.Fatalf("a page has %d findings for a limit of %d: %+v", findings, q.Limit, result)
		}
	}
	return shown
}

func TestContextMatchesTheModel(t *testing.T) {
	db := seeded(t)
	all := records(t, db, store.Query{Forward: true})
	q := store.Query{Text: []string{"panic"}, Since: epoch.Add(10 * time.Second), Until: epoch.Add(90 * time.Second)}
	isMatch := func(r store.Record) bool {
		return r.Msg == "panic" && !r.Time().Before(q.Since) && r.Time().Before(q.Until)
	}
	for _, view := range []View{{Before: 1}, {After: 2}, {Before: 3, After: 1}, {Before: 50, After: 50}} {
		var want []string
		for _, r := range all {
			own := slices.DeleteFunc(slices.Clone(all), func(o store.Record) bool { return o.Device != r.Device || o.Stream != r.Stream })
			if at := slices.Index(own, r); slices.ContainsFunc(own[max(0, at-view.After):min(len(own), at+view.Before+1)], isMatch) {
				want = append(want, fmt.Sprint(r, isMatch(r)))
			}
		}
		slices.Sort(want)
		for i := range 6 {
			q.Forward, q.Limit = i%2 == 0, []int{0, 1, 7}[i/2]
			if got := slices.Sorted(slices.Values(pages(t, db, q, view))); !slices.Equal(got, want) {
				t.Errorf("%+v, limit %d, forward %v: got %d records; want %d", view, q.Limit, q.Forward, len(got), len(want))
			}
		}
	}
}

func TestCollapseMatchesTheModel(t *testing.T) {
	db := seeded(t)
	for i := range 12 {
		q, span := store.Query{Forward: i%2 == 0}, []time.Duration{time.Second, 30 * time.Second}[i/6]
		var want []string
		for rest := records(t, db, q); len(rest) > 0; {
			first, count := rest[0], 0
			oldest, newest := first.Place.Time, first.Place.Time
			rest = slices.DeleteFunc(rest, func(r store.Record) bool {
				repeats := r.Stream == first.Stream && r.Device == first.Device && r.Msg == first.Msg && r.Time().Sub(first.Time()).Abs() <= span
				if repeats {
					count, oldest, newest = count+1, min(oldest, r.Place.Time), max(newest, r.Place.Time)
				}
				return repeats
			})
			want = append(want, fmt.Sprint(first, count, time.Unix(0, oldest).UTC(), time.Unix(0, newest).UTC()))
		}
		if q.Limit = []int{0, 1, 7}[i/2%3]; !slices.Equal(pages(t, db, q, View{Collapse: span}), want) {
			t.Errorf("span %v, limit %d, forward %v: the findings differ", span, q.Limit, q.Forward)
		}
	}
}

func TestCollapsedPagesIgnoreWhatArrivedSince(t *testing.T) {
	db := open(t)
	add(t, db, "logs", 20, func(i int) string { return line(i, "a", "flap") })
	var cursor Cursor
	var counts []int64
	note := func(f *Finding) (err error) {
		counts = append(counts, f.Count)
		cursor, err = ParseCursor(f.Cursor().String())
		return err
	}
	testkit.Must(Find(t.Context(), db, store.Query{Limit: 1}, View{Collapse: 9 * time.Second}, note))
	add(t, db, "logs", 3, func(i int) string { return line(20+i, "a", "flap") })
	testkit.Must(Find(t.Context(), db, store.Query{After: new(cursor.After)}, View{Collapse: 9 * time.Second, Origin: cursor.Origin}, note))
	if !slices.Equal(counts, []int64{10, 10}) {
		t.Errorf("the counts are %v", counts)
	}
}

// word spells a number in letters that no mask takes for hex.
func word(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprint(n))
}

func TestViewsSayWhenMemoryRanOut(t *testing.T) {
	const count = 20_000
	db := open(t)
	add(t, db, "logs", count, func(i int) string { return line(0, "a", word(i)+strings.Repeat(" pad", 10)) })
	var counted int64
	result := testkit.Must(Find(t.Context(), db, store.Query{}, View{Collapse: time.Hour}, func(f *Finding) error {
		counted += f.Count
		return nil
	}))
	if counted != count || !strings.Contains(fmt.Sprint(result.Incomplete), "listed apart") {
		t.Errorf("collapse counted %d records, and said %q", counted, result.Incomplete)
	}
	list := testkit.Must(Patterns(t.Context(), db, store.Query{}, time.Time{}))
	if gaps := strings.ReplaceAll(fmt.Sprint(list.Incomplete), ",", ""); !strings.Contains(gaps, fmt.Sprint("those of ", count-list.Kinds, " records")) {
		t.Errorf("patterns listed %d kinds, and said %q", list.Kinds, list.Incomplete)
	}

	add(t, db, "large", 4, func(i int) string { return line(i, "a", strings.Repeat("x", 500_000)) })
	result = testkit.Must(Find(t.Context(), db, store.Query{Stream: "large", Limit: 1}, View{Before: 3}, func(*Finding) error { return nil }))
	if result.Incomplete != nil {
		t.Errorf("matches were taken for context: %q", result.Incomplete)
	}
	result = testkit.Must(Find(t.Context(), db, store.Query{Stream: "large", Since: epoch.Add(3 * time.Second)}, View{Before: 3}, func(*Finding) error { return nil }))
	if !strings.Contains(fmt.Sprint(result.Incomplete), "cut short") {
		t.Errorf("context said %q", result.Incomplete)
	}
}

func TestPatternsMatchTheModel(t *testing.T) {
	db := seeded(t)
	add(t, db, "logs", 3, func(i int) string { return line(200+i, "c", fmt.Sprint("brownout ", i)) })
	q := store.Query{Not: []string{"tock"}, Forward: true}
	want, senders := map[string]Pattern{}, map[[2]string]bool{}
	for _, r := range records(t, db, q) {
		text := r.Msg
		if before, _, hasNumber := strings.Cut(text, " "); hasNumber {
			text = before + " <*>"
		}
		p, known := want[text]
		if !known {
			p = Pattern{Text: text, First: r.Time()}
		}
		if sender := [2]string{text, r.Device}; !senders[sender] {
			senders[sender], p.Devices = true, p.Devices+1
		}
		p.Count, p.Last, p.Example = p.Count+1, r.Time(), Example{Device: r.Device, Msg: r.Msg}
		want[text] = p
	}
	list := testkit.Must(Patterns(t.Context(), db, q, time.Time{}))
	for i, p := range list.Patterns {
		if p != want[p.Text] || list.Kinds != len(want) || i > 0 && p.Count > list.Patterns[i-1].Count {
			t.Errorf("got %+v of %d; want %+v of %d", p, list.Kinds, want[p.Text], len(want))
		}
	}
	if fresh := testkit.Must(Patterns(t.Context(), db, q, epoch.Add(50*time.Second))); !slices.Equal(fresh.Patterns, []Pattern{want["brownout <*>"]}) {
		t.Errorf("the new kinds are %+v", fresh.Patterns)
	}
}

func TestSpellingsAreOneKind(t *testing.T) {
	for want, messages := range map[string][]string{
		"t=<*> ok":         {"t=1 ok", "t=-0.0 ok", "t=+007 ok", "t=1,200.50 ok", "t=1e-5 ok", "t=2.5E+10 ok", "t=0xFF ok", "t=0x0 ok", "t=123456789012345678901234 ok"},
		"took <*>ms":       {"took 1ms", "took -0.0ms", "took 1,200ms", "took 1.5ms"},
		"id <*> gone":      {"id 1f gone", "id deadbeef gone", "id 123e4567-e89b-12d3-a456-426614174000 gone", "id aa:bb:cc:00:11:ff gone", "id 10.0.0.1:80 gone", "id 2.1.3 gone"},
		"rx [<*>]":         {"rx [00 ff 1a]", "rx [ff ff 01 be]", "rx [7]"},
		"eth<*> to be bad": {"eth0 to be bad", " eth12 to be bad "},
	} {
		db := open(t)
		add(t, db, "logs", len(messages), func(i int) string { return line(i, "a", messages[i]) })
		if list := testkit.Must(Patterns(t.Context(), db, store.Query{}, time.Time{})); list.Kinds != 1 || list.Patterns[0].Text != want {
			t.Errorf("got %+v; want only %q", list.Patterns, want)
		}
	}
}
