package group

import (
	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/series"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

// CompileSeries makes an aggregate that measures readings over time. An interpolated one gives
// its packed summary, for a later step to finish with the readings of the neighbouring groups.
func CompileSeries(source *syntax.Expr, measure series.Measure, reading, time *expr.Node) *Aggregate {
	a, packs := &Aggregate{Args: []*expr.Node{reading, time}, Kind: measure.Kind(), NeedsOrder: true, source: source}, series.IsInterpolated(source)
	if packs {
		a.Kind = value.Text
	}
	a.newAccumulator = func() accumulator { return &measurer{measure: measure, packs: packs} }
	return a
}

type measurer struct {
	skipped
	measure   series.Measure
	packs     bool
	summaries usage.List[series.Summary]
}

func (m *measurer) grow(groups int, account *usage.Account) { m.summaries.Grow(groups, account) }

func (m *measurer) reset(group uint32, _ *usage.Account) { *m.summaries.At(group) = series.Summary{} }

func (m *measurer) add(r rows) {
	for row, group := range r.groups {
		switch reading, time := r.args[0].At(row), r.args[1].At(row); {
		case !reading.Kind.IsNumber() && reading.Kind != value.Bool:
			m.skip(reading)
		case time.Kind == value.Time:
			m.measure.Add(m.summaries.At(group), series.Point{Time: time.Int(), Value: reading.Float()})
		}
	}
}

func (m *measurer) result(group uint32) value.Value {
	if m.packs {
		return m.summaries.At(group).Pack()
	}
	return m.measure.Result(*m.summaries.At(group))
}
