package logql

import (
	"slices"
	"strings"

	"edgelog/internal/storage/columnar"
)

// Source labels are those that came with a record, such as a Loki stream's or an MQTT topic. They are
// stored as fields, with two twists for a label whose name is also a key of the record's own:
//
//   - If the values differ, the label is stored with labelSuffix added to its name.
//   - If they are equal, only the record's field is stored. So a field stands in for a missing
//     label that a query names.

// labelSuffix also sets apart a source label that has the name of one of our own, such as stream.
const labelSuffix = "_label"

// A labelChoice says which source labels a query needs.
type labelChoice struct {
	all            bool
	names          []string // needed in any case
	fieldFallbacks []string // those of names for which a field may stand in
}

func (c *labelChoice) isEmpty() bool { return !c.all && len(c.names) == 0 }

// A labelReader reads the source labels of one block's rows, for one goroutine.
type labelReader struct {
	*labelChoice
	block           *columnar.Block
	isNeeded        bool          // the block may have some of the chosen labels
	fields          []fieldColumn // by column
	fallbackColumns []int         // of the fields that fieldFallbacks names

	columns []int // of the row's labels
	text    []byte
	labels  Labels
}

// A fieldColumn says what a column would be as a label.
type fieldColumn struct {
	name     string // empty if it is no field, or is not chosen
	twin     int    // the column of the same name without labelSuffix, or -1
	twinName string
}

func (r *labelReader) open(block *columnar.Block) {
	r.block, r.isNeeded, r.fields, r.fallbackColumns = block, false, r.fields[:0], r.fallbackColumns[:0]
	if r.isEmpty() || !block.MayHaveLabels() {
		return
	}
	for column := range block.Columns() {
		field, path := fieldColumn{twin: -1}, block.Name(column).Path()
		if block.Name(column).Role() == columnar.Field && path != "" && !path.InArray() && block.Name(column) != columnar.Gateway {
			field.name = r.chosenName(path)
			if short, isCut := strings.CutSuffix(string(path), labelSuffix); isCut {
				field.twin, field.twinName = block.Find(columnar.FieldAt(columnar.Path(short))), r.chosenName(columnar.Path(short))
			}
		}
		if slices.Contains(r.fieldFallbacks, field.name) {
			r.fallbackColumns = append(r.fallbackColumns, column)
		}
		r.fields, r.isNeeded = append(r.fields, field), r.isNeeded || field.name != "" || field.twinName != ""
	}
}

func (r *labelReader) chosenName(path columnar.Path) string {
	name := string(appendName(nil, strings.TrimPrefix(string(path), ".")))
	if isOwn(name) || name == gatewayLabel && r.block.Find(columnar.Gateway) >= 0 {
		name += labelSuffix
	}
	if r.all || slices.Contains(r.names, name) {
		return name
	}
	return ""
}

// read gives a row's source labels, which are valid until the next call.
func (r *labelReader) read(row uint32) Labels {
	r.labels, r.text = r.labels[:0], r.text[:0]
	if !r.isNeeded {
		return nil
	}
	var hasLabels bool
	if r.columns, hasLabels = r.block.AppendLabelColumns(r.columns[:0], row); !hasLabels {
		return nil
	}
	for _, column := range r.columns {
		if field := &r.fields[column]; r.isRecordsOwn(field.twin, row) {
			r.add(field.twinName, column, row)
		} else {
			r.add(field.name, column, row)
		}
	}
	for _, column := range r.fallbackColumns {
		r.add(r.fields[column].name, column, row)
	}
	return r.labels
}

// isRecordsOwn reports whether the record itself has a value in a column.
func (r *labelReader) isRecordsOwn(column int, row uint32) bool {
	if column < 0 || slices.Contains(r.columns, column) {
		return false
	}
	first, end := r.block.Outline(column).Cells(row)
	return first < end
}

func (r *labelReader) add(name string, column int, row uint32) {
	if name == "" {
		return
	}
	c := r.block.Column(column)
	first, end := c.Cells(row)
	if first == end || r.block.Err() != nil {
		return
	}
	if p := patternAt(c.Outline, end-1); p.IsScalar() && p.Type() != columnar.Null {
		start := len(r.text)
		r.text = c.AppendText(r.text, c.Values()[end-1])
		r.labels.add(name, borrow(r.text[start:]))
	}
}

// addTo adds source labels to a record's own. One that only repeats one of those is left out, unless the query names it.
func (c *labelChoice) addTo(e *entry, source Labels) {
	e.source = source
	for _, label := range source {
		own, isCut := strings.CutSuffix(label.Name, labelSuffix)
		if !isCut || !isOwn(own) || e.labels.get(own) != label.Value || slices.Contains(c.names, label.Name) {
			e.labels = append(e.labels, label)
		}
	}
}
