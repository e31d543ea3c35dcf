package parse

import (
	"time"

	"edgelog/store/record"
)

// A Label is a field that a record's source knows of.
type Label struct{ Name, Value string }

// A Message is a record whose bounds its source knows, so line breaks in Body are part of it. Only a
// JSON array of objects, JSON lines, or CSV under that Format make it several records.
//
// The other members give a part if the record gives none. Labels are fields, but not in the raw record.
type Message struct {
	Body                 []byte
	Device, Type, Module string
	Level                record.Level
	Time                 time.Time
	Labels               []Label
}

// ParseMessages is Parse for messages. A Refusal's Line is its message's number, from 1.
func (p *Parser) ParseMessages(messages []Message, options Options, now time.Time) *Batch {
	p.start(options, now)
	for i := range messages {
		if p.device = append(p.device[:0], messages[i].Device...); len(p.device) == 0 {
			p.device = append(p.device, options.Device...)
		}
		p.take(messages[i].Body, i+1)
	}
	return p.finish()
}
