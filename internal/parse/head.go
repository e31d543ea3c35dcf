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
	prefixStyle
)

// A head is what was recognised in the first line of a text record.
type head struct {
	style  style
	length int // of the line
	match  prefix.Match
	groups []int // of the user's pattern
}

func (h *head) read(line []byte, format Format, user *regexp.Regexp) {
	h.style, h.length = plainStyle, len(line)
	if len(line) == 0 || len(line) > MaxRecordBytes || format == Lines {
		return
	}
	if user != nil {
		if h.groups = user.FindSubmatchIndex(line); len(h.groups) > 0 {
			h.style = userStyle
			return
		}
	}
	switch {
	case (line[0] == '<' || line[0] == '1') && h.match.FindRFC5424(line):
		h.style = prefixStyle
	case format == Logfmt && isLogfmt(line, true), format == Auto && isLogfmt(line, false):
		h.style = logfmtStyle
	case h.match.Find(line):
		h.style = prefixStyle
	}
}

func (h *head) isSyslog() bool { return h.style == prefixStyle && h.match.IsSyslog }

func (h *head) trace(line []byte) trace {
	t := trace{hasPrefix: h.style != plainStyle, inPython: bytes.HasPrefix(line, []byte(traceback))}
	if h.style == prefixStyle {
		t.ownsLines, t.isDump = h.match.OwnsLines, h.match.IsDump
	}
	return t
}

// misfit says why a record is not what the options led to expect, if it is not.
func (h *head) misfit(format Format, user *regexp.Regexp) string {
	switch {
	case h.style == userStyle:
	case format == JSON:
		return notAnObject
	case user != nil:
		return "the line does not match the pattern"
	case format == Syslog && !h.isSyslog():
		return "not syslog: it starts with neither <priority> nor a stamp, host and tag"
	case format == Logfmt && h.style != logfmtStyle:
		return "not logfmt: it has no key=value"
	}
	return ""
}
