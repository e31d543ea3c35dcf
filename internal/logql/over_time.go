package logql

import (
	"context"
	"math"
	"time"

	"edgelog/internal/storage/scan"
)

// overTime is a function of the records in a window, which includes its end but not its start.
type overTime struct {
	function     string
	selection    *Selection
	span, offset time.Duration
	grouping     grouping
	unwrap       *unwrap // nil if it counts lines
	quantile     float64
}

// isCombinedBy reports whether an aggregation of its series equals the function of all their records together.
func (o *overTime) isCombinedBy(aggregation string) bool {
	return o.function == aggregation+"_over_time" && aggregation != "avg" && aggregation != "count" ||
		aggregation == "sum" && (o.function == "count_over_time" || o.function == "rate")
}

func (o *overTime) evaluate(ctx context.Context, e *evaluation) ([]Series, error) {
	t := &tally{grid: e.grid, window: int64(o.span), grouping: o.grouping, room: &e.room, isStrict: true}
	t.grid.Start = t.grid.Start.Add(-o.offset)
	if o.unwrap != nil {
		t.sampler = &sampler{overTime: o, grid: t.grid, room: t.room, reducer: reducers[o.function]}
	}
	result, err := t.runOverGrid(ctx, o.selection, e.Scope)
	e.warnings, e.ColdLimit = scan.AddGaps(e.warnings, result.Incomplete...), scan.ColdLeft(e.ColdLimit, result.Stats.Downloaded)
	for _, series := range t.series {
		for i, value := range series.Values {
			if value == 0 && o.unwrap == nil {
				series.Values[i] = math.NaN()
			} else if o.function == "rate" {
				series.Values[i] = value / o.span.Seconds()
			}
		}
	}
	return t.series, err
}

// runOverGrid reads just the times that the windows of the grid cover.
func (t *tally) runOverGrid(ctx context.Context, s *Selection, scope Scope) (scan.Result, error) {
	scope.Start, scope.End = t.grid.Start.Add(time.Duration(1-t.window)), t.grid.At(t.grid.Points-1).Add(1)
	return t.run(ctx, s, scope)
}

// An absence is 1 where a selection has no records. Its labels are those that the selector gives one value.
type absence struct{ count *overTime }

func (a absence) evaluate(ctx context.Context, e *evaluation) ([]Series, error) {
	present, err := a.count.evaluate(ctx, e)
	absent := Series{Values: make([]float64, e.grid.Points)}
	for point := range absent.Values {
		absent.Values[point] = choose(len(present) == 0 || math.IsNaN(present[0].Values[point]), 1, math.NaN())
	}
	for _, m := range a.count.selection.matchers {
		if c, ok := m.(*textComparison); ok && c.regexp == nil && !c.negated {
			absent.Labels.add(c.name, c.text)
		}
	}
	absent.Labels.sort()
	return []Series{absent}, err
}
