package expr

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
	"edgelog/internal/text/typo"
	"edgelog/store/record"
)

// An Env is the context that a query's functions run in.
type Env struct {
	Now  time.Time    // in the zone that times are read and bucketed in
	Note func(string) // tells the user something beside the answer; it is called concurrently

	Dialect value.Dialect

	periods recentPeriods
}

// A call is a use of a function, while it is being compiled.
type call struct {
	*Node
	env    *Env
	source *syntax.Expr
}

// A definition makes a function for one call. It may check and change the call's arguments, and sets its kind.
type definition struct {
	least, most int // arguments
	prepare     func(*call) function
}

const many = math.MaxInt

var families = []map[string]definition{logic, comparisons, matching, texts, numbers, times}

// Call compiles an operator or a function, given its compiled arguments. It reports mistakes through syntax.Fail.
func (env *Env) Call(source *syntax.Expr, args ...*Node) *Node {
	d := define(source)
	if former, hasChanged := format1Functions[source.Name]; hasChanged && env.Dialect == value.Format1 {
		d = former
	}
	CheckArguments(source, len(args), d.least, d.most)
	n := &Node{Name: source.Name, Args: args, slot: -1}
	c := &call{n, env, source}
	c.refuseStrayMonths()
	n.apply = d.prepare(c)
	for i, arg := range n.Args {
		if arg.constant == nil {
			n.varying = append(n.varying, i)
		}
	}
	if len(n.varying) > 0 {
		return n
	}
	b := Batch{Len: 1}
	result := n.Eval(&b).At(0)
	if b.Err != nil || result.Size() > syntax.MaxBytes {
		syntax.Fail(source.At, "%v", ErrTooMuchText)
	}
	return Constant(result)
}

// plannedFunctions are those that a step computes. They are here only to be suggested.
const plannedFunctions = "count sum avg min max first last median percentile stddev regr_slope lag lead row_number " +
	"time_bucket_gapfill locf interpolate time_weight counter_agg state_agg average integral delta rate num_resets duration_in " +
	"interpolated_average interpolated_integral interpolated_delta interpolated_rate interpolated_duration_in"

// CheckFunction fails if no function has the name of a call.
func CheckFunction(source *syntax.Expr) { define(source) }

func define(source *syntax.Expr) definition {
	for _, family := range families {
		if d, ok := family[source.Name]; ok {
			return d
		}
	}
	var names []string
	for _, family := range families {
		names = slices.AppendSeq(names, maps.Keys(family))
	}
	names = append(names, strings.Fields(plannedFunctions)...)
	slices.Sort(names)
	syntax.Fail(source.At, "the function %s is not supported%s", source.Name, typo.Suggest(source.Name, names))
	return definition{}
}

// CheckArguments fails unless a call has an allowed number of them.
func CheckArguments(source *syntax.Expr, given, least, most int) {
	switch {
	case given >= least && given <= most:
	case least == most:
		syntax.Fail(source.At, "the number of arguments to %s must be %d, not %d", source.Name, least, given)
	case given < least:
		syntax.Fail(source.At, "the number of arguments to %s must be at least %d, not %d", source.Name, least, given)
	default:
		syntax.Fail(source.At, "the number of arguments to %s must be at most %d, not %d", source.Name, most, given)
	}
}

// plain defines a function that needs no preparing.
func plain(least, most int, kind value.Kind, f function) definition {
	return definition{least, most, func(c *call) function {
		c.Kind = kind
		return f
	}}
}

func (c *call) fail(arg int, format string, args ...any) {
	syntax.Fail(c.source.Args[arg].At, format, args...)
}

// fixedText reads an argument that must be the same text for every row.
func (c *call) fixedText(arg int) string {
	v, _ := c.Args[arg].Constant()
	if v.Kind != value.Text {
		c.fail(arg, "%s takes a text in 'single quotes' here", c.Name)
	}
	return v.Text()
}

// convert turns a value into a time, an interval or a level. Other kinds take nothing but their own.
func (env *Env) convert(v value.Value, to value.Kind) value.Value {
	switch {
	case v.Kind == to:
		return v
	case to == value.Time:
		return v.ToTime(env.Now)
	case to == value.Span && v.Kind == value.Text:
		span, _ := env.Dialect.ParseSpan(v.Text())
		return span
	case to == value.Level && v.Kind == value.Text && record.ParseLevel(v.Text()) != record.NoLevel:
		return value.Of(value.Level, int64(record.ParseLevel(v.Text())))
	}
	return value.Value{}
}

// isSpelled reports whether literals of the kind are written as text, as '10:00', '5m' and 'warn' are.
func isSpelled(kind value.Kind) bool {
	return kind == value.Time || kind == value.Span || kind == value.Level
}

// require converts an argument that is constant, and fails if it cannot be of the kind.
func (c *call) require(arg int, kind value.Kind) {
	v, _ := c.Args[arg].Constant()
	if v.Kind == value.Null {
		return
	}
	if c.Args[arg] = Constant(c.env.convert(v, kind)); c.Args[arg].Kind == value.Null {
		if kind == value.Span && v.Kind == value.Text {
			_, cause := value.ParseSpan(v.Text())
			c.fail(arg, "%v", cause)
		}
		c.fail(arg, "%s is not %s", c.source.Args[arg], map[value.Kind]string{
			value.Time:  "a time: write it like '2026-12-29 10:00' or now() - INTERVAL '1 hour'",
			value.Span:  "an interval: write it like '30s', '5 minutes' or '7 days'",
			value.Level: "a level: they are 'trace', 'debug', 'info', 'warn', 'error' and 'fatal'",
		}[kind])
	}
}
