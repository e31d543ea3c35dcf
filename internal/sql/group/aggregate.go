package group

import (
	"fmt"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/series"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
	"edgelog/internal/text/units"
)

// An Aggregate is one call.
type Aggregate struct {
	Args []*expr.Node
	Kind value.Kind // of its results, if that is known
	// NeedsOrder says that its rows must come in order of time.
	NeedsOrder bool

	source         *syntax.Expr
	newAccumulator func() accumulator
	opensArrays    bool
	countsRepeats  bool // its accumulator heeds rows.repeats
}

// A state is that of an aggregate for every group.
type state struct {
	*Aggregate
	accumulator
	distinct *distinct
}

func (a *Aggregate) start() *state {
	s := &state{Aggregate: a, accumulator: a.newAccumulator()}
	if a.source.Distinct {
		s.distinct = newDistinct()
	}
	return s
}

type accumulator interface {
	grow(groups int, account *usage.Account)
	add(rows)
	result(group uint32) value.Value
	// reset empties a group.
	reset(group uint32, account *usage.Account)
	// remark says what the results leave out, if anything.
	remark() string
	skips() *skipped
}

// rows are the input of an accumulator.
type rows struct {
	groups  []uint32
	repeats []uint32 // how often each row came, for an aggregate that takesHistogram; nil if once
	args    []expr.Vector
	batch   *expr.Batch
	account *usage.Account
}

func (r *rows) times(row int) int64 {
	if r.repeats == nil {
		return 1
	}
	return int64(r.repeats[row])
}

var arguments = map[string]struct{ least, most int }{
	"count": {0, 1}, "sum": {1, 1}, "avg": {1, 1}, "min": {1, 1}, "max": {1, 1}, "first": {1, 2}, "last": {1, 2},
	"median": {1, 1}, "percentile": {2, 2}, "stddev": {1, 1}, "regr_slope": {2, 2},
}

// IsAggregate reports whether an expression is a call of an aggregate.
func IsAggregate(e *syntax.Expr) bool {
	return e.Form == syntax.Call && e.Over == nil && (IsPlain(e.Name) || series.IsAccessor(e))
}

// IsPlain reports whether Compile knows an aggregate.
func IsPlain(name string) bool {
	_, known := arguments[name]
	return known
}

// Compile makes an aggregate from its compiled arguments. For first and last, order gives what they
// go by unless told: a key, or the records' time and arrival. It reports mistakes through syntax.Fail.
func Compile(source *syntax.Expr, args []*expr.Node, order func() []*expr.Node) *Aggregate {
	name := source.Name
	expr.CheckArguments(source, len(args), arguments[name].least, arguments[name].most)
	for i := range args {
		// first and last give their first argument as it is, and count tells messages apart by their spelling.
		if i > 0 || name != "first" && name != "last" && name != "count" {
			args[i] = expr.AsNumber(args[i])
		}
	}
	a := &Aggregate{Args: args, source: source, opensArrays: len(args) > 0}
	a.countsRepeats = slices.Contains([]string{"count", "sum", "avg", "min", "max"}, name) && !source.Distinct
	sign := -1
	if name == "max" || name == "last" {
		sign = 1
	}
	unit := value.Int
	if len(args) > 0 && args[0].Kind == value.Span {
		unit, a.Kind = value.Span, value.Span
	}
	switch name {
	case "count":
		a.Kind, a.newAccumulator = value.Int, func() accumulator { return &counter{} }
	case "sum", "avg":
		a.newAccumulator = func() accumulator { return &summer{unit: unit, mean: name == "avg"} }
	case "min", "max":
		a.Kind, a.newAccumulator = args[0].Kind, func() accumulator { return &chooser{by: byItself, sign: sign} }
	case "first", "last":
		if a.opensArrays = false; len(args) == 1 {
			a.Args = slices.Concat(args, order())
		}
		a.Kind, a.newAccumulator = args[0].Kind, func() accumulator { return &chooser{by: criterion(len(a.Args)), sign: sign} }
	case "median":
		a.newAccumulator = func() accumulator { return newRanker(0.5, unit) }
	case "percentile":
		share, _ := args[1].Constant()
		if !share.Kind.IsNumber() || share.Float() < 0 || share.Float() > 1 {
			syntax.Fail(source.Args[1].At, "percentile takes a fixed share from 0 to 1, as in percentile(rssi, 0.95)")
		}
		a.Args, a.newAccumulator = args[:1], func() accumulator { return newRanker(share.Float(), unit) }
	default:
		a.Kind, a.opensArrays = value.Float, len(args) == 1
		a.newAccumulator = func() accumulator { return &regressor{isSlope: len(args) == 2} }
	}
	if source.Distinct && len(a.Args) != 1 {
		syntax.Fail(source.At, "DISTINCT is not supported in %s", source)
	}
	return a
}

func (a *Aggregate) takesHistogram(args []expr.Vector) bool {
	return a.countsRepeats && (len(args) == 0 || len(args[0].Values) <= len(args[0].Of)/minRepeats && !a.hasArrays(args))
}

func (a *Aggregate) hasArrays(args []expr.Vector) bool {
	return a.opensArrays && a.Args[0].Kind != value.Time && slices.ContainsFunc(args[0].Values, value.Value.IsArray)
}

func (a *state) take(r rows) {
	if a.hasArrays(r.args) {
		r = openArrays(r)
	}
	if a.distinct != nil {
		r = a.distinct.firstSeen(r)
	}
	a.add(r)
}

// openArrays gives a row for each element.
func openArrays(r rows) rows {
	var groups []uint32
	var opened expr.Vector
	for row, group := range r.groups {
		for leaf := range r.args[0].At(row).Leaves {
			opened.Of = append(opened.Of, uint32(len(groups)))
			groups, opened.Values = append(groups, group), append(opened.Values, leaf)
		}
	}
	r.groups, r.args = groups, []expr.Vector{opened}
	return r
}

// note says what the aggregate left out, if anything.
func (a *state) note() string {
	if remark := a.remark(); remark != "" {
		return fmt.Sprintf("%s %s", a.source, remark)
	}
	return ""
}

// skipped counts values that are neither numbers nor NULL.
type skipped int64

func (s *skipped) skip(v value.Value) {
	if v.Kind != value.Null {
		*s++
	}
}

func (s *skipped) skips() *skipped { return s }

func (s *skipped) remark() string {
	if *s == 0 {
		return ""
	}
	return fmt.Sprintf("skipped %s as not numbers; try_cast(… AS double) reads numbers from text", units.Count(int64(*s), "value"))
}

type counter struct {
	skipped
	counts usage.List[int64]
}

func (c *counter) grow(groups int, account *usage.Account) { c.counts.Grow(groups, account) }
func (c *counter) result(group uint32) value.Value         { return value.Of(value.Int, *c.counts.At(group)) }
func (c *counter) reset(group uint32, _ *usage.Account)    { *c.counts.At(group) = 0 }

func (c *counter) add(r rows) {
	for row := 0; row < len(r.groups); {
		group, count := r.groups[row], int64(0) // in a register for a run of one group
		for ; row < len(r.groups) && r.groups[row] == group; row++ {
			if len(r.args) == 0 || r.args[0].At(row).Kind != value.Null {
				count += r.times(row)
			}
		}
		*c.counts.At(group) += count
	}
}
