package logql

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"edgelog/internal/storage/scan"
)

const (
	// wildcard stands for any text in a pattern.
	wildcard     = "<_>"
	patternLabel = "__pattern__"
	// maxPatternBytes cuts a pattern. Lines that agree that far are one kind.
	maxPatternBytes = 400
	maxPatterns     = 300
)

// patternToRegexp gives the expression for the lines that are, as a whole, like a pattern.
func patternToRegexp(pattern string) string {
	return "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), wildcard, ".*") + "$"
}

// A patternParser labels an entry with its line's pattern, in which each word that has a digit is a wildcard.
type patternParser struct{}

func (patternParser) apply(e *entry) bool {
	inWord := func(c byte) bool { return isLetter(c) || isDigit(c) || c == '.' || c == '-' || c == '+' }
	pattern, rest := e.name[:0], e.line
	for rest != "" && len(pattern) < maxPatternBytes {
		length, varies := 0, false
		for ; length < len(rest) && length < maxPatternBytes && inWord(rest[length]); length++ {
			varies = varies || isDigit(rest[length])
		}
		if length == 0 {
			var r rune
			r, length = utf8.DecodeRuneInString(rest)
			varies = r == utf8.RuneError
		}
		if varies {
			pattern = appendWildcard(pattern)
		} else {
			pattern = append(pattern, rest[:length]...)
		}
		rest = rest[length:]
	}
	if rest != "" {
		pattern = appendWildcard(pattern)
	}
	e.name = pattern
	e.labels = append(slices.DeleteFunc(e.labels, func(l Label) bool { return l.Name == patternLabel }), Label{patternLabel, borrow(pattern)})
	return true
}

// appendWildcard joins one to the last, if only a colon is between them, as in a time or an address.
func appendWildcard(pattern []byte) []byte {
	if joined := strings.TrimSuffix(borrow(pattern), ":"); strings.HasSuffix(joined, wildcard) {
		return pattern[:len(joined)]
	}
	return append(pattern, wildcard...)
}

// Patterns counts the lines of the commonest patterns, in the step that starts at each point. A series' one label is its pattern.
func (s *Selection) Patterns(ctx context.Context, scope Scope, step time.Duration) (*Matrix, error) {
	grid, err := newGrid(scope, step)
	if err != nil {
		return nil, err
	}
	t := tally{grid: grid, window: int64(step), grouping: grouping{names: []string{patternLabel}}, room: &room{maxSeries, maxSeriesBytes}}
	t.grid.Start = grid.Start.Add(step - 1)
	labelled := *s
	labelled.stages = append(slices.Clip(s.stages), patternParser{})
	result, err := t.run(ctx, &labelled, scope)
	return &Matrix{grid, largest(t.series, maxPatterns), t.warnings(result)}, err
}

// largest gives some series, from the one with the greatest sum down.
func largest(all []Series, limit int) []Series {
	type summed struct {
		Series
		sum float64
	}
	sums := make([]summed, len(all))
	for i, series := range all {
		sums[i].Series = series
		for _, value := range series.Values {
			sums[i].sum += value
		}
	}
	slices.SortStableFunc(sums, func(a, b summed) int { return cmp.Compare(b.sum, a.sum) })
	for i := range all {
		all[i] = sums[i].Series
	}
	return all[:min(limit, len(all))]
}

// warnings says what the lists of a tally that is not strict lack.
func (t *tally) warnings(result scan.Result) []scan.Gap {
	if t.isFull {
		return append(result.Incomplete, tooManyToList)
	}
	return result.Incomplete
}
