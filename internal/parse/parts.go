package parse

import (
	"slices"

	"edgelog/internal/parse/lex"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/store/record"
)

// parts are the items that give a record's parts, or nil.
type parts struct {
	of   [block.Field]*item
	time int64 // of the stamp
}

func (found *parts) mark() {
	for _, it := range found.of {
		if it != nil {
			it.isPart = true
		}
	}
}

// findParts gives each part to the most preferred key that has a fitting value.
func (p *Parser) findParts() *parts {
	found := &p.found
	found.of = [block.Field]*item{}
	for _, candidate := range p.candidates {
		it := &p.items[candidate]
		role := it.node.role
		if best := found.of[role]; best != nil && best.node.rank <= it.node.rank || it.start == it.end || it.kind == pattern.Keyword {
			continue
		}
		fits := true
		switch role {
		case block.Stamp:
			var time int64
			if time, fits = p.readStamp(it); fits {
				found.time = time
			}
		case block.Level:
			fits = it.node.rank == ownRank || p.isLevel(p.text(it))
		case block.Msg:
			fits = it.kind == pattern.String
		}
		if fits {
			found.of[role] = it
		}
	}
	return found
}

func (p *Parser) readStamp(it *item) (int64, bool) {
	text := p.text(it)
	if p.isPrinted { // it may be a time of arrival, from a gateway whose clock was never set
		time, ok := p.clock.Read(text)
		return time, ok && time >= 0 && !p.clock.IsFarAhead(time)
	}
	if p.options.ArrivalTime {
		return 0, false
	}
	if it.node.rank == ownRank && p.prefixStamp != nil {
		time, ok := p.clock.Place(p.prefixStamp, text)
		return time, ok && p.clock.Believes(time)
	}
	time, ok := p.clock.Read(text)
	if ok && len(text) <= len("2006-01-02") && it.kind == pattern.String {
		// A date may have its time of day under another key.
		for _, candidate := range p.candidates {
			if other := &p.items[candidate]; other != it && other.node.role == block.Stamp {
				p.scratch = append(append(append(p.scratch[:0], text...), ' '), p.text(other)...)
				if joined, ok := p.clock.Read(p.scratch); ok {
					time = joined
				}
			}
		}
	}
	return time, ok && p.clock.Believes(time)
}

// isLevel takes a number only from programs that are known to number their levels.
func (p *Parser) isLevel(text []byte) bool {
	name := lex.Borrow(text)
	switch {
	case record.ParseLevel(name) != record.NoLevel:
		return true
	case record.NumberedLevel(name) == record.NoLevel:
		return false
	case p.keys.Level != "":
		return true
	case len(name) == 1:
		return p.signs&syslogSign != 0
	}
	return p.signs&timeSign != 0 && p.signs&(pinoSign|hostSign) != 0
}

func isDefaultKey(key string) bool {
	return slices.ContainsFunc(defaultKeys[:], func(keys []string) bool { return slices.Contains(keys, key) })
}
