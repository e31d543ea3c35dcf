package sql

import (
	"math"
	"slices"
	"time"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/series"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
)

const (
	gapfill = "time_bucket_gapfill"
	// maxBuckets bounds the rows that one series is filled to.
	maxBuckets = 1_000_000
	// leastMargin is how far beyond a short range a value that never expires is looked for.
	leastMargin = int64(24 * time.Hour)
)

// A fillStep follows a grouping by time. A series is the groups that differ only in their bucket. The step adds the
// buckets that a series lacks, and computes the functions that look at its other buckets.
//
// For those, the scan reads a margin beyond the range of WHERE. Its records make groups of their own, which are not emitted.
type fillStep struct {
	plan    *plan
	input   *groupStep
	read    *scanStep
	buckets *expr.Buckets // nil if the whole range is one bucket
	fills   bool          // it adds buckets

	since, until int64 // the range of WHERE; the least and greatest times if it has no such end
	first        int64 // the start of its first bucket

	bucket     *expr.Node
	seriesKeys []*expr.Node
	calls      []fillCall
}

// A fillCall is locf (last observation carried forward), interpolate or an interpolated aggregate.
type fillCall struct {
	name    string
	slot    int
	arg     *expr.Node
	expiry  int64
	measure series.Measure
}

func isFiller(e *syntax.Expr) bool {
	return e.Form == syntax.Call && e.Over == nil && (e.Name == "locf" || e.Name == "interpolate")
}

func isGapfill(e *syntax.Expr) bool { return e.Form == syntax.Call && e.Name == gapfill }

func isBucket(e *syntax.Expr) bool {
	return isGapfill(e) || e.Form == syntax.Call && (e.Name == "time_bucket" || e.Name == "date_trunc")
}

func (s *selection) needsFilling(source *syntax.Select, keys []*syntax.Expr) bool {
	return slices.ContainsFunc(keys, isGapfill) || s.findAll(source.OrderBy, series.IsInterpolated) != nil ||
		source.Having != nil && source.Having.Find(series.IsInterpolated) != nil
}

// groupAndFill is group, with a fillStep after it.
func (p *plan) groupAndFill(input step, keys []*syntax.Expr, in scope, order timeOrder, refuse func(*syntax.Expr)) (step, scope) {
	f := &fillStep{plan: p, read: scanBelow(input), since: math.MinInt64, until: math.MaxInt64}
	bucket := call(0, "range_of_where")
	if at := slices.IndexFunc(keys, isBucket); at >= 0 {
		bucket = keys[at]
	}
	keys = slices.DeleteFunc(slices.Clone(keys), func(key *syntax.Expr) bool { return key.Key() == bucket.Key() })
	bucketKey := f.planBuckets(bucket, in)
	var grouped scope
	f.input, grouped = p.group(input, append(keys, bucket), func(e *syntax.Expr) *expr.Node {
		if e == bucket {
			return bucketKey
		}
		return in(e)
	}, order, refuse)
	for i, key := range keys {
		if f.read != nil && findNode(f.input.keys[i], f.read.table.IsTime) != nil {
			syntax.Fail(key.At, "to fill between readings, group by one bucket of ts and by no other key that is made of ts")
		}
	}
	f.bucket, f.seriesKeys = grouped(bucket), expr.Columns(f.input.slots[:len(keys)])

	known := map[string]*expr.Node{}
	return f, func(e *syntax.Expr) *expr.Node {
		if !series.IsInterpolated(e) && (!isFiller(e) || !isGapfill(bucket)) {
			return grouped(e)
		}
		if known[e.Key()] == nil {
			known[e.Key()] = f.add(e, in, grouped)
		}
		return known[e.Key()]
	}
}

// planBuckets reads the range and the buckets, and gives the key to group by.
func (f *fillStep) planBuckets(bucket *syntax.Expr, in scope) *expr.Node {
	p := f.plan
	f.fills = isGapfill(bucket) || !isBucket(bucket)
	if f.read != nil {
		f.since, f.until = nanoseconds(f.read.table.Query.Since, f.since), nanoseconds(f.read.table.Query.Until, f.until)
	}
	f.first = f.since
	if !isBucket(bucket) {
		if f.read == nil {
			return expr.Constant(value.Of(value.Time, f.first)) // add refuses it, at the place of the call
		}
		return expr.Map(f.read.table.Column("ts"), value.Time, f.keyOf)
	}
	expr.CheckArguments(bucket, len(bucket.Args), 2, 2)
	f.buckets = new(p.env.Buckets(bucket, p.compile(bucket.Args[0], in)))
	ts := f.requireTime(bucket.Args[1], in)
	if f.since != math.MinInt64 {
		f.first = f.bucketOf(f.since)
	}
	switch {
	case !f.fills:
	case f.since == math.MinInt64:
		syntax.Fail(bucket.At, "%s needs a range to fill, as in WHERE ts >= '2026-12-01' AND ts < '2027-01-01'", gapfill)
	case (float64(f.filledUntil())-float64(f.since))/float64(f.buckets.Width) > maxBuckets:
		syntax.Fail(bucket.At, "the range has more than %d buckets to fill: make them wider", maxBuckets)
	}
	return expr.Map(ts, value.Time, f.keyOf)
}

