package logql

import (
	"context"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/scan"
)

// These hold for all the selectors of a query together.
const (
	maxPoints      = 11_000 // of one series; Grafana keeps to this
	maxSeries      = 5000
	maxSeriesBytes = 5 << 20
)

// A Series has a value for each point of a grid, which is NaN where there is none.
type Series struct {
	Labels Labels
	Values []float64
}

// A Metric is a query for numbers.
type Metric interface {
	evaluate(ctx context.Context, e *evaluation) ([]Series, error)
}

type evaluation struct {
	Scope
	grid     Grid
	room     room
	warnings []scan.Gap
}

// A Matrix is a metric's answer.
type Matrix struct {
	Grid     Grid
	Series   []Series
	Warnings []scan.Gap // what it lacks
}

// Evaluate gives a metric's values at each step from the scope's start to its end, both included.
func Evaluate(ctx context.Context, m Metric, scope Scope, step time.Duration) (*Matrix, error) {
	steps := scope.End.Sub(scope.Start) / step
	if steps > maxPoints {
		return nil, invalidf("a step of %v makes more than %d points in this range: use a longer one", step, maxPoints)
	}
	e := &evaluation{Scope: scope, grid: Grid{scope.Start, step, int(steps) + 1}, room: room{maxSeries, maxSeriesBytes}}
	series, err := m.evaluate(ctx, e)
	series = slices.DeleteFunc(series, func(s Series) bool {
		return !slices.ContainsFunc(s.Values, func(value float64) bool { return !math.IsNaN(value) })
	})
	return &Matrix{e.grid, series, e.warnings}, err
}

type constant struct {
	value    float64
	isScalar bool // it goes with every series, not only with the one that has no labels
}

func (c constant) evaluate(ctx context.Context, e *evaluation) ([]Series, error) {
	return []Series{{Values: slices.Repeat([]float64{c.value}, e.grid.Points)}}, ctx.Err()
}

// overTime is count_over_time or rate, and a sum of either. A window includes its end but not its start.
type overTime struct {
	selection *Selection
	span      time.Duration
	perSecond bool
	grouping  grouping
}

func (o *overTime) evaluate(ctx context.Context, e *evaluation) ([]Series, error) {
	t := tally{grid: e.grid, window: int64(o.span), grouping: o.grouping, room: &e.room, isStrict: true}
	scope := e.Scope
	scope.Start, scope.End = e.Start.Add(1-o.span), e.grid.At(e.grid.Points-1).Add(1)
	result, err := t.run(ctx, o.selection, scope)
	e.warnings, e.ColdLimit = scan.AddGaps(e.warnings, result.Incomplete...), scan.ColdLeft(e.ColdLimit, result.Stats.Downloaded)
	for _, series := range t.series {
		for i, count := range series.Values {
			if count == 0 {
				series.Values[i] = math.NaN()
			} else if o.perSecond {
				series.Values[i] = count / o.span.Seconds()
			}
		}
	}
	return t.series, err
}

type aggregation struct {
	function string
	grouping grouping
	of       Metric
}

func (a *aggregation) evaluate(ctx context.Context, e *evaluation) (groups []Series, err error) {
	all, err := a.of.evaluate(ctx, e)
	if err != nil {
		return nil, err
	}
	members := map[string][]Series{}
	for _, series := range all {
		series.Labels = a.grouping.of(series.Labels, nil)
		key := string(series.Labels.appendKey(nil))
		members[key] = append(members[key], series)
	}
	for _, group := range members {
		for point := range e.grid.Points {
			group[0].Values[point] = a.combine(group, point)
		}
		groups = append(groups, group[0])
	}
	sortSeries(groups)
	return groups, nil
}

func (a *aggregation) combine(group []Series, point int) float64 {
	count, sum, least, most := 0.0, 0.0, math.Inf(1), math.Inf(-1)
	for _, series := range group {
		if value := series.Values[point]; !math.IsNaN(value) {
			count, sum, least, most = count+1, sum+value, min(least, value), max(most, value)
		}
	}
	switch {
	case count == 0:
		return math.NaN()
	case a.function == "count":
		return count
	case a.function == "min":
		return least
	case a.function == "max":
		return most
	case a.function == "avg":
		return sum / count
	}
	return sum
}

// arithmetic pairs the series that have equal labels, or each with a scalar.
type arithmetic struct {
	operator    string
	left, right Metric
}

func isScalar(m Metric) bool {
	if a, ok := m.(*arithmetic); ok {
		return isScalar(a.right) && isScalar(a.left)
	}
	c, ok := m.(constant)
	return ok && c.isScalar
}

func (a *arithmetic) evaluate(ctx context.Context, e *evaluation) (results []Series, err error) {
	left, err := a.left.evaluate(ctx, e)
	if err != nil {
		return nil, err
	}
	right, err := a.right.evaluate(ctx, e)
	switch {
	case err != nil:
		return nil, err
	case isScalar(a.right):
		for _, series := range left {
			a.compute(series.Values, series.Values, right[0].Values)
		}
		return left, nil
	case isScalar(a.left):
		for _, series := range right {
			a.compute(series.Values, left[0].Values, series.Values)
		}
		return right, nil
	}
	partners := map[string][]float64{}
	for _, series := range right {
		partners[string(series.Labels.appendKey(nil))] = series.Values
	}
	for _, series := range left {
		if partner := partners[string(series.Labels.appendKey(nil))]; partner != nil {
			a.compute(series.Values, series.Values, partner)
			results = append(results, series)
		}
	}
	return results, nil
}

func (a *arithmetic) compute(into, left, right []float64) {
	for i := range into {
		switch a.operator {
		case "+":
			into[i] = left[i] + right[i]
		case "-":
			into[i] = left[i] - right[i]
		case "*":
			into[i] = left[i] * right[i]
		case "/":
			into[i] = left[i] / right[i]
		}
	}
}
