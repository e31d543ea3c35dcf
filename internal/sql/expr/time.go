package expr

import (
	"math"
	"strings"
	"sync/atomic"
	"time"

	"edgelog/internal/sql/value"
	"edgelog/internal/text/units"
)

const (
	day = 24 * time.Hour
	// firstMonday is how long after the epoch buckets start, so that weeks start on Mondays.
	firstMonday = 4 * day
)

var times = map[string]definition{
	"now":         {0, 0, func(c *call) function { return always(value.Of(value.Time, c.env.Now.UnixNano())) }},
	"today":       {0, 0, func(c *call) function { return always(c.env.bucket(value.Of(value.Time, c.env.Now.UnixNano()), day)) }},
	"time_bucket": {2, 2, bucketing},
	"date_trunc":  {2, 2, bucketing},
	"date_part":   {2, 2, datePart},
	"epoch":       {1, 1, epoch},
}

func always(v value.Value) function { return func(*Batch, []value.Value) value.Value { return v } }

func bucketing(c *call) function {
	buckets := c.buckets()
	c.Kind = value.Time
	return func(_ *Batch, args []value.Value) value.Value { return buckets.Start(args[1]) }
}

// bucket goes by the wall clock, so that a day starts at midnight even when the clocks changed in it.
func (env *Env) bucket(v value.Value, width time.Duration) value.Value {
	if v.Kind != value.Time {
		if v = v.ToTime(env.Now); v.Kind == value.Null {
			return v
		}
	}
	period := env.zonePeriod(v.Int())
	into := (v.Int() + period.offset - int64(firstMonday)) % int64(width)
	if into < 0 {
		into += int64(width)
	}
	start := v.Int() - into
	// Near a change of the clocks, the start may have had another offset, or have come twice or never.
	// An hour that comes twice stays two buckets of an hour, but does not split a longer one.
	if start < period.start || width > time.Hour && start-int64(day) < period.start {
		placed := units.FromWallClock(time.Unix(0, start+period.offset), env.Now.Location())
		start = min(placed.UnixNano(), max(start, period.start))
	}
	return value.Of(value.Time, start)
}

// A zonePeriod is a time during which the zone's offset stays the same. All are nanoseconds.
type zonePeriod struct{ start, end, offset int64 }

// recentPeriods spares a search of the zone's table for each row.
type recentPeriods [8]atomic.Pointer[zonePeriod]

func (env *Env) zonePeriod(at int64) *zonePeriod {
	recent := &env.periods[uint64(at)>>52%uint64(len(env.periods))] // by 52 days
	if p := recent.Load(); p != nil && at >= p.start && at < p.end {
		return p
	}
	t := time.Unix(0, at).In(env.Now.Location())
	_, offset := t.Zone()
	p := &zonePeriod{math.MinInt64, math.MaxInt64, int64(offset) * int64(time.Second)}
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		p.start = int64(start.Sub(time.Unix(0, 0)))
	}
	if !end.IsZero() {
		p.end = int64(end.Sub(time.Unix(0, 0)))
	}
	recent.Store(p)
	return p
}

func (c *call) onTime(arg int, f func(time.Time) value.Value) function {
	return func(_ *Batch, args []value.Value) value.Value {
		if v := args[arg].ToTime(c.env.Now); v.Kind == value.Time {
			return f(time.Unix(0, v.Int()).In(c.env.Now.Location()))
		}
		return value.Value{}
	}
}

var dateParts = map[string]func(time.Time) int{
	"year": time.Time.Year, "month": func(t time.Time) int { return int(t.Month()) }, "day": time.Time.Day,
	"dow": func(t time.Time) int { return int(t.Weekday()) }, "hour": time.Time.Hour, "minute": time.Time.Minute, "second": time.Time.Second,
}

func datePart(c *call) function {
	part := dateParts[strings.ToLower(c.fixedText(0))]
	if c.Kind = value.Int; part == nil {
		c.fail(0, "date_part takes 'year', 'month', 'day', 'dow', 'hour', 'minute' or 'second'")
	}
	return c.onTime(1, func(t time.Time) value.Value { return value.Of(value.Int, int64(part(t))) })
}

func epoch(c *call) function {
	c.Kind = value.Float
	return func(_ *Batch, args []value.Value) value.Value {
		v := args[0]
		if v.Kind != value.Span {
			if v = v.ToTime(c.env.Now); v.Kind == value.Null {
				return v
			}
		}
		return value.OfFloat(time.Duration(v.Int()).Seconds())
	}
}
