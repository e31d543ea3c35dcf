package parse

import (
	"bytes"
	"regexp"

	"edgelog/internal/parse/prefix"
)

// A style is a way in which a text record starts.
type style uint8

const (
	plainStyle style = iota
	userStyle
	logfmtStyle
	influxStyle
	prefixStyle
	wrappedStyle
)

// A reading is what decides the style of a line, apart from the line itself.
type reading struct {
	format  Format
	pattern *regexp.Regexp // the user's
	habits  prefix.Habits
	unwraps bool // records within others are read in turn
}

// A head is what was recognised in the first line of a text record.
type head struct {
	style   style
	length  int // of the line
	match   prefix.Match
	groups  []int // of the user's pattern
	influx  influxLine
	wrapped wrappedLine
}

func (h *head) read(line []byte, r reading) {
	h.style, h.length = plainStyle, len(line)
	if len(line) == 0 || len(line) > MaxRecordBytes || r.format == Lines {
		return
	}
	if r.pattern != nil {
		if h.groups = r.pattern.FindSubmatchIndex(line); len(h.groups) > 0 {
			h.style = userStyle
			return
		}
	}
	mayBePairs := (r.format == Auto || r.format == Influx) && bytes.IndexByte(line, '=') >= 0
	switch {
	case (line[0] == '<' || line[0] == '1') && h.match.FindRFC5424(line):
		h.style = prefixStyle
	case mayBePairs && h.influx.read(line, r.format == Influx):
		h.style = influxStyle
	case r.format == Logfmt && isLogfmt(line, true), r.format == Auto && mayBePairs && isLogfmt(line, false):
		h.style = logfmtStyle
	case r.unwraps && (r.format == Auto || r.format == Text) && h.wrapped.readText(line):
		h.style = wrappedStyle
	case h.match.Find(line, r.habits):
		h.style = prefixStyle
	}
}

func (h *head) isSyslog() bool { return h.style == prefixStyle && h.match.IsSyslog }

func (h *head) mayHaveStamp() bool {
	return h.style != plainStyle && (h.style != prefixStyle || h.match.Has(prefix.Time))
}

// mayBorrowTime is false for a line that counts its time from the start of its device, as consoles do.
func (h *head) mayBorrowTime() bool {
	return h.style != prefixStyle || !h.match.Has(prefix.Uptime) && !h.match.Has(prefix.UptimeMS)
}

func (h *head) trace(line []byte) trace {
	t := trace{hasPrefix: h.style != plainStyle, inPython: bytes.HasPrefix(line, []byte(traceback))}
	if h.style == prefixStyle {
		t.ownsLines, t.isDump = h.match.OwnsLines, h.match.IsDump
	}
	return t
}

// misfit says why a record is not what the options led to expect, if it is not.
func (h *head) misfit(r reading) string {
	switch {
	case h.style == userStyle:
	case r.format == JSON:
		return notAnObject
	case r.pattern != nil && h.style != wrappedStyle:
		return "the line does not match the pattern"
	case r.format == Syslog && !h.isSyslog():
		return "not syslog: it starts with neither <priority> nor a stamp, host and tag"
	case r.format == Logfmt && h.style != logfmtStyle:
		return "not logfmt: it has no key=value"
	case r.format == Influx && h.style != influxStyle:
		return "not line protocol: it is not measurement,tag=text field=value time"
	}
	return ""
}
