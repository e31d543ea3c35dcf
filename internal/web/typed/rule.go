package typed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"edgelog/internal/alert"
	"edgelog/internal/query/filters"
	"edgelog/store/record"
)

// A Rule is an alert rule that was made from a search.
type Rule struct {
	Spec  alert.Spec `json:"spec"`
	TOML  string     `json:"toml"`
	Notes []string   `json:"notes,omitempty"`
}

// RuleOf makes a rule that fires for each record of a search. With lasting, such as "10min", it fires
// once a device's fields have met the search for that long. The search's range of time is left out.
func RuleOf(search filters.Flags, lasting string) (Rule, error) {
	rule := Rule{Spec: alert.Spec{Stream: search.Stream}}
	ofParts, ofFields := partConditions(search), fieldConditions(search)
	switch {
	case lasting == "":
		rule.Spec.Match = cmp.Or(allOf(slices.Concat(ofParts, ofFields)), "true")
	case len(ofFields) == 0:
		return Rule{}, errors.New("only a state can last: add a comparison such as temp>30 to the search")
	default:
		rule.Spec.When, rule.Spec.For, rule.Spec.Where = allOf(ofFields), lasting, allOf(ofParts)
	}
	if len(search.Text)+len(search.Not) > 0 {
		rule.Notes = []string{"the rule looks for text in the message only, whereas the search also looks in the fields"}
	}
	if len(ofParts)+len(ofFields) == 0 && search.Stream == "" {
		rule.Notes = []string{"the search has no filter, so the rule fires for every record"}
	}
	keys, err := toml.Marshal(rule.Spec)
	rule.TOML = "[alerts.my-rule]\n" + string(keys)
	return rule, err
}

func partConditions(search filters.Flags) (conditions []string) {
	for _, part := range []struct {
		name     string
		patterns []string
	}{{"device", search.Devices}, {"type", search.Types}, {"module", search.Modules}} {
		if len(part.patterns) > 0 {
			conditions = append(conditions, anyPattern(part.name, part.patterns))
		}
	}
	if search.Level != record.NoLevel {
		conditions = append(conditions, "level >= "+sqlText(search.Level.String()))
	}
	for _, text := range search.Text {
		conditions = append(conditions, "msg ILIKE "+likePattern([]string{"", text, ""}))
	}
	for _, text := range search.Not {
		conditions = append(conditions, "coalesce(msg, '') NOT ILIKE "+likePattern([]string{"", text, ""}))
	}
	return conditions
}

func anyPattern(part string, patterns []string) string {
	choices := make([]string, len(patterns))
	for i, pattern := range patterns {
		if choices[i] = part + " = " + sqlText(pattern); strings.Contains(pattern, "*") {
			choices[i] = part + " LIKE " + likePattern(strings.Split(pattern, "*"))
		}
	}
	return strings.Join(choices, " OR ")
}

func fieldConditions(search filters.Flags) (conditions []string) {
	for _, field := range search.Fields {
		name, value := sqlName(string(field.Path)), string(field.Equals)
		if isLiteral(value) { // a search for it also finds the same value in quotes
			conditions = append(conditions, fmt.Sprintf("%s IN (%s, %s)", name, value, sqlText(value)))
		} else {
			conditions = append(conditions, name+" = "+sqlText(value))
		}
	}
	return append(conditions, search.Where...)
}

// allOf joins conditions. OR is the only operator that binds less tightly than AND, so only it needs brackets.
func allOf(conditions []string) string {
	for i, condition := range conditions {
		if len(conditions) > 1 && orPattern.MatchString(condition) {
			conditions[i] = "(" + condition + ")"
		}
	}
	return strings.Join(conditions, " AND ")
}
