package parse

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/profile"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// matchProfile returns the profile of the current record, or nil.
func (p *Parser) matchProfile() *profile.Profile {
	if p.chosenProfile != nil || p.options.Profile == profile.None {
		return p.chosenProfile
	}
	for triggered := uint64(p.signs & profileSigns); triggered != 0; triggered &= triggered - 1 {
		if candidate := p.profiles.All[bits.TrailingZeros64(triggered)]; p.fits(candidate) {
			return candidate
		}
	}
	return nil
}

func (p *Parser) fits(candidate *profile.Profile) bool {
	lacks := func(key string) bool { return p.find(key) < 0 }
	if !slices.ContainsFunc(candidate.When, func(keys []string) bool { return !slices.ContainsFunc(keys, lacks) }) {
		return false
	}
	_, ok := p.matchTopic(candidate)
	return ok
}

// A topicMatch is what a profile made of the last topic that it was tried on.
type topicMatch struct {
	profile       *profile.Profile
	topic, device string
	ok            bool
}

func (p *Parser) matchTopic(candidate *profile.Profile) (device string, ok bool) {
	if candidate.Topic == "" {
		return "", true
	}
	if m, topic := &p.topicMatch, p.message.topic(); m.profile != candidate || m.topic != topic {
		m.profile, m.topic = candidate, strings.Clone(topic)
		m.device, m.ok = candidate.MatchTopic(m.topic)
	}
	return p.topicMatch.device, p.topicMatch.ok
}

// narrowToDevice shortens a device that is a whole topic to the name within it, if a profile knows such topics.
// It starts from what the rules left of the topic, so it shows nothing that they hide.
func (p *Parser) narrowToDevice() {
	const mostTopics = 256
	topic := p.given.parts[block.Device]
	if p.options.Profile == profile.None || len(topic) > MaxDeviceBytes {
		return
	}
	m, isKnown := p.topicDevices[string(topic)]
	if !isKnown {
		m.topic = string(topic)
		m.profile, m.device = p.profiles.DeviceInTopic(m.topic)
		if p.topicDevices == nil || len(p.topicDevices) == mostTopics {
			p.topicDevices = map[string]topicMatch{}
		}
		p.topicDevices[m.topic] = m
	}
	if m.profile != nil && (p.chosenProfile == nil || p.chosenProfile == m.profile) {
		p.noteProfile(m.profile)
		p.givePart(block.Device, m.device, "", nil)
	}
}

// find returns the first item that a profile's key names, or -1.
func (s *scanner) find(key string) int {
	if strings.IndexByte(key, '[') >= 0 || strings.HasPrefix(key, "*") {
		return slices.IndexFunc(s.items, func(it item) bool { return it.node.path != "" && profile.Names(key, string(it.node.path[1:])) })
	}
	for i := 0; i < len(s.items); i++ {
		it := &s.items[i]
		path := string(it.node.path)
		if len(path) == len(key)+1 && path[1:] == key {
			return i
		}
		if !it.kind.Scalar() && path != "" && !strings.HasPrefix(key, path[1:]) { // it cannot hold the key
			i = int(it.end) - 1
		}
	}
	return -1
}

// applyProfile makes the keys that a profile names the first choice for their parts. Keys that the user named still come first.
func (p *Parser) applyProfile(found *profile.Profile) {
	if found == nil {
		return
	}
	p.noteProfile(found)
	p.levelDigits = found.LevelDigits
	// The source takes the whole topic for the device only when its settings name none.
	if device, _ := p.matchTopic(found); device != "" && p.message.Device == p.message.topic() && p.mayGivePart("topic", p.message.topic()) {
		p.derivePart(block.Device, device)
	}
	named := p.keys.byRole()
	for role, keys := range [block.Field][]string{block.Stamp: found.Time, block.Device: found.Device, block.Type: found.Type,
		block.Level: found.Level, block.Module: found.Module, block.Msg: found.Msg, block.Seq: found.Seq} {
		for i := 0; i < len(keys) && named[role] == "" && !p.takePart(block.Role(role), keys[i]); {
			i++
		}
	}
	if len(found.TimeSum) > 0 && named[block.Stamp] == "" {
		p.sumTime(found.TimeSum)
	}
}

