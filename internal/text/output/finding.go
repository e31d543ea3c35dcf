package output

import (
	"fmt"
	"strconv"
	"time"

	"edgelog/internal/query/explore"
	"edgelog/store/record"
)

// viewColumns are what a view adds to the header of CSV.
func (s *Style) viewColumns() string {
	switch {
	case s.HasContext():
		return ",match"
	case s.Collapse > 0:
		return ",count,first,last"
	}
	return ""
}

// AppendFinding appends a match with its context or count. Each record ends with end.
func (s *Style) AppendFinding(dst []byte, f *explore.Finding, end byte) []byte {
	if f.Apart && s.Format == Text {
		dst = append(dst, "--\n"...)
	}
	for i := range f.Leading {
		dst = append(s.appendInContext(dst, &f.Leading[i], false), end)
	}
	switch {
	case s.HasContext():
		dst = s.appendInContext(dst, f.Match, true)
	case s.Collapse > 0:
		dst = s.appendCollapsed(dst, f)
	default:
		dst = s.appendBare(dst, f.Match)
	}
	dst = append(dst, end)
	for i := range f.Trailing {
		dst = append(s.appendInContext(dst, &f.Trailing[i], false), end)
	}
	return dst
}

func (s *Style) appendInContext(dst []byte, r *record.Record, isMatch bool) []byte {
	if s.Format == Text && isMatch {
		dst = append(dst, "> "...)
	} else if s.Format == Text {
		dst = append(dst, "  "...)
	}
	switch dst = s.appendBare(dst, r); s.Format {
	case JSON:
		return append(strconv.AppendBool(append(dst[:len(dst)-1], `,"match":`...), isMatch), '}')
	case CSV:
		return strconv.AppendBool(append(dst, ','), isMatch)
	}
	return dst
}

func (s *Style) appendCollapsed(dst []byte, f *explore.Finding) []byte {
	first, last := f.First.Format(time.RFC3339Nano), f.Last.Format(time.RFC3339Nano)
	switch dst = s.appendBare(dst, f.Match); {
	case s.Format == JSON:
		return fmt.Appendf(dst[:len(dst)-1], `,"count":%d,"first":"%s","last":"%s"}`, f.Count, first, last)
	case s.Format == CSV:
		return fmt.Appendf(dst, ",%d,%s,%s", f.Count, first, last)
	case f.Count > 1:
		first, last = f.First.In(s.Zone).Format(timeLayout), f.Last.In(s.Zone).Format(timeLayout)
		return s.appendWord(dst, yellow, fmt.Sprintf("(%d times from %s to %s)", f.Count, first, last))
	}
	return dst
}
