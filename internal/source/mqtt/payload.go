package mqtt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/internal/source/sparkplug"
	"edgelog/internal/source/topic"
	"edgelog/store"
	"edgelog/store/record"
)

// A topicReading is what a topic says of its messages.
type topicReading struct {
	parts       parse.Message // with no body
	numberField string        // the name of the field that a bare number gives
	sparkplug   sparkplug.Topic
	isSparkplug bool
}

// readTopic returns what the first pattern that fits makes of a topic.
func readTopic(name string, patterns []topic.Pattern) topicReading {
	m := parse.Message{Labels: []parse.Label{{Name: "topic", Value: name}}}
	lastLevel, field := name[strings.LastIndexByte(name, '/')+1:], ""
	found := func(name, value string) {
		switch level := record.ParseLevel(value); {
		case name == "device":
			m.Device = value
		case name == "type":
			m.Type = value
		case name == "module":
			m.Module = value
		case name == "level" && level != 0:
			m.Level = level
		default:
			m.Labels = append(m.Labels, parse.Label{Name: name, Value: value})
		}
		if name == "field" {
			field = value
		}
	}
	for _, pattern := range patterns {
		if pattern.Match(name, found) {
			if pattern.NamesLastLevel() { // so it is an id or the like, and not the name of a quantity
				lastLevel = ""
			}
			break
		}
	}
	reading := topicReading{parts: m, numberField: cmp.Or(field, lastLevel, parse.UnnamedField)}
	if slices.ContainsFunc(m.Labels, func(l parse.Label) bool { return l.Name == reading.numberField }) {
		reading.numberField += "_value"
	}
	reading.sparkplug, reading.isSparkplug = sparkplug.ParseTopic(name)
	return reading
}

// readMessage gives what to store of a message: its records, and any change to the Sparkplug births.
func (s *session) readMessage(m message) (kept parse.Message, births []store.Position) {
	if string(m.topic) != s.lastTopic || s.fromTopic.parts.Labels == nil {
		s.lastTopic = string(m.topic)
		s.fromTopic = readTopic(s.lastTopic, s.patterns)
	}
	kept = s.fromTopic.parts
	if s.fromTopic.isSparkplug && s.source.Binary == "" && s.feed.Reading().Encoding == "" {
		var ok bool
		if births, ok = s.readSparkplug(&kept, s.fromTopic.sparkplug, m.payload); ok {
			return kept, births
		}
	}
	if kept.Device == "" {
		kept.Device = s.feed.Sender(s.lastTopic)
	}
	if err := feed.SetPayload(&kept, m.payload, s.feed.Reading().Encoding, s.source.Binary); err != nil {
		s.feed.Warn("on %.100s, %v", s.lastTopic, err)
	}
	if number, ok := bareNumber(kept.Body); ok && len(kept.Labels) == len(s.fromTopic.parts.Labels) { // base64 can be all digits
		kept.Labels = append(slices.Clip(kept.Labels), parse.Label{Name: s.fromTopic.numberField, Value: number, JSON: true, IsBody: true})
	}
	return kept, births
}

// bareNumber gives the JSON of a payload that is only a number. A sensor with no reading sends nan, which is null.
func bareNumber(payload []byte) (string, bool) {
	const maxBytes = 64
	if len(payload) > maxBytes {
		return "", false
	}
	text := bytes.TrimSpace(payload)
	if len(text) > 1 && text[0] == '+' && text[1] != '-' {
		text = text[1:]
	}
	switch unsigned := bytes.TrimPrefix(text, []byte("-")); {
	case len(unsigned) == 0:
		return "", false
	case unsigned[0] >= '0' && unsigned[0] <= '9':
		return string(text), json.Valid(text)
	default:
		return "null", slices.ContainsFunc([]string{"nan", "inf", "infinity"}, func(word string) bool { return bytes.EqualFold(unsigned, []byte(word)) })
	}
}
