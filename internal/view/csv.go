package view

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// MaxFileBytes bounds a file that a view names. Tables are held in memory.
	MaxFileBytes = 2 << 20
	maxTableRows = 50_000
	maxTitleRows = 50
)

// readTable reads two columns of a CSV file. Its header is the first row that has both their names,
// which also settles the separator.
func readTable(spec LookupSpec, text []byte) (*names, error) {
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	line := 0
	for each := range bytes.Lines(text) {
		line++
		if !utf8.Valid(each) || bytes.IndexByte(each, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text: save the file as \"CSV UTF-8\"", spec.CSV, line)
		}
	}
	for _, separator := range ",;\t|" {
		rows := csv.NewReader(bytes.NewReader(text))
		rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
		if t, found := findHeader(rows, spec); found {
			return t.read()
		}
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	return nil, fmt.Errorf("%s: no row names the columns %q and %q; the file starts with %.80q", spec.CSV, spec.Key, spec.Value, bytes.TrimSpace(first))
}

// A table is a CSV file, past its header.
type table struct {
	LookupSpec
	rows       *csv.Reader
	header     []string
	key, value int
}

func findHeader(rows *csv.Reader, spec LookupSpec) (t table, found bool) {
	for range maxTitleRows {
		header, _ := rows.Read() // a title may have stray quotes
		t = table{spec, rows, header, slices.IndexFunc(header, isNamed(spec.Key)), slices.IndexFunc(header, isNamed(spec.Value))}
		if t.key >= 0 && t.value >= 0 {
			return t, true
		}
	}
	return t, false
}

func isNamed(name string) func(cell string) bool {
	plain := strings.NewReplacer(" ", "", "\u00a0", "", "_", "", "-", "", "\n", "")
	return func(cell string) bool { return strings.EqualFold(plain.Replace(cell), plain.Replace(name)) }
}

func (t table) read() (*names, error) {
	for name, at := range map[string]int{t.Key: t.key, t.Value: t.value} {
		if line, _ := t.rows.FieldPos(at); slices.ContainsFunc(t.header[at+1:], isNamed(name)) {
			return nil, fmt.Errorf("%s:%d: two columns are named %q: rename one", t.CSV, line, name)
		}
	}
	n := newNames(filepath.Base(t.CSV))
	for {
		row, err := t.rows.Read()
		bad, _ := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return n, nil
		case bad != nil:
			return nil, fmt.Errorf(`%s:%d: a quote is out of place: put the cell in quotes, and write each quote within it as ""`, t.CSV, bad.StartLine)
		}
		if err := t.add(n, row); err != nil {
			line, _ := t.rows.FieldPos(0)
			return nil, fmt.Errorf("%s:%d: %w", t.CSV, line, err)
		}
	}
}

func (t table) add(n *names, row []string) error {
	if len(row) > len(t.header) && strings.TrimSpace(strings.Join(row[len(t.header):], "")) != "" {
		return fmt.Errorf("the row has more cells than the header: put a cell that holds %q in quotes", t.rows.Comma)
	}
	if len(row) <= max(t.key, t.value) {
		return nil // a note, or a key with no name yet
	}
	key, name := strings.TrimSpace(row[t.key]), strings.TrimSpace(row[t.value])
	switch other, known := n.exact[key]; {
	case key == "" || name == "":
	case known && other != name:
		return fmt.Errorf("%q is both %q and %q: keep one", key, other, name)
	case len(n.exact) == maxTableRows:
		return fmt.Errorf("a table has at most %d rows: ingest a larger one, and look it up as a stream", maxTableRows)
	default:
		n.add(strings.Clone(key), strings.Clone(name)) // not the whole row
	}
	return nil
}
