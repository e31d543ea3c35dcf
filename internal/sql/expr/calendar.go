package expr

import (
	"math"
	"strings"
	"time"

	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
	"edgelog/internal/text/units"
)

// Buckets divide time by the zone's clock and calendar.
type Buckets struct {
	Width  time.Duration // for months, the least that it can be
	months int
	env    *Env
}

// Buckets reads them from the first argument of a call of time_bucket or its like.
func (env *Env) Buckets(source *syntax.Expr, width *Node) Buckets {
	return (&call{&Node{Name: source.Name, Args: []*Node{width}}, env, source}).buckets()
}

func (c *call) buckets() Buckets {
	if c.Name == "date_trunc" {
		return c.bucketsOfUnit("1 " + c.fixedText(0))
	}
	if months, ok := c.months(0); ok && months > 0 {
		return c.env.monthlyBuckets(months)
	}
	c.require(0, value.Span)
	width, _ := c.Args[0].Constant()
	if width.Int() <= 0 {
		c.fail(0, "%s takes a fixed width first, as in %[1]s('5m', ts)", c.Name)
	}
	return Buckets{Width: time.Duration(width.Int()), env: c.env}
}

func (c *call) bucketsOfUnit(one string) Buckets {
	months, isCalendar := value.ParseMonths(one)
	// Format 1 took 'y' and 'years' for 365 days, and only 'year' for the calendar's.
	if isCalendar && (c.env.Dialect != value.Format1 || strings.EqualFold(one, "1 year") || strings.EqualFold(one, "1 month")) {
		return c.env.monthlyBuckets(months)
	}
	width, err := c.env.Dialect.ParseSpan(one)
	if err != nil {
		c.fail(0, "date_trunc takes 'second', 'minute', 'hour', 'day', 'week', 'month', 'quarter' or 'year'")
	}
	return Buckets{Width: time.Duration(width.Int()), env: c.env}
}

func (env *Env) monthlyBuckets(months int) Buckets {
	const shortestMonth = int64(28 * day)
	return Buckets{Width: time.Duration(min(int64(months), math.MaxInt64/shortestMonth) * shortestMonth), months: months, env: env}
}

// Start gives the start of the bucket that a time is in.
func (b Buckets) Start(v value.Value) value.Value {
	if b.months == 0 {
		return b.env.bucket(v, b.Width)
	}
	if v = v.ToTime(b.env.Now); v.Kind == value.Null {
		return v
	}
	return b.startOfMonths(v.Int(), 0)
}

// startOfMonths gives the start of the bucket that is some buckets after that of a time.
// They count from January 2000, as in DuckDB and TimescaleDB.
func (b Buckets) startOfMonths(at int64, later int) value.Value {
	zone := b.env.Now.Location()
	year, month, _ := time.Unix(0, at).In(zone).Date()
	since := (year-2000)*12 + int(month-time.January)
	since += later*b.months - (since%b.months+b.months)%b.months
	return value.OfTime(units.StartOfDay(2000, time.January+time.Month(since), 1, zone))
}

// Next gives the start of the bucket after the one that starts at a time, or the greatest time if there is none.
func (b Buckets) Next(start int64) int64 {
	if b.months > 0 {
		if next := b.startOfMonths(start, 1); next.Kind == value.Time {
			return next.Int()
		}
		return math.MaxInt64
	}
	// A change of the clocks makes a bucket longer or shorter than its width.
	startOf := func(at int64) int64 { return b.Start(value.Of(value.Time, at)).Int() }
	next := start
	for probe := start + int64(b.Width); next <= start; probe += int64(min(b.Width, time.Hour/2)) {
		if probe < start {
			return math.MaxInt64
		}
		next = startOf(probe)
	}
	for earlier := startOf(next - 1); earlier > start; earlier = startOf(next - 1) {
		next = earlier
	}
	return next
}

// months reads an argument that is written as a number of months or years.
func (c *call) months(arg int) (months int, ok bool) {
	if v, _ := c.Args[arg].Constant(); v.Kind == value.Text {
		return c.env.Dialect.ParseMonths(v.Text())
	}
	if written := c.source.Args[arg]; written.Form == syntax.Literal {
		return c.env.Dialect.ParseMonths(written.Name)
	}
	return 0, false
}

// refuseStrayMonths fails if a function that does not know the calendar is given an INTERVAL of months.
func (c *call) refuseStrayMonths() {
	for arg, written := range c.source.Args {
		isMonths := written.Form == syntax.Literal && written.Name != "" && written.Value.Kind == value.Text
		if isMonths && c.Name != "+" && c.Name != "-" && c.Name != "time_bucket" {
			c.require(arg, value.Span)
		}
	}
}

// calendarArithmetic gives the function for a time plus or minus months, or nil if the call has no months.
func (c *call) calendarArithmetic() function {
	for arg := range c.Args {
		months, ok := c.months(arg)
		_, areBothMonths := c.months(1 - arg)
		switch {
		case !ok:
		case areBothMonths || c.Args[1-arg].Kind == value.Span || c.Name != "+" && (c.Name != "-" || arg == 0):
			c.require(arg, value.Span) // here a year is 365 days, and a month is a mistake
		default:
			if c.Name == "-" {
				months = -months
			}
			c.Kind = value.Time
			return c.onTime(1-arg, func(t time.Time) value.Value { return value.OfTime(addMonths(t, months)) })
		}
	}
	return nil
}

// addMonths keeps the time of day, and the day of the month unless the month is too short for it.
func addMonths(t time.Time, months int) time.Time {
	year, month, dayOfMonth := t.Date()
	month += time.Month(months)
	lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	wall := time.Date(year, month, min(dayOfMonth, lastDay), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	return units.FromWallClock(wall, t.Location())
}
