package logql

import (
	"slices"
	"strings"
	"unsafe"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// jsonColumns do for "| json" what the parser did on arrival: they hold the wanted labels of a
// block's JSON records, so that no line is written out and parsed again.
type jsonColumns struct {
	records *block.Column // nil if the block's lines must be parsed after all
	names   []string
	columns []*block.Column
	text    []byte // of the row's labels
}

var recordsColumn = block.NameOf(block.Field, "")

// open gives up where a path does not settle which value a label has.
func (j *jsonColumns) open(f *block.Frame, e *entry) {
	j.records, j.names, j.columns = nil, j.names[:0], j.columns[:0]
	b := f.Block()
	for column := range b.Columns() {
		path := string(b.Name(column).Path())
		if strings.Contains(path, "..") { // an empty key, or one that starts with a dot
			return
		}
		e.name = e.name[:0]
		for key := range strings.SplitSeq(strings.TrimPrefix(path, "."), ".") {
			e.extendName(key)
		}
		name, isWanted := e.wantedName()
		if !isWanted {
			continue
		}
		if b.Name(column).Path().InArray() || slices.Contains(j.names, name) {
			return
		}
		j.names, j.columns = append(j.names, name), append(j.columns, f.Column(column))
	}
	if column := b.Find(recordsColumn); column >= 0 {
		j.records = f.Outline(column)
	}
}

// read appends a row's labels, or reports false if its line must be parsed.
func (j *jsonColumns) read(row uint32, labels Labels) (Labels, bool) {
	if j.records == nil {
		return labels, false
	}
	if cell, end := j.records.Cells(row); cell == end || kindOf(j.records, cell) != pattern.Object {
		return labels, false
	}
	j.text = j.text[:0]
	for i, c := range j.columns {
		for cell, end := c.Cells(row); cell < end; cell++ {
			start, kind := len(j.text), kindOf(c, cell)
			if !kind.Scalar() {
				continue
			}
			if j.text = c.AppendText(j.text, c.Values[cell]); kind != pattern.Keyword || j.text[start] != 'n' {
				labels.add(j.names[i], borrow(j.text[start:]))
			}
		}
	}
	return labels, true
}

func kindOf(c *block.Column, cell int) pattern.Kind {
	return c.Patterns[c.PatternOf[c.Values[cell]]].Text.Kind()
}

// borrow gives a string that is valid while text does not change.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
