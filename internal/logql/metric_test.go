package logql_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/logql"
	"edgelog/internal/testkit"
)

func sum(numbers []float64) (total float64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// unwrapped has what each function makes of a window's numbers, which are in order of time.
var unwrapped = map[string]func([]float64) float64{
	"sum_over_time(":   sum,
	"avg_over_time(":   func(n []float64) float64 { return sum(n) / float64(len(n)) },
	"min_over_time(":   slices.Min[[]float64],
	"max_over_time(":   slices.Max[[]float64],
	"first_over_time(": func(n []float64) float64 { return n[0] },
	"last_over_time(":  func(n []float64) float64 { return n[len(n)-1] },
	"stddev_over_time(": func(numbers []float64) float64 {
		mean, squares := sum(numbers)/float64(len(numbers)), 0.0
		for _, n := range numbers {
			squares += (n - mean) * (n - mean)
		}
		return math.Sqrt(squares / float64(len(numbers)))
	},
	"quantile_over_time(0.5, ": func(n []float64) float64 {
		slices.Sort(n)
		return (n[len(n)/2] + n[(len(n)-1)/2]) / 2
	},
}

func TestUnwrapMatchesTheModel(t *testing.T) {
	db, all := seeded(t, 4, 100)
	r := rand.New(rand.NewPCG(4, 4))
	for range 200 {
		selection, holds := randomSelection(r, all)
		function, by := oneOf(r, slices.Sorted(maps.Keys(unwrapped))...), oneOf(r, "device", "net_ip", "stream")
		window, step, offset := oneOf(r, 3*time.Second, 50*time.Second, time.Hour), oneOf(r, 7*time.Second, time.Minute), oneOf(r, time.Second, time.Minute)
		text := fmt.Sprintf("%s%s | unwrap temp [%v] offset %v) by (%s)", function, selection, window, offset, by)
		scope := logql.Scope{Store: db, Start: all[r.IntN(100)].time, End: all[500].time}
		want := map[string][]float64{}
		for _, s := range all {
			temp, _ := strconv.ParseFloat(s.labels["temp"], 64)
			for at, isMatch := scope.Start, holds(s); isMatch && !at.After(scope.End); at = at.Add(step) {
				if end := at.Add(-offset); !s.time.After(end) && s.time.After(end.Add(-window)) {
					key := fmt.Sprint(s.labels[by], " ", at.Unix())
					want[key] = append(want[key], temp)
				}
			}
		}
		answer, err := logql.Evaluate(t.Context(), mustParse(t, text).Metric, scope, step)
		testkit.Check(t, err)
		got := map[string]float64{}
		for _, series := range answer.Series {
			for point, value := range series.Values {
				if !math.IsNaN(value) {
					got[fmt.Sprint(valueOf(series.Labels, by), " ", answer.Grid.At(point).Unix())] = value
				}
			}
		}
		if !maps.EqualFunc(got, want, func(value float64, numbers []float64) bool {
			return math.Abs(value-unwrapped[function](numbers)) < 1e-9
		}) {
			t.Fatalf("%s:\ngot  %.500s\nfrom %.500s", text, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func TestOperatorsOfAlertRules(t *testing.T) {
	db, all := seeded(t, 5, 10) // ten records of logs, then ten of meters
	const counts = `sum by (stream) (count_over_time({}[1h]))`
	for text, want := range map[string]string{
		counts:                              "logs=10 meters=3",
		counts + " > 3":                     "logs=10",
		"4 > " + counts:                     "meters=3",
		counts + " >= bool 1 + 2 * 4":       "logs=1 meters=0",
		counts + " % 4 == 2":                "logs=2",
		counts + " > 50 or vector(0)":       "=0",
		"sum(" + counts + ") or vector(0)":  "=13",
		counts + " unless " + counts + "<5": "logs=10",
		counts + " and " + counts + " < 5":  "meters=3",
		"topk(1, " + counts + ")":           "logs=10",
		"bottomk(1, " + counts + ")":        "meters=3",

		`absent_over_time({stream="logs"}[2s])`:                   "logs=1",
		`absent_over_time({stream="logs"}[5s])`:                   "",
		`sum(sum_over_time({} | json | unwrap msg [1h]))`:         "",
		`count(max_over_time({} | json temp | unwrap temp [1s]))`: "=1",
	} {
		answer, err := logql.Evaluate(t.Context(), mustParse(t, text).Metric, logql.Scope{Store: db, Start: all[12].time, End: all[12].time}, time.Second)
		testkit.Check(t, err)
		var got []string
		for _, series := range answer.Series {
			got = append(got, fmt.Sprint(valueOf(series.Labels, "stream"), "=", series.Values[0]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", text, got, want)
		}
	}
}

func TestEachPatternFindsItsLines(t *testing.T) {
	db, all := seeded(t, 6, 10)
	scope := logql.Scope{Store: db, Start: epoch, End: epoch.Add(time.Hour)}
	answer, err := mustParse(t, "{}").Logs.Patterns(t.Context(), scope, time.Minute)
	testkit.Check(t, err)
	counted, found := 0.0, map[string]bool{}
	for _, series := range answer.Series {
		counted += sum(series.Values)
		streams, _, err := mustParse(t, fmt.Sprintf("{} |> %q", series.Labels[0].Value)).Logs.Lines(t.Context(), scope, 1000, true)
		testkit.Check(t, err)
		for _, stream := range streams {
			for _, line := range stream.Lines {
				found[line.Text] = true
			}
		}
	}
	if int(counted) != len(all) || len(found) != len(all) {
		t.Errorf("of %d lines, the patterns count %v and find %d", len(all), counted, len(found))
	}
}