func nanoseconds(t time.Time, otherwise int64) int64 {
	if t.IsZero() {
		return otherwise
	}
	return t.UnixNano()
}

func (f *fillStep) requireTime(e *syntax.Expr, in scope) *expr.Node {
	n := f.plan.compile(e, in)
	if f.read == nil || !f.read.table.IsTime(n) {
		syntax.Fail(e.At, "filling between readings goes by the ts of the first table in FROM, before any GROUP BY, LIMIT or window")
	}
	if f.read.table.TestsTime() {
		syntax.Fail(e.At, "filling between readings needs a plain range in WHERE, as in ts >= '2026-12-01' AND ts < '2027-01-01', and no other condition on ts")
	}
	return n
}

func (f *fillStep) bucketOf(at int64) int64 {
	if f.buckets == nil {
		return f.first
	}
	return f.buckets.Start(value.Of(value.Time, at)).Int()
}

// keyOf gives a time's bucket. If the range starts or ends within a bucket, the times outside the range get a key of their
// own (first-1, or until), so that records that were read only for the margin do not count in that bucket's aggregates.
func (f *fillStep) keyOf(ts value.Value) value.Value {
	key := f.bucketOf(ts.Int())
	if ts.Int() < f.since {
		key = min(key, f.first-1)
	} else if ts.Int() >= f.until {
		key = max(key, f.until)
	}
	return value.Of(value.Time, key)
}

// filledUntil is the end of the range, or the present if it has none.
func (f *fillStep) filledUntil() int64 {
	if f.until == math.MaxInt64 {
		return f.plan.env.Now.UnixNano() + 1
	}
	return f.until
}

// add plans one fillCall, and gives the column of its result. The scope in resolves names before the grouping, and grouped after it.
func (f *fillStep) add(e *syntax.Expr, in, grouped scope) *expr.Node {
	p, c := f.plan, fillCall{name: e.Name, expiry: series.Never}
	var n *expr.Node
	if isFiller(e) {
		expr.CheckArguments(e, len(e.Args), 1, 2)
		if e.Distinct || e.Filter != nil {
			syntax.Fail(e.At, "DISTINCT and FILTER go with the aggregate inside %s", e.Name)
		}
		if len(e.Args) > 1 {
			c.expiry = p.interval(e.Args[1], e.Name)
		}
		c.arg = p.compile(e.Args[0], grouped)
		n = p.newColumn(c.arg.Kind)
		if n.IsMessage = c.arg.IsMessage; e.Name == "interpolate" {
			c.arg = expr.AsNumber(c.arg)
			n.Kind, n.IsMessage = value.Null, false
		}
		f.widen(c.expiry, e.Name == "interpolate")
	} else {
		parsed := series.Parse(e, p.interval)
		f.requireTime(parsed.Time, in)
		c.measure, c.arg, n = parsed.Measure, grouped(e), p.newColumn(parsed.Kind())
		f.widen(parsed.Expiry, parsed.LooksAhead())
	}
	c.slot = n.Slot()
	f.calls = append(f.calls, c)
	return n
}

// widen makes the scan start a margin before the range, and with alsoAhead end a margin after it, in whole buckets.
// The first and last buckets are filled from the readings found there. A value that never expires is looked for
// only as far as the range is long, or leastMargin if that is more.
func (f *fillStep) widen(margin int64, alsoAhead bool) {
	const century = int64(100 * 365 * 24 * time.Hour) // keeps the sums from overflowing
	if margin == series.Never {
		margin = leastMargin
		if f.since != math.MinInt64 {
			margin = max(margin, f.filledUntil()-f.since)
		}
	}
	q, margin := &f.read.table.Query, min(margin, century)
	if f.since != math.MinInt64 && f.first > -century {
		since := f.first - margin
		if f.buckets != nil {
			since = f.bucketOf(since)
		}
		q.Since = time.Unix(0, min(since, q.Since.UnixNano()))
	}
	if alsoAhead && f.until < century {
		until := f.until + margin
		if f.buckets != nil {
			until = f.buckets.Next(f.bucketOf(until))
		}
		q.Until = time.Unix(0, max(until, q.Until.UnixNano()))
	}
}

// arrange takes any order of the series, within which the buckets must ascend.
func (f *fillStep) arrange(keys []*expr.Node, directions []value.Direction) bool {
	at := slices.IndexFunc(keys, func(key *expr.Node) bool { return key.Slot() == f.bucket.Slot() })
	if at >= 0 && (at != len(f.seriesKeys) || directions[at] != value.Direction{}) {
		return false
	}
	return f.input.arrange(keys, directions)
}

func (f *fillStep) explain() []line {
	return append(f.input.explain(), line{"fill", "along " + f.input.sources[len(f.seriesKeys)].String()})
}
