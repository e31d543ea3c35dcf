package output

import (
	"strings"

	"edgelog/store/record"
)

// timeLayout keeps columns aligned, and can be pasted into --since.
const timeLayout = "2006-01-02T15:04:05.000Z07:00"

const (
	plain  = ""
	faint  = "\x1b[2m"
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
	cyan   = "\x1b[36m"
	reset  = "\x1b[0m"
)

var levelWords = [...]struct{ label, color string }{
	record.Trace: {"TRACE", faint},
	record.Debug: {"DEBUG", faint},
	record.Info:  {"INFO ", green},
	record.Warn:  {"WARN ", yellow},
	record.Error: {"ERROR", red},
	record.Fatal: {"FATAL", red},
}

// appendText gives: time gateway device LEVEL module: message {fields}
func (s *Style) appendText(dst []byte, r *record.Record) []byte {
	dst = r.Time().In(s.Zone).AppendFormat(dst, timeLayout)
	dst = s.appendWord(s.appendWord(dst, faint, r.Gateway), cyan, r.Device)
	if s.Meta {
		dst = s.appendWord(dst, faint, r.Type)
	}
	dst = s.appendWord(dst, levelWords[r.Level].color, levelWords[r.Level].label)
	dst = s.appendWord(dst, plain, r.Module)
	if r.Module != "" && r.Msg != "" {
		dst = append(dst, ':')
	}
	msg, more := strings.TrimRight(r.Msg, "\r\n"), ""
	if s.Unfold {
		msg, more, _ = strings.Cut(msg, "\n")
		msg = strings.TrimSuffix(msg, "\r")
	}
	dst = s.appendWord(s.appendWord(dst, plain, msg), faint, r.Fields)
	for line := range strings.Lines(more) { // indented, so that none can pass for a record
		dst = AppendEscaped(append(dst, "\n    "...), strings.TrimRight(line, "\r\n"))
	}
	return dst
}

func (s *Style) appendWord(dst []byte, color, word string) []byte {
	if word == "" {
		return dst
	}
	dst = append(dst, ' ')
	if !s.Color || color == plain {
		return AppendEscaped(dst, word)
	}
	return append(AppendEscaped(append(dst, color...), word), reset...)
}
