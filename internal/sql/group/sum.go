package group

import (
	"math"
	"math/big"
	"math/bits"
	"time"

	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

// A summer gives sums and means.
type summer struct {
	skipped
	unit   value.Kind // Int or Span
	mean   bool
	totals usage.List[total]
}

// A total keeps integers exactly, in 128 bits. For the rest it keeps what rounding lost, so that
// the order in which blocks are read does not show in the answer.
type total struct {
	count     int64
	high      int64
	low       uint64
	sum, lost float64
}

func (s *summer) grow(groups int, account *usage.Account) { s.totals.Grow(groups, account) }

func (s *summer) reset(group uint32, _ *usage.Account) { *s.totals.At(group) = total{} }

func (s *summer) add(r rows) {
	values, of := r.args[0].Values, r.args[0].Of[:len(r.groups)]
	for row := 0; row < len(of); {
		group := r.groups[row]
		t := s.totals.At(group)
		count, sum, lost := t.count, t.sum, t.lost // in registers for a run of one group
		for ; row < len(of) && r.groups[row] == group; row++ {
			times := r.times(row)
			switch v := values[of[row]]; v.Kind {
			case value.Null:
			case value.Float, value.Big:
				f := v.Float()
				if times > 1 {
					product := float64(f * float64(times))
					f, lost = product, lost+math.FMA(f, float64(times), -product)
				}
				next := sum + f
				added := next - sum
				count, sum, lost = count+times, next, lost+((sum-(next-added))+(f-added))
			case s.unit, value.Bool:
				high, product := bits.Mul64(uint64(v.Int()), uint64(times))
				low, carry := bits.Add64(t.low, product, 0)
				count, t.low, t.high = count+times, low, t.high+int64(high+carry)-times&(v.Int()>>63)
			default:
				s.skipped += skipped(times)
			}
		}
		t.count, t.sum, t.lost = count, sum, lost
	}
}

func (s *summer) result(group uint32) value.Value {
	t := s.totals.At(group)
	if t.count == 0 {
		return value.Value{}
	}
	sum := value.Of(value.Int, int64(t.low))
	if t.high != int64(t.low)>>63 {
		wide := new(big.Int).Lsh(big.NewInt(t.high), 64)
		sum = value.ParseNumber(wide.Add(wide, new(big.Int).SetUint64(t.low)).String())
	}
	if t.sum != 0 || t.lost != 0 {
		sum = value.OfFloat(sum.Float() + (t.sum + t.lost))
	}
	if s.mean {
		sum = value.Divide(sum, value.Of(value.Int, t.count))
	}
	return inUnit(sum, s.unit)
}

func inUnit(v value.Value, unit value.Kind) value.Value {
	if unit == value.Span && v.Kind != value.Null {
		return value.Rounded(unit, v.Float())
	}
	return v
}

// A regressor gives the slope of y against x, or the standard deviation of one argument.
type regressor struct {
	skipped
	isSlope bool
	moments usage.List[moments]
}

// moments are kept around the running means, which loses no digits to a large x such as a time.
type moments struct{ count, meanX, meanY, xx, xy float64 }

func (g *regressor) grow(groups int, account *usage.Account) { g.moments.Grow(groups, account) }

func (g *regressor) reset(group uint32, _ *usage.Account) { *g.moments.At(group) = moments{} }

func (g *regressor) add(r rows) {
	for row, group := range r.groups {
		y, okY := g.number(r.args[0].At(row))
		x, okX := y, okY
		if g.isSlope {
			x, okX = g.number(r.args[1].At(row))
		}
		if !okX || !okY {
			continue
		}
		m := g.moments.At(group)
		dx := x - m.meanX
		m.count++
		m.meanX += dx / m.count
		m.meanY += (y - m.meanY) / m.count
		m.xx += dx * (x - m.meanX)
		m.xy += dx * (y - m.meanY)
	}
}

func (g *regressor) number(v value.Value) (float64, bool) {
	switch {
	case v.Kind.IsNumber():
		return v.Float(), true
	case v.Kind == value.Time || v.Kind == value.Span:
		return v.Float() / float64(time.Second), true
	}
	g.skip(v)
	return 0, false
}

func (g *regressor) result(group uint32) value.Value {
	switch m := g.moments.At(group); {
	case m.count < 2:
		return value.Value{}
	case g.isSlope:
		return value.OfFloat(m.xy / m.xx)
	default:
		return value.OfFloat(math.Sqrt(m.xx / (m.count - 1)))
	}
}
