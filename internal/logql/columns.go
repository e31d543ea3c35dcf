package logql

import (
	"slices"
	"strings"
	"unsafe"

	"edgelog/internal/storage/columnar"
)

// jsonColumns answer "| json" from the columns that a block's JSON records were split into on arrival,
// so that no line is rebuilt and parsed again.
type jsonColumns struct {
	isOpen  bool // if not, the block's lines must be parsed after all
	records columnar.Outline
	names   []string
	columns []columnar.Column
	text    []byte // of the row's labels
}

var recordsColumn = columnar.FieldAt("")

// open finds the columns of the wanted labels. It leaves j closed if a column's path is ambiguous as a label.
func (j *jsonColumns) open(block *columnar.Block, e *entry) {
	j.isOpen, j.names, j.columns = false, j.names[:0], j.columns[:0]
	for column := range block.Columns() {
		path := string(block.Name(column).Path())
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
		if block.Name(column).Path().InArray() || slices.Contains(j.names, name) {
			return
		}
		j.names, j.columns = append(j.names, name), append(j.columns, block.Column(column))
	}
	if column := block.Find(recordsColumn); column >= 0 {
		j.records, j.isOpen = block.Outline(column), true
	}
}

// read appends a row's labels, or reports false if its line must be parsed.
func (j *jsonColumns) read(row uint32, labels Labels) (Labels, bool) {
	if !j.isOpen {
		return labels, false
	}
	if cell, end := j.records.Cells(row); cell == end || patternAt(j.records, cell).Type() != columnar.Object {
		return labels, false
	}
	j.text = j.text[:0]
	for i, c := range j.columns {
		for cell, end := c.Cells(row); cell < end; cell++ {
			if p := patternAt(c.Outline, cell); p.IsScalar() && p.Type() != columnar.Null {
				start := len(j.text)
				j.text = c.AppendText(j.text, c.Values()[cell])
				labels.add(j.names[i], borrow(j.text[start:]))
			}
		}
	}
	return labels, true
}

func patternAt(c columnar.Outline, cell int) columnar.Pattern { return c.PatternOf(c.Values()[cell]) }

// borrow gives a string that is valid while text does not change.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
