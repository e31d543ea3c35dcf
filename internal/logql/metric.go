package logql

import (
	"cmp"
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
	grid, err := newGrid(scope, step)
	if err != nil {
		return nil, err
	}
	e := &evaluation{Scope: scope, grid: grid, room: room{maxSeries, maxSeriesBytes}}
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

// A ranking is topk or bottomk. At each point, it leaves the greatest or least values of each group.
type ranking struct {
	isTop    bool
	count    int
	grouping grouping
	of       Metric
}

func (r *ranking) evaluate(ctx context.Context, e *evaluation) ([]Series, error) {
	all, err := r.of.evaluate(ctx, e)
	if err != nil {
		return nil, err
	}
	members := map[string][]Series{}
	for _, series := range all {
		key := string(r.grouping.of(series.Labels, nil).appendKey(nil))
		members[key] = append(members[key], series)
	}
	var present []*float64
	for _, group := range members {
		for point := range e.grid.Points {
			present = present[:0]
			for _, series := range group {
				if !math.IsNaN(series.Values[point]) {
					present = append(present, &series.Values[point])
				}
			}
			slices.SortStableFunc(present, func(a, b *float64) int { return cmp.Compare(*a, *b) })
			if r.isTop {
				slices.Reverse(present)
			}
			for _, value := range present[min(r.count, len(present)):] {
				*value = math.NaN()
			}
		}
	}
	return all, nil
}
