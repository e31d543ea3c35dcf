package parse

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
)

// expressions remembers those that were compiled lately.
var expressions struct {
	sync.Mutex
	known map[string]*regexp.Regexp
}

// compiled gives nil for the empty expression.
func compiled(expression string) (*regexp.Regexp, error) {
	const maxKnown, maxBytes = 64, 4096
	if expression == "" {
		return nil, nil
	}
	if len(expression) > maxBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxBytes)
	}
	expressions.Lock()
	defer expressions.Unlock()
	if known := expressions.known[expression]; known != nil {
		return known, nil
	}
	fresh, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	if expressions.known == nil || len(expressions.known) == maxKnown {
		expressions.known = map[string]*regexp.Regexp{}
	}
	expressions.known[expression] = fresh
	return fresh, nil
}

func checkPattern(expression string) error {
	user, err := compiled(expression)
	switch {
	case err != nil:
		return fmt.Errorf("the pattern is no regular expression: %w", err)
	case user != nil && !slices.ContainsFunc(user.SubexpNames(), func(name string) bool { return name != "" }):
		return fmt.Errorf("the pattern %q names no group: write it like '^(?P<time>\\S+) (?P<level>\\w+) (?P<msg>.*)'", expression)
	}
	return nil
}
