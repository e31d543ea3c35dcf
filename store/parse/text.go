package parse

import (
	"bytes"
	"regexp"

	"edgelog/store/block"
	"edgelog/store/pattern"
	"edgelog/store/record"
)

// A style is a way in which a text record starts.
type style uint8

const (
	plainStyle style = iota
	userStyle
	rfc5424Style
	logfmtStyle
	prefixStyle
)

// A head is what was recognised in the first line of a text record.
type head struct {
	style  style
	length int // of the line
	match  match
	syslog rfc5424
	groups []int // of the user's pattern
}

func (h *head) read(line []byte, format Format, user *regexp.Regexp) {
	h.style, h.length = plainStyle, len(line)
	if len(line) == 0 || len(line) > MaxRecordBytes || format == Lines {
		return
	}
	if user != nil {
		if h.groups = user.FindSubmatchIndex(line); h.groups != nil {
			h.style = userStyle
			return
		}
	}
	switch {
	case (line[0] == '<' || line[0] == '1') && h.syslog.read(line):
		h.style = rfc5424Style
	case format == Logfmt && isLogfmt(line, true), format == Auto && isLogfmt(line, false):
		h.style = logfmtStyle
	case h.match.find(line):
		h.style = prefixStyle
	}
}

func (h *head) trace(line []byte) trace {
	t := trace{hasPrefix: h.style != plainStyle, inPython: bytes.HasPrefix(line, []byte(traceback))}
	if h.style == prefixStyle {
		t.ownsLines, t.isDump = h.match.prefix.ownsLines, h.match.prefix.isDump
	}
	return t
}

// misfit says why a record is not what the options led to expect, if it is not.
func (h *head) misfit(format Format, user *regexp.Regexp) string {
	isSyslog := h.style == rfc5424Style || h.style == prefixStyle && h.match.prefix.isSyslog
	switch {
	case h.style == userStyle:
	case format == JSON:
		return notAnObject
	case user != nil:
		return "the line does not match the pattern"
	case format == Syslog && !isSyslog:
		return "not syslog: it starts with neither <priority> nor a stamp, host and tag"
	case format == Logfmt && h.style != logfmtStyle:
		return "not logfmt: it has no key=value"
	}
	return ""
}

// readText takes a text record apart.
func (p *Parser) readText(text []byte, h *head) {
	p.begin(text)
	start, end, rest := 0, messageEnd(text), p.own[block.Msg]
	switch h.style {
	case plainStyle:
		if start = colourEnd(text, 0); start == 0 || p.options.Format == Lines {
			start, end = 0, len(text)
		}
	case userStyle:
		start, rest = p.readGroups(h, end)
	case rfc5424Style:
		start = p.read5424(&h.syslog)
	case logfmtStyle:
		p.readLogfmt(text[:h.length])
		start, rest = skipLineEnds(text, h.length), p.named("stack")
	case prefixStyle:
		p.readPrefixed(&h.match, h.length, end)
		return
	}
	if start < end {
		p.put(rest, pattern.String, start, end)
	}
}

func skipLineEnds(text []byte, at int) int {
	for at < len(text) && (text[at] == '\r' || text[at] == '\n') {
		at++
	}
	return at
}

func (p *Parser) readPrefixed(m *match, lineEnd, end int) {
	text, form, start, rest := p.line, m.prefix, m.end, p.own[block.Msg]
	if form.level != record.NoLevel {
		p.impliedLevel = form.level.String()
	}
	if form.isDump {
		start, m.count = colourEnd(text, 0), 0
	}
	hasModule := false
	for _, c := range m.captures[:m.count] {
		n := p.named(c.text)
		for c.class == phraseClass && c.end > c.start+1 && text[c.end-1] == ' ' {
			c.end--
		}
		for c.class == phraseClass && c.end > c.start+1 && text[c.start] == ' ' {
			c.start++
		}
		if c.class == shortStampClass || c.class == stampClass && p.clock.layout == "" {
			p.prefixStamp = &m.stamp
		}
		switch hasModule = hasModule || n == p.own[block.Module]; {
		case c.class == priorityClass:
			p.putPriority(text[c.start:c.end])
		case c.hidden:
			p.putHidden(n, c.start, c.end)
		case c.class == digitsClass || c.class == secondsClass:
			p.put(n, kindOf(text[c.start:c.end]), c.start, c.end)
		default:
			p.put(n, pattern.String, c.start, c.end)
		}
	}
	if form.rest != "" {
		rest, end = p.named(form.rest), len(bytes.TrimSuffix(text[:end], []byte(form.closer)))
	}
	name := 0
	if form.endsNamed && !hasModule && start < end {
		if name = loggerAtEnd(text[start:end]); name > 0 {
			end -= name + len(" ()")
		} else if length := loggerAtEnd(text[min(start, lineEnd):lineEnd]); length > 0 {
			p.putHidden(p.own[block.Module], lineEnd-1-length, lineEnd-1) // a stack trace follows it
		}
	}
	if start < end {
		p.put(rest, pattern.String, start, end)
	}
	if name > 0 {
		p.put(p.own[block.Module], pattern.String, end+len(" ("), end+len(" (")+name)
	}
}

// loggerAtEnd returns the length of the name with which a message ends, as in " (kafka.log.Log)", or 0.
func loggerAtEnd(msg []byte) int {
	if len(msg) == 0 || msg[len(msg)-1] != ')' {
		return 0
	}
	msg = msg[max(0, len(msg)-maxNameBytes) : len(msg)-1]
	bracket := bytes.LastIndexByte(msg, '(')
	name := msg[bracket+1:]
	isPackage := run(name, smallLetters) > 0 && bytes.Count(name, []byte{'.'}) >= 2 && bytes.IndexByte(name, '/') < 0 && isLetter(name[len(name)-1])
	return lengthIf(bracket > 0 && msg[bracket-1] == ' ' && isPackage && run(name, nameBytes) == len(name), len(name))
}
