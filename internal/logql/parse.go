// Package logql reads the LogQL that Grafana sends, and answers it from a store.
// A record's line is the record as it was sent.
package logql

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"edgelog/internal/storage/fault"
	"edgelog/internal/text/remedy"
	"edgelog/internal/text/units"
)

const (
	maxQueryBytes = 16 << 10
	maxDepth      = 32
	maxSelections = 8 // each is a scan
	maxRange      = 10 * 365 * 24 * time.Hour
)

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", fault.ErrInvalid, fmt.Sprintf(format, args...))
}

// A Query asks either for lines or for numbers.
type Query struct {
	Logs   *Selection
	Metric Metric
}

// Parse reads a query. Its errors wrap fault.ErrInvalid.
func Parse(text string) (q Query, err error) {
	if len(text) > maxQueryBytes {
		return q, invalidf("the query is longer than %s", units.FormatSize(maxQueryBytes))
	}
	p := &parser{text: text}
	if p.advance(); p.sees("{") {
		q.Logs = p.selection()
	} else {
		q.Metric = p.metric()
	}
	if p.token.kind != end {
		p.fail("%.40q is not supported here", p.token.text)
	}
	if p.err != nil {
		return Query{}, p.err
	}
	return q, nil
}

type parser struct {
	text  string
	read  int // bytes, up to the end of token
	token token
	err   error

	depth, selections, regexpSize int
	unwrapping                    *overTime // the function whose pipeline is being read, if any
}

// nest counts a level of brackets until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		p.fail("the query is nested more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

// operatorLevels lists the operators from those that bind most loosely. Within a level, they group from the left.
var operatorLevels = [][]string{{"or"}, {"and", "unless"}, comparisons, {"+", "-"}, {"*", "/", "%"}}

func (p *parser) metric() Metric { return p.binary(0) }

func (p *parser) binary(level int) Metric {
	if level == len(operatorLevels) {
		return p.operand()
	}
	left := p.binary(level + 1)
	for p.sees(operatorLevels[level]...) {
		b := &operation{operator: p.expect(operatorLevels[level]...), left: left}
		b.isBool = slices.Contains(comparisons, b.operator) && p.accept("bool")
		if p.sees("on", "ignoring") {
			p.fail("%s is not supported: give both sides the same labels with sum by", p.token.text)
		}
		b.right = p.binary(level + 1)
		b.isScalar = isScalar(b.left) && isScalar(b.right)
		if b.isSetOperation() && (isScalar(b.left) || isScalar(b.right)) {
			p.fail("%s takes series and not numbers: write vector(0) for 0", b.operator)
		}
		left = b
	}
	return left
}

func (p *parser) operand() Metric {
	defer p.nest()()
	switch name := p.token.text; {
	case p.sees("("):
		return p.bracketed()
	case p.token.kind == amount || p.sees("-"):
		return constant{value: p.number(), isScalar: true}
	case p.accept("vector"):
		p.expect("(")
		defer p.expect(")")
		return constant{value: p.number()}
	case p.accept("count_over_time", "rate", "absent_over_time"), reducers[name] != nil && p.accept(name), p.accept(quantileOverTime):
		return p.overTime(name)
	case p.accept("topk", "bottomk"):
		return p.ranking(name == "topk")
	case p.accept("sum", "count", "min", "max", "avg"):
		return p.aggregation(name)
	case p.token.kind == word:
		p.fail("%.40s is not supported: there are count_over_time, rate, absent_over_time, avg_over_time and its like, sum, count, min, max, avg and topk, and %s", name, remedy.SQLDoesMore)
	}
	p.expected(`a selector such as {device="pump-7"}, or a function of one`)
	return nil
}

func (p *parser) bracketed() Metric {
	p.expect("(")
	defer p.expect(")")
	return p.metric()
}

func (p *parser) number() float64 {
	sign := 1.0
	if p.accept("-") {
		sign = -1
	}
	value, err := strconv.ParseFloat(p.token.text, 64)
	if err != nil {
		p.expected("a number")
	}
	p.take(amount, "a number")
	return sign * value
}

// overTime takes the range before the pipeline or after it.
func (p *parser) overTime(function string) Metric {
	p.expect("(")
	o := &overTime{function: function, grouping: grouping{without: true}}
	if function == quantileOverTime {
		if o.quantile = p.number(); o.quantile < 0 || o.quantile > 1 {
			p.fail("a quantile is from 0 to 1")
		}
		p.expect(",")
	}
	p.unwrapping = o
	isBracketed := p.accept("(")
	if o.selection = p.selection(); isBracketed {
		p.expect(")")
	}
	p.expect("[")
	o.span = p.span()
	p.expect("]")
	p.offset(o)
	p.pipeline(o.selection)
	p.offset(o)
	switch isCount := function == "count_over_time"; {
	case o.unwrap != nil && isCount:
		p.fail("count_over_time counts lines, and takes no unwrap")
	case o.unwrap == nil && !isCount && function != "rate" && function != "absent_over_time":
		p.fail("%s needs numbers, as in {…} | json | unwrap temp [5m]", function)
	}
	p.expect(")")
	if function == "absent_over_time" {
		o.grouping = grouping{}
		return absence{o}
	}
	if o.unwrap != nil {
		p.grouping(&o.grouping)
	}
	return o
}

func (p *parser) offset(o *overTime) {
	if o.offset == 0 && p.accept("offset") {
		o.offset = p.span()
	}
}

func (p *parser) span() time.Duration {
	span, err := units.ParseDuration(p.token.text)
	if errors.Is(err, units.ErrAmbiguous) {
		p.fail("%v", err)
	} else if err != nil || span <= 0 || span > maxRange {
		p.expected("a range from 1ms to 10y, such as 5m")
	}
	p.take(amount, "a range such as 5m")
	return span
}

func (p *parser) aggregation(function string) Metric {
	a := &aggregation{function: function}
	groupsFirst := p.grouping(&a.grouping)
	if a.of = p.bracketed(); !groupsFirst {
		p.grouping(&a.grouping)
	}
	// Counting straight into the groups spares a series for each device.
	if o, ok := a.of.(*overTime); ok && o.isCombinedBy(function) && o.grouping.keepsAll() {
		o.grouping = a.grouping
		return o
	}
	return a
}

func (p *parser) ranking(isTop bool) Metric {
	r := &ranking{isTop: isTop}
	groupsFirst := p.grouping(&r.grouping)
	p.expect("(")
	count, err := strconv.Atoi(p.token.text)
	if err != nil || count < 1 {
		p.expected("a number of series")
	}
	p.take(amount, "a number of series")
	p.expect(",")
	r.count, r.of = count, p.metric()
	p.expect(")")
	if !groupsFirst {
		p.grouping(&r.grouping)
	}
	return r
}

func (p *parser) grouping(g *grouping) bool {
	if !p.sees("by", "without") {
		return false
	}
	g.without = p.expect("by", "without") == "without"
	if p.expect("("); !p.sees(")") {
		g.names = p.names()
	}
	p.expect(")")
	return true
}

func (p *parser) names() (names []string) {
	for more := true; more; more = p.accept(",") {
		names = append(names, p.take(word, "a label's name"))
	}
	return names
}
