package syntax

import (
	"errors"
	"slices"
	"strings"

	"edgelog/internal/sql/value"
	"edgelog/internal/text/units"
)

// spanNeighbours are the tokens beside which a literal is read as a span of time, if it can be.
var spanNeighbours = strings.Fields("interval time_bucket + - < <= > >= between as ::")

// CheckStrictSpans refuses a condition with a span such as INTERVAL '6m', which its writer may have meant
// as months. It is for conditions that decide what is deleted. A text, as in msg = '6m', passes.
func CheckStrictSpans(condition string) (err error) {
	defer Catch(condition, &err)
	tokens := slices.DeleteFunc(split(condition), func(t token) bool { return t.word == "(" || t.word == ")" })
	for i, t := range tokens {
		before, after := tokenOr(tokens, i-1), tokenOr(tokens, i+1)
		if t.kind != literal || !slices.Contains(spanNeighbours, before.word) && !slices.Contains(spanNeighbours, after.word) {
			continue
		}
		text := t.value.String()
		if before.word == "interval" && value.ParseNumber(text).Kind != value.Null { // as in INTERVAL 6 m
			text += after.text
		}
		if _, err := units.ParseStrictDuration(strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(text, " ", ""), "-"))); errors.Is(err, units.ErrAmbiguous) {
			Fail(t.at, "%q %v: write minutes in full, or give months in days", text, units.ErrAmbiguous)
		}
	}
	return nil
}
