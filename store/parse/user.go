package parse

import (
	"fmt"
	"slices"
	"sync"

	"edgelog/store/block"
	"edgelog/store/parse/capture"
	"edgelog/store/parse/prefix"
	"edgelog/store/pattern"
)

// expressions remembers those that were compiled lately.
var expressions struct {
	sync.Mutex
	known map[string]*capture.Expression
}

// compiled gives nil for the empty expression.
func compiled(expression string) (*capture.Expression, error) {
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
	fresh, err := capture.Compile(expression)
	if err != nil {
		return nil, err
	}
	if expressions.known == nil || len(expressions.known) == maxKnown {
		expressions.known = map[string]*capture.Expression{}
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

// groupNodes are those that the groups of an expression have needed so far.
type groupNodes struct {
	of    *capture.Expression
	nodes []*node
}

// readGroups takes each named group as a key of that name. It returns where the rest of the record,
// which goes to end, starts, and what that is.
func (p *Parser) readGroups(h *head, end int) (int, *node) {
	at, rest, names := 0, p.own[block.Msg], p.framer.pattern.SubexpNames()
	if p.groups.of != p.framer.pattern {
		p.groups = groupNodes{p.framer.pattern, make([]*node, len(names))}
	}
	for i, name := range names {
		start, stop := h.groups[2*i], h.groups[2*i+1]
		if name == "" || start == stop {
			continue
		}
		if p.groups.nodes[i] == nil {
			p.groups.nodes[i] = p.child(p.root, []byte(name))
		}
		n, kind := p.groups.nodes[i], kindOf(p.line[start:stop])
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
