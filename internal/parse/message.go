package parse

import (
	"bytes"
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/block"
	"edgelog/store/record"
)

// A Message is a record whose bounds its source knows, so line breaks in Body are part of it. Only a
// JSON array of objects, JSON lines, CSV under that Format, points of line protocol or a console's lines make it several records.
//
// The other members give a part if the record gives none. Labels are fields, but not in the raw record.
type Message struct {
	Body                 []byte
	Device, Type, Module string
	Level                record.Level
	Time                 time.Time
	Labels               []Label
}

// given is what the source knows of the current record.
type given struct {
	parts   [block.Module + 1][]byte
	hasMore bool // than the device
	time    int64
	hasTime bool
	labels  []Label

	isDeviceDefault bool // nobody chose the device, so a key such as sensor_id is a better guess
	isChanged       bool // by the current record, so it must be restored for the next
}

func (m *Message) topic() string {
	for _, label := range m.Labels {
		if label.Name == "topic" {
			return label.Value
		}
	}
	return ""
}

func (p *Parser) give(m *Message) {
	g, o := &p.given, &p.options
	p.message, g.isChanged, g.isDeviceDefault = m, false, m.Device == "" && (o.Device == "" || o.IsDeviceDefault)
	p.giveParts()
	g.time, g.labels = m.Time.UnixNano(), m.Labels
	g.hasTime = !o.ArrivalTime && p.clock.Believes(g.time) && m.Time.Equal(time.Unix(0, g.time))
}

func (p *Parser) giveParts() {
	g, o, m := &p.given, &p.options, p.message
	p.givePart(block.Device, m.Device, o.Device, m.Labels)
	if m.Device != "" && m.Device == m.topic() { // the source's settings name no device
		p.narrowToDevice()
	}
	p.givePart(block.Type, m.Type, o.Type, m.Labels)
	p.givePart(block.Module, m.Module, o.Module, m.Labels)
	g.parts[block.Level] = append(g.parts[block.Level][:0], min(m.Level, record.Fatal).String()...)
	g.hasMore = len(g.parts[block.Type])+len(g.parts[block.Module])+len(g.parts[block.Level]) > 0
}

func (p *Parser) givePart(role block.Role, value, fallback string, labels []Label) {
	if part := &p.given.parts[role]; p.rules == nil {
		*part = append((*part)[:0], cmp.Or(value, fallback)...)
	} else {
		*part = append((*part)[:0], p.redactGiven(role, value, fallback, labels)...)
	}
}

// ParseMessages is Parse for messages. A Refusal's Line is its message's number, from 1.
func (p *Parser) ParseMessages(messages []Message, options Options, now time.Time) *Batch {
	p.start(options, now)
	p.clock.IsLive, options.Context, options.Encoding = true, "", "" // each body is decoded before it is framed
	p.framer.start(nil, &options, Ended)
	for i := range messages {
		p.give(&messages[i])
		p.readMessage(&messages[i], i+1, &options)
	}
	p.batch.Lines, p.strayText = len(messages), p.strayText[:0]
	return p.finish()
}

func (p *Parser) readMessage(m *Message, number int, options *Options) {
	f := &p.framer
	body := p.options.decode(m.Body, Ended)
	if body = body[padding(body):]; p.rules != nil {
		body = p.redactRepeated(body)
	}
	p.batch.NotUTF8 = p.batch.NotUTF8 || !utf8.Valid(body)
	text, ended := bytes.CutSuffix(body, []byte{'\n'})
	if ended {
		text = bytes.TrimSuffix(text, []byte{'\r'})
	}
	first := skipSpace(text, 0)
	switch {
	case first == len(text) && len(p.given.labels) == 0:
		return
	case first == len(text):
		f.kind = textKind
	case f.format == CSV, f.takeJSON && p.holdsRecords(text, first, options), p.holdsPoints(text), m.Time.IsZero() && p.holdsLines(text, options):
		f.start(body, options, Ended)
		for p.clock.SetInput(body, f.lineEnd(), f.order); f.next(); {
			p.take(number)
		}
		return
	case f.takeJSON && text[first] == '{':
		f.kind = jsonKind
	default:
		f.kind = textKind
	}
	p.clock.SetInput(nil, 0, stamp.UnknownOrder)
	f.forgetInput(options)
	if f.text = text; f.kind == textKind {
		f.head.read(lex.FirstLine(text), f.reading())
	}
	p.take(number)
}

// forgetInput undoes what the framer has learnt from a body, so that no message is read by the habits of another.
func (f *framer) forgetInput(options *Options) {
	if f.data != nil {
		f.start(nil, options, Ended)
	}
}

// holdsPoints reports whether a body is several lines of line protocol, as Telegraf sends to a broker.
func (p *Parser) holdsPoints(body []byte) bool {
	f := &p.framer
	if f.format != Auto && f.format != Influx || bytes.IndexByte(body, '\n') < 0 {
		return false
	}
	f.head.read(lex.FirstLine(body), reading{format: f.format, pattern: f.pattern})
	return f.format == Influx || f.head.style == influxStyle
}

// holdsRecords reports whether a body is an array of objects, or objects on lines of their own.
func (p *Parser) holdsRecords(body []byte, first int, options *Options) bool {
	if body[first] != '[' && (body[first] != '{' || bytes.IndexByte(body, '\n') < 0) {
		return false
	}
	f := &p.framer
	for f.start(body, options, Ended); f.next(); {
		if f.kind == textKind {
			return false
		}
	}
	return true
}

// holdsLines reports whether a body is several records that each have a prefix or are logfmt, as from a device that
// sends its console in batches. Syslog's do not count: a line within a datagram must not pass for another host's.
func (p *Parser) holdsLines(body []byte, options *Options) bool {
	f, records := &p.framer, 0
	if f.format != Auto && f.format != Text && f.format != Logfmt || bytes.IndexByte(body, '\n') < 0 {
		return false
	}
	for f.start(body, options, Ended); f.next(); records++ {
		if f.kind != textKind || !slices.Contains([]style{userStyle, prefixStyle, logfmtStyle}, f.head.style) || f.head.isSyslog() {
			return false
		}
	}
	return records > 1
}
