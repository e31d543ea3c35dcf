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
	dst = s.appendWord(dst, plain, strings.TrimRight(r.Msg, "\r\n"))
	return s.appendWord(dst, faint, r.Fields)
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
