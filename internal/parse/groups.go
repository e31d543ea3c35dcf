package parse

import (
	"regexp"

	"edgelog/internal/parse/prefix"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// groupNodes are those that the groups of an expression have needed so far.
type groupNodes struct {
	of    *regexp.Regexp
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
