package sql

import (
	"bytes"
	"context"
	"math"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/series"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

const fillAdvice = "narrow it with WHERE, use wider buckets, select fewer columns"

// A fillPass is one run of a fillStep. It holds the groups of one series at a time.
type fillPass struct {
	*fillStep
	args    []*expr.Node
	carried []*expr.Node
	out     *expr.Collector
	account *usage.Account

	key    []byte // of the series, encoded
	groups []heldGroup
	known  [][]knownValue // for each call, its arguments that are not NULL, oldest first
	passed []int          // for each call, how many of those are before the bucket in hand
	row    []value.Value  // the series' keys, the bucket, the calls, then the carried columns
}

type heldGroup struct {
	bucket  int64
	carried []byte
}

type knownValue struct {
	bucket int64
	value  value.Value
}

func (f *fillStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	p := fillPass{fillStep: f, account: f.plan.share.Account(fillAdvice), known: make([][]knownValue, len(f.calls)), passed: make([]int, len(f.calls))}
	defer p.account.Close()
	own := append(expr.Slots(nil, f.seriesKeys...), f.bucket.Slot())
	for _, c := range f.calls {
		own, p.args = append(own, c.slot), append(p.args, c.arg)
	}
	carried := without(d.slots, own...)
	p.carried, p.row = expr.Columns(carried), make([]value.Value, len(own)+len(carried))
	return expr.Collect(f.plan.shape, append(own, carried...), untilDone(ctx, sink), func(out *expr.Collector) error {
		p.out = out
		if err := f.input.run(ctx, demand{slots: f.input.slots}, p.add); err != nil {
			return err
		}
		if len(p.groups) == 0 && len(f.seriesKeys) > 0 {
			return nil
		}
		return p.emitSeries()
	})
}

func (p *fillPass) add(b *expr.Batch) error {
	keys, args, carried := expr.EvalAll(nil, p.seriesKeys, b), expr.EvalAll(nil, p.args, b), expr.EvalAll(nil, p.carried, b)
	if b.Err != nil {
		return b.Err
	}
	buckets := p.bucket.Eval(b)
	for row := range b.Len {
		b.Buffer = expr.Encode(b.Buffer[:0], keys, row)
		if len(p.groups) > 0 && !bytes.Equal(b.Buffer, p.key) {
			if err := p.emitSeries(); err != nil {
				return err
			}
		}
		p.key = append(p.key[:0], b.Buffer...)
		held := heldGroup{buckets.At(row).Int(), expr.Encode(nil, carried, row)}
		p.groups = append(p.groups, held)
		p.account.Add(cap(held.carried) + rowOverheadBytes)
		for i, arg := range args {
			if v := arg.At(row); v.Kind.IsNumber() || v.Kind != value.Null && p.calls[i].name != "interpolate" {
				p.known[i] = append(p.known[i], knownValue{held.bucket, v.Clone()})
				p.account.Add(v.Size() + rowOverheadBytes)
			}
		}
	}
	return p.account.Settle()
}

// emitSeries sends out the rows of the series in hand, and forgets it.
func (p *fillPass) emitSeries() error {
	defer p.forget()
	groups := p.groups
	if len(p.seriesKeys) > 0 && groups[0].bucket >= p.until {
		return nil // it began only after the range
	}
	groups = slices.DeleteFunc(groups, func(g heldGroup) bool { return g.bucket < p.first || g.bucket >= p.until })
	value.DecodeRow(p.row[:len(p.seriesKeys)], p.key)
	carried := p.row[len(p.row)-len(p.carried):]
	for bucket := p.first; ; {
		if !p.fills || bucket >= p.filledUntil() {
			bucket = math.MaxInt64
		}
		switch {
		case len(groups) > 0 && groups[0].bucket <= bucket:
			value.DecodeRow(carried, groups[0].carried)
			bucket, groups = groups[0].bucket, groups[1:]
		case bucket == math.MaxInt64:
			return nil
		default:
			clear(carried)
		}
		end := int64(math.MaxInt64)
		if p.buckets != nil {
			end = p.buckets.Next(bucket)
		}
		if err := p.emit(bucket, end); err != nil {
			return err
		}
		bucket = end
	}
}

func (p *fillPass) forget() {
	p.groups = nil
	clear(p.known)
	clear(p.passed)
	p.account.Close()
}

func (p *fillPass) emit(bucket, end int64) error {
	p.row[len(p.seriesKeys)] = value.Of(value.Time, bucket)
	for i, c := range p.calls {
		known := p.known[i]
		for p.passed[i] < len(known) && known[p.passed[i]].bucket < bucket {
			p.passed[i]++
		}
		var before, own, after knownValue
		if p.passed[i] > 0 {
			before = known[p.passed[i]-1]
		}
		later := known[p.passed[i]:]
		if len(later) > 0 && later[0].bucket == bucket {
			own, later = later[0], later[1:]
		}
		if len(later) > 0 {
			after = later[0]
		}
		result := &p.row[len(p.seriesKeys)+1+i]
		switch {
		case c.name != "locf" && c.name != "interpolate":
			*result = p.measure(c.measure, before.value, own.value, after.value, max(bucket, p.since), min(end, p.until))
		case own.value.Kind != value.Null:
			*result = own.value
		default:
			*result = c.fillGap(before, after, bucket)
		}
	}
	return p.out.Add(p.row)
}

// fillGap gives the value of locf or interpolate in a bucket that has none of its own.
func (c fillCall) fillGap(before, after knownValue, bucket int64) value.Value {
	switch {
	case before.value.Kind == value.Null:
	case c.name == "locf" && bucket-before.bucket <= c.expiry:
		return before.value
	case c.name == "interpolate" && after.value.Kind != value.Null && after.bucket-before.bucket <= c.expiry:
		share := float64(bucket-before.bucket) / float64(after.bucket-before.bucket)
		return value.OfFloat(before.value.Float() + (after.value.Float()-before.value.Float())*share)
	}
	return value.Value{}
}

// measure extends a bucket's summary to its edges, which are from and to. The summaries are packed.
func (p *fillPass) measure(m series.Measure, packedBefore, packed, packedAfter value.Value, from, to int64) value.Value {
	latest, own, after := series.Unpack(packedBefore), series.Unpack(packed), series.Unpack(packedAfter)
	if own.HasReadings {
		if latest.HasReadings {
			m.AddBetween(&own, latest.Last, own.First, from, to)
		}
		latest = own
	}
	switch {
	case !latest.HasReadings:
	case after.HasReadings:
		m.AddBetween(&own, latest.Last, after.First, from, to)
	case !m.LooksAhead(): // the last reading holds until now
		m.AddBetween(&own, latest.Last, series.Point{Time: p.plan.env.Now.UnixNano()}, from, to)
	}
	return m.Result(own)
}
