package parse

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/profile"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/store/record"
)

// maxRepeatedBytes bounds what the records of one batch object repeat of it. Past that it is one record.
const maxRepeatedBytes = 4 << 20

// An element is one of the records in a batch object.
type element struct {
	text string
	key  string // of its array
}

// readElements stores the records of an object that holds an array of them, and reports false if it is no such object.
// The object's other members become fields of each, and give the parts that it lacks.
func (p *Parser) readElements(text []byte, found *profile.Profile, number int) bool {
	elements, others, ok := splitObject(text, found.Records)
	if !ok {
		return false
	}
	outer := p.message
	shared := p.sharedParts(found)
	shared.Labels = slices.Concat(outer.Labels, others)
	p.noteProfile(found)
	var own Message
	for _, e := range elements {
		if !p.isWanted() {
			p.endRecord()
			continue
		}
		own = shared
		if found.Records == "*" && e.key != "" {
			own.Device = e.key
			p.noteDerivedKey(block.Device, found.Records)
		}
		p.give(&own)
		if line := []byte(e.text); p.scan(line, 0) {
			p.rules.enterBatch(e.key)
			p.applyProfile(found)
			p.addRecord(number)
		} else {
			p.refuseRecord(number, p.problem)
		}
		p.endRecord()
	}
	p.give(outer)
	return true
}

// splitObject takes a sound object apart. The arrays under key, or under every key if that is *, must hold only objects,
// and their keys must be short enough to name a device.
func splitObject(text []byte, key string) (elements []element, others []Label, ok bool) {
	otherBytes := 0
	for name, value := range gjson.Parse(lex.Borrow(text)).ForEach {
		if key != "*" && name.Str != key {
			others, otherBytes = append(others, labelOf(name.Str, value)), otherBytes+len(name.Raw)+len(value.Raw)
			continue
		}
		if !value.IsArray() || len(name.Str) > MaxDeviceBytes {
			return nil, nil, false
		}
		for _, e := range value.ForEach {
			if !e.IsObject() {
				return nil, nil, false
			}
			elements = append(elements, element{e.Raw, name.Str})
		}
	}
	return elements, others, len(elements) > 0 && len(elements)*otherBytes <= maxRepeatedBytes
}

func labelOf(name string, value gjson.Result) Label {
	if value.Type == gjson.String {
		return Label{Name: name, Value: value.Str}
	}
	return Label{Name: name, Value: value.Raw, JSON: true}
}

// sharedParts gives the current message, with the parts that the members of the current batch object give.
func (p *Parser) sharedParts(found *profile.Profile) Message {
	shared := *p.message
	p.applyProfile(found)
	// Rules know a label by its name, so only a member that becomes one may give a part.
	p.candidates = slices.DeleteFunc(p.candidates, func(i int) bool { return p.items[i].node.depth > 1 })
	if p.rules != nil {
		p.forgetDroppedCandidates()
	}
	parts := p.findParts()
	for role, part := range map[block.Role]*string{block.Device: &shared.Device, block.Type: &shared.Type, block.Module: &shared.Module} {
		if it := parts.of[role]; it != nil {
			*part = string(p.text(it))
		}
	}
	if it := parts.of[block.Level]; it != nil {
		shared.Level = max(record.ParseLevel(string(p.text(it))), record.NumberedLevel(string(p.text(it))))
	}
	if parts.of[block.Stamp] != nil {
		shared.Time = time.Unix(0, parts.time)
	}
	return shared
}

// An inheritance is what the earlier elements of a JSON array pass on to the later ones.
type inheritance struct {
	array   int // the framer's count of it
	profile *profile.Profile
	labels  []Label
}

// inherit notes the keys that the current element passes on, and gives it those that it lacks.
// It returns the element's profile, which may be that of an earlier one.
func (p *Parser) inherit(found *profile.Profile) *profile.Profile {
	const longestValue = 1 << 10
	h := &p.inheritance
	if h.array != p.framer.arrays {
		*h = inheritance{array: p.framer.arrays}
	}
	if h.profile == nil && found != nil && len(found.Inherit) > 0 {
		h.profile = found
	}
	if h.profile == nil {
		return found
	}
	for _, key := range h.profile.Inherit {
		at := p.find(key)
		if at < 0 {
			continue
		}
		h.labels = slices.DeleteFunc(h.labels, func(l Label) bool { return l.Name == key })
		if it := &p.items[at]; it.kind.Scalar() && it.end-it.start <= longestValue {
			h.labels = append(h.labels, Label{Name: key, Value: string(p.text(it)), JSON: it.kind != pattern.String})
		}
	}
	p.given.labels, p.given.isChanged = slices.Concat(p.given.labels, h.labels), true
	return h.profile
}
