package logql

import (
	"context"
	"maps"
	"math"
	"slices"
)

var comparisons = []string{"==", "!=", ">", ">=", "<", "<="}

// An operation pairs the series that have equal labels, or each with a scalar.
type operation struct {
	operator    string
	isBool      bool // a comparison gives 1 or 0, instead of leaving out the values that fail
	isScalar    bool
	left, right Metric
}

func isScalar(m Metric) bool {
	switch m := m.(type) {
	case *operation:
		return m.isScalar
	case constant:
		return m.isScalar
	}
	return false
}

func (o *operation) isSetOperation() bool {
	return o.operator == "or" || o.operator == "and" || o.operator == "unless"
}

func (o *operation) evaluate(ctx context.Context, e *evaluation) ([]Series, error) {
	left, err := o.left.evaluate(ctx, e)
	if err != nil {
		return nil, err
	}
	right, err := o.right.evaluate(ctx, e)
	switch {
	case err != nil:
		return nil, err
	case isScalar(o.right):
		for _, series := range left {
			o.compute(series.Values, series.Values, right[0].Values)
		}
		return left, nil
	case isScalar(o.left):
		for _, series := range right {
			o.compute(series.Values, left[0].Values, series.Values)
		}
		return right, nil
	}
	partners, absent := map[string]Series{}, slices.Repeat([]float64{math.NaN()}, e.grid.Points)
	for _, series := range right {
		partners[string(series.Labels.appendKey(nil))] = series
	}
	for _, series := range left {
		key, values := string(series.Labels.appendKey(nil)), absent
		if partner, found := partners[key]; found {
			values = partner.Values
			delete(partners, key)
		}
		o.compute(series.Values, series.Values, values)
	}
	if o.operator == "or" {
		left = slices.AppendSeq(left, maps.Values(partners))
		sortSeries(left)
	}
	return left, nil
}

// compute overwrites one of its operands, which is into.
func (o *operation) compute(into, left, right []float64) {
	for i := range into {
		into[i] = o.apply(left[i], right[i], into[i])
	}
}

// apply takes NaN for no value. Own is the operand that a comparison leaves if it holds.
func (o *operation) apply(left, right, own float64) float64 {
	switch o.operator {
	case "+":
		return left + right
	case "-":
		return left - right
	case "*":
		return left * right
	case "/":
		return left / right
	case "%":
		return math.Mod(left, right)
	case "or":
		return choose(math.IsNaN(left), right, left)
	case "and":
		return choose(math.IsNaN(right), math.NaN(), left)
	case "unless":
		return choose(math.IsNaN(right), left, math.NaN())
	}
	switch holds := compare(left, o.operator, right); {
	case math.IsNaN(left) || math.IsNaN(right):
		return math.NaN()
	case o.isBool || o.isScalar:
		return choose(holds, 1, 0)
	default:
		return choose(holds, own, math.NaN())
	}
}

func choose(condition bool, then, otherwise float64) float64 {
	if condition {
		return then
	}
	return otherwise
}
