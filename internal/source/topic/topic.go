// Package topic reads MQTT topic filters whose levels can have names, as in site/{type}/{device}/log.
package topic

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxBytes = 1024

// A Pattern is a topic filter in which {name} stands for +.
type Pattern struct {
	Filter string   // as the broker takes it
	group  string   // of a shared subscription, or empty
	levels []string // of the topics that match, so without any $share/GROUP/
	names  []string // of each level, or empty
}

// Parse checks a pattern.
func Parse(text string) (Pattern, error) {
	if text == "" || len(text) > maxBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return Pattern{}, fmt.Errorf("%.80q is not a topic: write it like site/{type}/{device}/log", text)
	}
	levels := strings.Split(text, "/")
	names := make([]string, len(levels))
	for i, level := range levels {
		name := strings.TrimSuffix(strings.TrimPrefix(level, "{"), "}")
		switch {
		case level == "+", level == "#" && i == len(levels)-1, !strings.ContainsAny(level, "+#{}"):
		case name == "" || len(name) != len(level)-2 || strings.ContainsAny(name, "+#{}"):
			return Pattern{}, fmt.Errorf("in the topic %q, + and {name} must each be a whole level, and # the whole last one", text)
		case slices.Contains(names, name):
			return Pattern{}, fmt.Errorf("the topic %q has {%s} twice: give one another name", text, name)
		default:
			levels[i], names[i] = "+", name
		}
	}
	p := Pattern{Filter: strings.Join(levels, "/"), levels: levels, names: names}
	if levels[0] == "$share" && len(levels) > 2 {
		p.group, p.levels, p.names = levels[1], levels[2:], names[2:]
	}
	return p, nil
}

// Match reports whether a topic fits, and if so calls found with each named level.
func (p Pattern) Match(topic string, found func(name, value string)) bool {
	levels := strings.Split(topic, "/")
	if !covers(p.levels, levels) {
		return false
	}
	for i, name := range p.names {
		if name != "" {
			found(name, levels[i])
		}
	}
	return true
}

// NamesLastLevel reports whether the pattern ends in {name}.
func (p Pattern) NamesLastLevel() bool { return p.names[len(p.names)-1] != "" }

// covers reports whether a filter matches all that another filter, or a topic, does.
func covers(filter, other []string) bool {
	if strings.HasPrefix(other[0], "$") && filter[0] != other[0] {
		return false // a wildcard never matches the broker's own topics
	}
	for i, level := range filter {
		if level == "#" {
			return true
		}
		if i == len(other) || other[i] == "#" || level != "+" && level != other[i] {
			return false
		}
	}
	return len(filter) == len(other)
}

// Filters returns what to subscribe to. It leaves out a filter that another covers, since a broker
// may send a message once for each. A shared filter gets only some of its messages, so it covers only its own group's.
func Filters(patterns []Pattern) (filters []string) {
	for _, p := range patterns {
		covered := slices.ContainsFunc(patterns, func(q Pattern) bool {
			return (q.group == "" || q.group == p.group) && covers(q.levels, p.levels) && !covers(p.levels, q.levels)
		})
		if !covered && !slices.Contains(filters, p.Filter) {
			filters = append(filters, p.Filter)
		}
	}
	return filters
}
