package output

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"edgelog/store/record"
)

// Rows print the answer to an SQL statement, whose values come as JSON.
type Rows interface {
	Start(columns []string)
	// Add keeps nothing of the row.
	Add(row []json.RawMessage) error
	End() error
}

// cellText gives a string without its quotes, nothing for null, and any other value as it is.
func cellText(cell json.RawMessage) (text string) {
	switch {
	case string(cell) == "null":
	case cell[0] != '"':
		text = string(cell)
	case bytes.IndexByte(cell, '\\') < 0:
		text = string(cell[1 : len(cell)-1])
	default:
		_ = json.Unmarshal(cell, &text) // it has been decoded once
	}
	return text
}

// NewLines prints a line for each row: an object for JSON, or else CSV under a header.
func NewLines(w io.Writer, format Format) Rows {
	return &lineRows{out: bufio.NewWriter(w), asJSON: format == JSON}
}

type lineRows struct {
	out     *bufio.Writer
	asJSON  bool
	columns []string
	line    []byte
}

func (l *lineRows) Start(columns []string) {
	if l.columns = columns; !l.asJSON {
		_ = l.write(func(dst []byte, i int) []byte { return appendCell(dst, columns[i]) }) // the writer keeps its error
	}
}

func (l *lineRows) Add(row []json.RawMessage) error {
	return l.write(func(dst []byte, i int) []byte {
		if l.asJSON {
			return append(append(record.AppendQuoted(dst, l.columns[i]), ':'), row[i]...)
		}
		return appendCell(dst, cellText(row[i]))
	})
}

func (l *lineRows) write(appendValue func(dst []byte, column int) []byte) error {
	line, end := l.line[:0], "\n"
	if l.asJSON {
		line, end = append(line, '{'), "}\n"
	}
	for i := range l.columns {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendValue(line, i)
	}
	// An escaping writer needs whole characters, so the buffer must not split a line.
	if l.line = append(line, end...); len(l.line) > l.out.Available() {
		_ = l.out.Flush()
	}
	_, err := l.out.Write(l.line)
	return err
}

func (l *lineRows) End() error { return l.out.Flush() }

// A table is aligned a page at a time, so that any answer streams.
const (
	tablePageRows  = 2000
	tablePageBytes = 1 << 20
)

// NewTable prints rows in aligned columns, for people.
func NewTable(w io.Writer) Rows { return &tableRows{out: w} }

type tableRows struct {
	out   io.Writer
	page  [][]string // the header first
	bytes int
}

func (t *tableRows) Start(columns []string) { t.page = [][]string{columns} }

func (t *tableRows) Add(row []json.RawMessage) error {
	if len(t.page) > tablePageRows || t.bytes > tablePageBytes {
		if err := t.End(); err != nil {
			return err
		}
	}
	cells := make([]string, len(row))
	for i, cell := range row {
		if cells[i], t.bytes = cellText(cell), t.bytes+len(cell); string(cell) == "null" {
			cells[i] = "NULL"
		} else if number, ok := fraction(cell); ok {
			cells[i] = shortNumber(number, 10) // without the noise in a float's last digits
		}
	}
	t.page = append(t.page, cells)
	return nil
}

func (t *tableRows) End() error {
	page := t.page
	t.page, t.bytes = page[:1], 0
	return WriteTable(t.out, slices.Values(page))
}

func fraction(cell json.RawMessage) (float64, bool) {
	number, err := strconv.ParseFloat(string(cell), 64)
	return number, err == nil && bytes.IndexByte(cell, '.') >= 0 && number > -1e6 && number < 1e6
}

func shortNumber(number float64, digits int) string {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', digits-1, 64), 64)
	if short > -1e15 && short < 1e15 && (short > 1e-6 || short < -1e-6) {
		return strconv.FormatFloat(short, 'f', -1, 64)
	}
	return strconv.FormatFloat(short, 'g', -1, 64)
}
