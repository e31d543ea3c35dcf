package series

import (
	"math"
	"strings"
	"time"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
)

// A call has two parts, as in TimescaleDB: an accessor around the function that collects the readings.
var collectors = map[string]string{
	"average": "time_weight", "integral": "time_weight",
	"delta": "counter_agg", "rate": "counter_agg", "num_resets": "counter_agg",
	"duration_in": "state_agg",
}

var examples = map[string]string{
	"time_weight": "average(time_weight('locf', ts, temp))",
	"counter_agg": "delta(counter_agg(ts, pulses))",
	"state_agg":   "duration_in(state_agg(ts, door), 'open')",
}

const interpolatedPrefix = "interpolated_"

// Example shows how a function that collects readings is used. It is empty for any other name.
func Example(collector string) string { return examples[collector] }

// IsAccessor reports whether an expression is an aggregate of this package.
func IsAccessor(e *syntax.Expr) bool {
	return e.Form == syntax.Call && e.Over == nil && collectors[strings.TrimPrefix(e.Name, interpolatedPrefix)] != "" &&
		e.Name != interpolatedPrefix+"num_resets"
}

// IsInterpolated reports whether an expression is an accessor that also takes the readings before and after its group.
func IsInterpolated(e *syntax.Expr) bool {
	return IsAccessor(e) && strings.HasPrefix(e.Name, interpolatedPrefix)
}

// A Call is a measure and what it is taken of.
type Call struct {
	Measure
	Time, Reading *syntax.Expr
}

// Parse reads a call of an accessor, with the help of a function that reads a fixed interval. It reports mistakes through syntax.Fail.
func Parse(e *syntax.Expr, interval func(e *syntax.Expr, what string) int64) Call {
	c := Call{Measure: Measure{accessor: strings.TrimPrefix(e.Name, interpolatedPrefix), unit: time.Second, Expiry: Never}}
	collector := collectors[c.accessor]
	if len(e.Args) == 0 || e.Args[0].Form != syntax.Call || e.Args[0].Name != collector || e.Args[0].Over != nil || e.Distinct || e.Args[0].Distinct {
		syntax.Fail(e.At, "%s goes directly around %s, as in %s", e.Name, collector, examples[collector])
	}
	inner := e.Args[0]
	args := inner.Args
	switch collector {
	case "time_weight":
		expr.CheckArguments(inner, len(args), 3, 4)
		c.method, args = parseMethod(args[0]), args[1:]
	case "counter_agg":
		expr.CheckArguments(inner, len(args), 2, 2)
		c.method = counter
	default:
		expr.CheckArguments(inner, len(args), 2, 3)
	}
	c.Time, c.Reading = args[0], args[1]
	if len(args) > 2 {
		c.Expiry = interval(args[2], collector)
	}
	switch {
	case c.accessor == "duration_in":
		expr.CheckArguments(e, len(e.Args), 2, 2)
		c.Reading = &syntax.Expr{Form: syntax.Call, At: e.At, Name: "=", Args: []*syntax.Expr{c.Reading, e.Args[1]}}
	case c.accessor == "integral" && len(e.Args) == 2:
		c.unit = parseUnit(e.Args[1])
	default:
		expr.CheckArguments(e, len(e.Args), 1, 1)
	}
	for _, filter := range []*syntax.Expr{inner.Filter, e.Filter} {
		if filter != nil {
			c.Reading = &syntax.Expr{Form: syntax.Call, At: e.At, Name: "if", Args: []*syntax.Expr{filter, c.Reading, {}}}
		}
	}
	return c
}

// Never is the expiry of a reading that holds until the next.
const Never = math.MaxInt64

func parseMethod(e *syntax.Expr) method {
	switch strings.ToLower(e.Value.String()) {
	case "locf":
		return carried
	case "linear", "trapezoidal":
		return linear
	}
	syntax.Fail(e.At, "time_weight takes 'locf' first, for a reading that holds until the next, or 'linear'")
	return carried
}

func parseUnit(e *syntax.Expr) time.Duration {
	unit, err := value.ParseSpan("1 " + e.Value.String())
	if err != nil || e.Value.Kind != value.Text {
		syntax.Fail(e.At, "integral takes a unit such as 'second', 'minute' or 'hour'")
	}
	return time.Duration(unit.Int())
}
