package logql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edgelog/internal/text/units"
)

// A lineFilter holds when any of its texts or expressions is in the line, or when none is.
type lineFilter struct {
	texts   []string
	regexps []*regexp.Regexp
	negated bool
}

func (f *lineFilter) holds(line string) bool {
	return f.negated != (slices.ContainsFunc(f.texts, func(text string) bool { return strings.Contains(line, text) }) ||
		slices.ContainsFunc(f.regexps, func(r *regexp.Regexp) bool { return r.MatchString(line) }))
}

// isIdle holds for the empty filter that Grafana puts in every new query.
func (f *lineFilter) isIdle() bool { return !f.negated && slices.Contains(f.texts, "") }

// A filter is a stage that only looks at labels.
type filter interface {
	stage
	reads() []string
}

type textComparison struct {
	name, text string
	regexp     *regexp.Regexp // of text, if it is an expression
	negated    bool
	orSource   bool // the source label that has the same name as one of our own may match instead
}

func (c *textComparison) reads() []string {
	if c.orSource {
		return []string{c.name, c.name + labelSuffix}
	}
	return []string{unalias(c.name)}
}

func (c *textComparison) matches(value string) bool {
	if c.regexp != nil {
		return c.regexp.MatchString(value)
	}
	return value == c.text
}

func (c *textComparison) apply(e *entry) bool {
	matches := c.matches(e.labels.get(c.name))
	if !matches && c.orSource {
		value := e.source.get(c.name + labelSuffix)
		matches = value != "" && c.matches(value)
	}
	return matches != c.negated
}

// asksBeyond reports whether the comparison is about some value that is not in a list.
func (c *textComparison) asksBeyond(values []string) bool {
	return !slices.ContainsFunc(values, c.matches) ||
		slices.ContainsFunc(c.globs(), func(glob string) bool { return !strings.Contains(glob, "*") && !slices.Contains(values, glob) })
}

// An amountComparison never holds for a value that is not an amount of its kind.
type amountComparison struct {
	name, operator string
	value          float64
	read           func(string) (float64, error)
}

var amountReaders = []func(string) (float64, error){readNumber, readNanoseconds, readBytes}

func readNumber(text string) (float64, error) { return strconv.ParseFloat(text, 64) }

func readNanoseconds(text string) (float64, error) {
	span, err := units.ParseDuration(text)
	return float64(span), err
}

func readBytes(text string) (float64, error) {
	size, err := units.ParseSize(text)
	return float64(size), err
}

func (c *amountComparison) reads() []string { return []string{unalias(c.name)} }

func (c *amountComparison) apply(e *entry) bool {
	text := e.labels.get(c.name)
	if text == "" { // common, and an error is slow to make
		return false
	}
	own, err := c.read(text)
	return err == nil && compare(own, c.operator, c.value)
}

func compare(a float64, operator string, b float64) bool {
	switch {
	case operator == "!=":
		return a != b
	case a < b:
		return operator[0] == '<'
	case a > b:
		return operator[0] == '>'
	}
	return a == b && strings.HasSuffix(operator, "=")
}

type junction struct {
	filters []filter
	isAny   bool
}

func (j junction) reads() (names []string) {
	for _, f := range j.filters {
		names = append(names, f.reads()...)
	}
	return names
}

func (j junction) apply(e *entry) bool {
	for _, f := range j.filters {
		if f.apply(e) == j.isAny {
			return j.isAny
		}
	}
	return !j.isAny
}
