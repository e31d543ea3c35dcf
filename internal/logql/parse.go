// Package logql reads the LogQL that Grafana sends, and answers it from a store.
// A record's line is the record as it was sent.
package logql

import (
	"errors"
	"fmt"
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
		q.Metric = p.sum()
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
}

// nest counts a level of brackets until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		p.fail("the query is nested more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) sum() Metric {
	left := p.product()
	for p.sees("+", "-") {
		left = &arithmetic{operator: p.expect("+", "-"), left: left, right: p.product()}
	}
	return left
}

func (p *parser) product() Metric {
	left := p.operand()
	for p.sees("*", "/") {
		left = &arithmetic{operator: p.expect("*", "/"), left: left, right: p.operand()}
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
	case p.accept("count_over_time", "rate"):
		return p.overTime(name == "rate")
	case p.accept("sum", "count", "min", "max", "avg"):
		return p.aggregation(name)
	case p.token.kind == word:
		p.fail("%.40s is not supported: there are count_over_time, rate, sum, count, min, max and avg, and %s", name, remedy.SQLDoesMore)
	}
	p.expected(`a selector such as {device="pump-7"}, or a function of one`)
	return nil
}

func (p *parser) bracketed() Metric {
	p.expect("(")
	defer p.expect(")")
	return p.sum()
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
func (p *parser) overTime(perSecond bool) Metric {
	p.expect("(")
	o := &overTime{perSecond: perSecond, grouping: grouping{without: true}}
	isBracketed := p.accept("(")
	if o.selection = p.selection(); isBracketed {
		p.expect(")")
	}
	p.expect("[")
	var err error
	if o.span, err = units.ParseDuration(p.token.text); errors.Is(err, units.ErrAmbiguous) {
		p.fail("%v", err)
	} else if err != nil || o.span <= 0 || o.span > maxRange {
		p.expected("a range from 1ms to 10y, such as 5m")
	}
	p.take(amount, "a range such as 5m")
	p.expect("]")
	if p.pipeline(o.selection); p.sees("offset") {
		p.fail("offset is not supported")
	}
	p.expect(")")
	return o
}

func (p *parser) aggregation(function string) Metric {
	a := &aggregation{function: function}
	groupsFirst := p.grouping(&a.grouping)
	if a.of = p.bracketed(); !groupsFirst {
		p.grouping(&a.grouping)
	}
	// Counting straight into the sums spares a series for each device.
	if o, ok := a.of.(*overTime); ok && function == "sum" && o.grouping.keepsAll() {
		o.grouping = a.grouping
		return o
	}
	return a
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
