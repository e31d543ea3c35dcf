package drive

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"edgelog/bench/workload"
)

// A query stops repeating after queryBudget, so that a slow board or peer still finishes.
const (
	queryBudget = 1500 * time.Millisecond
	fewestRuns  = 3
)

// A Timing is how a store did on one query.
type Timing struct {
	Name     string  `json:"name"`
	MedianMS float64 `json:"median_ms"`
	Runs     int     `json:"runs"`
	Rows     int     `json:"rows"` // of all the runs

	answers [][]Row // each sorted
}

// Time runs each of w's queries, one question at a time.
func Time(ctx context.Context, s Store, w workload.Workload, queries []workload.Query) ([]Timing, error) {
	var timings []Timing
	for _, query := range queries {
		timing, err := timeQuery(ctx, s, query, w.Foreign)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", query.Name, err)
		}
		timings = append(timings, timing)
	}
	return timings, nil
}

func timeQuery(ctx context.Context, s Store, query workload.Query, dropTimes bool) (Timing, error) {
	timing := Timing{Name: query.Name}
	var times Times
	for began := time.Now(); timing.Runs < query.Runs && (timing.Runs < fewestRuns || time.Since(began) < queryBudget); timing.Runs++ {
		question := query.Ask(timing.Runs)
		start := time.Now()
		reply, err := s.Ask(ctx, question)
		if err != nil {
			return timing, err
		}
		times = append(times, time.Since(start))
		rows, err := s.Rows(reply)
		if err != nil {
			return timing, err
		}
		if dropTimes && question.GroupBy == "" {
			for i := range rows {
				rows[i].Number = 0
			}
		}
		slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Number, b.Number)) })
		timing.answers, timing.Rows = append(timing.answers, rows), timing.Rows+len(rows)
	}
	timing.MedianMS = times.Quantile(0.5)
	return timing, nil
}

// Disagreement names the first difference between two sets of answers to the same queries, or is nil.
func Disagreement(ours, theirs []Timing) error {
	const rounding = 1e-6 // a mean depends on the order of its sum
	for i, timing := range ours {
		for run := range min(timing.Runs, theirs[i].Runs) {
			a, b := timing.answers[run], theirs[i].answers[run]
			if len(a) != len(b) {
				return fmt.Errorf("%s, run %d: %d rows against %d", timing.Name, run, len(a), len(b))
			}
			for row := range a {
				if a[row].Name != b[row].Name || math.Abs(a[row].Number-b[row].Number) > rounding {
					return fmt.Errorf("%s, run %d: %s %f against %s %f", timing.Name, run, a[row].Name, a[row].Number, b[row].Name, b[row].Number)
				}
			}
		}
	}
	return nil
}
