package parse

import (
	"bytes"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/prefix"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/store/record"
)

// readText takes a text record apart.
func (p *Parser) readText(text []byte, h *head) {
	p.begin(text)
	start, end, rest := 0, lex.MessageEnd(text), p.own[block.Msg]
	switch h.style {
	case plainStyle:
		if start = lex.ColourEnd(text, 0); start == 0 || p.options.Format == Lines {
			start, end = 0, len(text)
		}
		if start < end && text[end-1] == '}' && p.readPayload(start, end, false) {
			return
		}
	case wrappedStyle:
		if p.readWrappedText(h) {
			return
		}
		p.begin(text)
	case influxStyle:
		p.readInflux(&h.influx)
		start, rest = len(text)-len(bytes.TrimLeft(text[h.length:], "\r\n")), p.named(prefix.Stack)
	case userStyle:
		start, rest = p.readGroups(h, end)
	case logfmtStyle:
		p.readPairs(text[:h.length], 0)
		p.hasKeys = true
		p.applyProfile(p.matchProfile())
		start, rest = len(text)-len(bytes.TrimLeft(text[h.length:], "\r\n")), p.named(prefix.Stack)
	case prefixStyle:
		p.readPrefixed(&h.match, h.length, end)
		return
	}
	if start < end {
		p.put(rest, pattern.String, start, end)
	}
}

func (p *Parser) readPrefixed(m *prefix.Match, lineEnd, end int) {
	text, start, hasModule := p.line, m.End, false
	if m.IsDump {
		start, p.impliedLevel = lex.ColourEnd(text, 0), m.Level.String()
	} else {
		hasModule = p.putValues(m)
	}
	if m.HasData {
		start = p.readStructuredData(start)
	}
	if m.Closer != "" {
		end = len(bytes.TrimSuffix(text[:end], []byte(m.Closer)))
	}
	if m.IsSyslog && p.impliedLevel == "" && start < end {
		if level := prefix.LevelOfMessage(text[start:end]); level != nil {
			p.impliedLevel = record.ParseLevel(lex.Borrow(level)).String()
		}
	}
	if m.IsKernelCrash(text) {
		p.impliedLevel = record.Fatal.String()
	}
	if start < end && !m.IsDump && m.Rest == prefix.Msg && p.readPayload(start, end, true) {
		return
	}
	name := 0
	if m.EndsNamed && !hasModule && start < end {
		if name = prefix.LoggerAtEnd(text[start:end]); name > 0 {
			end -= name + len(" ()")
		} else if length := prefix.LoggerAtEnd(text[min(start, lineEnd):lineEnd]); length > 0 {
			p.putHidden(p.own[block.Module], lineEnd-1-length, lineEnd-1) // a stack trace follows it
		}
	}
	if start < end {
		p.put(p.named(m.Rest), pattern.String, start, end)
	}
	if name > 0 {
		p.put(p.own[block.Module], pattern.String, end+len(" ("), end+len(" (")+name)
	}
}

func (p *Parser) putValues(m *prefix.Match) (hasModule bool) {
	for _, v := range m.Values() {
		if v.Key == prefix.Time && !m.HasData && !v.IsEpoch && (v.IsShort || p.options.TimeFormat == "") {
			p.prefixStamp = &m.Stamp
		}
		if v.IsMnemonic && p.impliedLevel == "" {
			p.impliedLevel = prefix.MnemonicSeverity(p.line[v.Start:v.End])
		}
		switch hasModule = hasModule || v.Key == prefix.Module; {
		case v.Key == prefix.Priority: // the number stays in the template
			facility, severity := prefix.SplitPriority(p.line[v.Start:v.End])
			p.impliedLevel = severity
			p.putImplied(p.named(prefix.Facility), facility)
		case v.IsHidden:
			p.putHidden(p.named(v.Key), v.Start, v.End)
		case v.IsTyped:
			p.put(p.named(v.Key), kindOf(p.line[v.Start:v.End]), v.Start, v.End)
		default:
			p.put(p.named(v.Key), pattern.String, v.Start, v.End)
		}
	}
	return hasModule
}
