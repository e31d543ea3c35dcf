package parse

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"edgelog/store/block"
	"edgelog/store/parse/prefix"
	"edgelog/store/pattern"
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

// readGroups takes each named group as a key of that name. It returns where the rest of the record,
// which goes to end, starts, and what that is.
func (p *Parser) readGroups(h *head, end int) (int, *node) {
	at, rest := 0, p.own[block.Msg]
	for i, name := range p.framer.pattern.SubexpNames() {
		start, stop := h.groups[2*i], h.groups[2*i+1]
		if name == "" || start == stop {
			continue
		}
		p.scratch = append(p.scratch[:0], name...)
		n := p.child(p.root, p.scratch)
		kind := kindOf(p.line[start:stop])
		if n.role == block.Msg {
			if kind, rest = pattern.String, p.named(prefix.Rest); stop == h.length {
				stop = max(stop, end) // with its stack trace
			}
		}
		if start < at { // within another group
			p.putHidden(n, start, stop)
			p.items[len(p.items)-1].kind = kind
			continue
		}
		p.put(n, kind, start, stop)
		at = stop
	}
	return skipSpace(p.line, max(at, h.groups[1])), rest
}
