package output

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
)

// An Aligner lines up the cells of rows that it has been shown. Its columns only ever grow.
type Aligner struct{ widths []int }

// Fit makes room for a row.
func (a *Aligner) Fit(row []string) {
	for i, cell := range row {
		if i == len(a.widths) {
			a.widths = append(a.widths, 0)
		}
		a.widths[i] = min(max(a.widths[i], columnsOf(Escape(cell))), maxColumnWidth)
	}
}

// Append appends a row that was fitted as one line, escaped.
func (a *Aligner) Append(dst []byte, row []string) []byte {
	for len(row) > 1 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	for i, cell := range row {
		start := len(dst)
		if dst = AppendEscaped(dst, cell); i < len(row)-1 {
			dst = append(dst, strings.Repeat(" ", 2+max(0, a.widths[i]-columnsOf(string(dst[start:]))))...)
		}
	}
	return append(dst, '\n')
}

// AppendCSV appends one line of cells that are safe in a spreadsheet.
func AppendCSV(dst []byte, cells ...string) []byte {
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendCell(dst, cell)
	}
	return append(dst, '\n')
}

// AppendJSON appends a value as one line. It must be one that always encodes.
func AppendJSON(dst []byte, value any) []byte {
	out := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// Time spells a time as the style's records have it.
func (s *Style) Time(t time.Time) string {
	if s.Format == Text {
		return t.In(s.Zone).Format(timeLayout)
	}
	return s.inZone(t).Format(time.RFC3339Nano)
}

// inZone puts a time in the zone that the formats other than Text have.
func (s *Style) inZone(t time.Time) time.Time {
	if s.Zoned && s.Format == CSV {
		return t.In(s.Zone)
	}
	return t.UTC()
}
