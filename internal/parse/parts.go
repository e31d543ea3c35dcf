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

// maxCandidates bounds the search for a stamp, and for its time of day, in a record that repeats their keys.
const maxCandidates = 32

// findParts gives each part to the most preferred key that has a fitting value.
func (p *Parser) findParts() *parts {
	found := &p.found
	found.of = [block.Field]*item{}
	stamps := 0
	for _, candidate := range p.candidates {
		it := &p.items[candidate]
		role := it.node.role
		if best := found.of[role]; best != nil && best.node.rank <= it.node.rank || it.start == it.end || it.kind == pattern.Keyword {
			continue
		}
		fits := true
		switch role {
		case block.Stamp:
			if stamps++; stamps > maxCandidates {
				continue
			}
			var time int64
			if time, fits = p.readStamp(candidate); fits {
				found.time = time
			}
		case block.Device:
			fits = it.node.rank != guessedRank || p.given.isDeviceDefault && it.end-it.start <= MaxDeviceBytes
		case block.Level:
			fits = it.node.rank == prefixRank || p.isLevel(p.text(it))
		case block.Msg:
			fits = it.kind == pattern.String
		}
		if fits {
			found.of[role] = it
		}
	}
	if found.of[block.Stamp] == nil && p.hasKeys {
		p.guessTime(found)
	}
	return found
}

// isLevel takes a number only from programs that are known to number their levels.
func (p *Parser) isLevel(text []byte) bool {
	name := lex.Borrow(text)
	if record.ParseLevel(name) != record.NoLevel {
		return true
	}
	return record.NumberedLevel(name) != record.NoLevel && (p.keys.Level != "" || len(name) == p.levelDigits)
}

// promote makes an item a candidate for a part that its key does not give by default.
func (p *Parser) promote(at int, role block.Role, rank int) {
	p.items[at].node = p.variant(p.items[at].node, role, rank)
	if !slices.Contains(p.candidates, at) {
		p.candidates = append(p.candidates, at)
	}
}

// noteLikelyDevice looks for a key to suggest, in a record that names no device.
func (p *Parser) noteLikelyDevice() {
	for i := range p.items {
		it := &p.items[i]
		if it.node != nil && !it.node.inArray && it.kind < pattern.Keyword && it.node.path != "" && mayNameDevice(string(it.node.path[1:])) {
			p.batch.LikelyDeviceKey = string(it.node.path[1:])
			return
		}
	}
}