func (p *Parser) noteProfile(found *profile.Profile) {
	if p.batch.Profile == "" {
		p.batch.Profile = found.Name
	}
}

// takePart takes one part of the record, such as its device, from a key or from a template such as {model}-{id}.
// It reports false if the record has no usable value there, so that the caller tries the profile's next key.
func (p *Parser) takePart(role block.Role, key string) bool {
	if strings.Contains(key, "{") && role <= block.Module {
		text, ok := p.fillTemplate(key)
		if ok && (role != block.Device || p.given.isDeviceDefault || p.message.Device == p.message.topic() && p.message.Device != "") {
			p.derivePart(role, text)
			p.noteDerivedKey(role, key)
		}
		return ok
	}
	at := p.find(key)
	if at < 0 || p.items[at].kind >= pattern.Keyword || p.items[at].node.inArray || p.items[at].node.rank < profileRank {
		return false
	}
	p.promote(at, role, profileRank)
	return true
}

func (p *Parser) noteDerivedKey(role block.Role, key string) {
	if role == block.Device && p.batch.DeviceKey == "" {
		p.batch.DeviceKey = key
	} else if role == block.Stamp && p.batch.TimeKey == "" {
		p.batch.TimeKey = key
	}
}

func (p *Parser) fillTemplate(template string) (string, bool) {
	var filled strings.Builder
	for {
		text, rest, hasKey := strings.Cut(template, "{")
		if filled.WriteString(text); !hasKey {
			return filled.String(), filled.Len() <= MaxDeviceBytes
		}
		var key string
		key, template, _ = strings.Cut(rest, "}")
		value := p.valueOf(key)
		if value == "" || !p.mayGivePart(key, value) {
			return "", false
		}
		filled.WriteString(value)
	}
}

// mayGivePart reports whether a key's value may be copied into a part, such as the device. It may not if a rule drops
// or redacts it, since the copy would show what the rule hides.
func (p *Parser) mayGivePart(key, value string) bool {
	if p.rules == nil {
		return true
	}
	f := p.rules.treatmentOf(p.child(p.root, []byte(key)))
	return !f.dropped && !slices.ContainsFunc(f.redactions, func(r *rule) bool { return r.field != "" }) && string(p.redactedAs(key, value)) == value
}

// valueOf returns the text under a key of the record or of its labels. It lasts until the next record.
func (p *Parser) valueOf(key string) string {
	if at := p.find(key); at >= 0 && p.items[at].kind < pattern.Keyword {
		return lex.Borrow(p.text(&p.items[at]))
	}
	for _, label := range p.given.labels {
		if label.Name == key {
			return label.Value
		}
	}
	return ""
}

// sumTime adds up the seconds under some keys. As in SenML, a sum below zero counts back from now.
func (p *Parser) sumTime(keys []string) {
	var seconds float64
	for _, key := range keys {
		value, _ := strconv.ParseFloat(p.valueOf(key), 64) // an absent key adds nothing
		seconds += value
	}
	if math.IsNaN(seconds) || math.Abs(seconds) > 1<<32 {
		return
	}
	nanoseconds := int64(math.Round(seconds*1e6)) * int64(time.Microsecond)
	if seconds < 0 {
		nanoseconds += p.arrival
	}
	if p.clock.Believes(nanoseconds) && !p.options.ArrivalTime {
		p.given.time, p.given.hasTime, p.given.isChanged = nanoseconds, true, true
		p.noteDerivedKey(block.Stamp, strings.Join(keys, "+"))
	}
}

// derivePart gives the current record a part that is none of its values, in place of the source's.
func (p *Parser) derivePart(role block.Role, text string) {
	p.givePart(role, text, "", nil)
	p.given.hasMore, p.given.isChanged = true, true
}
