package export

import (
	"bytes"
	"math"
	"unicode/utf8"

	"edgelog/internal/export/parquet"
	"edgelog/internal/storage/columnar"
)

// fieldColumns are a field's column for each kind, where it has one.
type fieldColumns [len(kinds)]*parquet.Column

// A source is a stored column whose field has columns in the file.
type source struct {
	column int
	out    *fieldColumns
}

// A misfit says why the typed columns do not hold all of a record. Its fields are then also written whole, as JSON.
type misfit uint8

const (
	fits      misfit = iota
	partly           // some value has no column, or more digits than its column keeps
	ambiguous        // two places in it have one path, as "a.b" has with b in a
)

// findSources sorts a block's columns, and marks the rows that are known not to fit.
func (t *table) findSources(block *columnar.Block) {
	t.block, t.sources, t.misfits = block, t.sources[:0], append(t.misfits[:0], make([]misfit, block.Rows())...)
	for i, end := block.WithRole(columnar.Field); i < end; i++ {
		if block.Name(i).Path().InArray() {
			continue
		}
		c := block.Column(i)
		mark := func(why misfit, applies func(p columnar.Pattern) bool) {
			if !c.Any(applies) {
				return
			}
			for cell, row := range c.Rows() {
				if applies(c.PatternOf(c.Values()[cell])) {
					t.misfits[row] = max(t.misfits[row], why)
				}
			}
		}
		// A key such as "ids[]" has the path of an array's elements.
		mark(ambiguous, func(p columnar.Pattern) bool { return p.MayHaveKey("[]") })
		for cell := 1; !c.IsDense() && cell < len(c.Rows()); cell++ {
			if c.Rows()[cell] == c.Rows()[cell-1] {
				t.misfits[c.Rows()[cell]] = ambiguous
			}
		}
		if field, ok := fieldOf(block.Name(i)); ok && t.fields[field] != nil {
			t.sources = append(t.sources, source{i, t.fields[field]})
		} else if ok {
			mark(partly, func(p columnar.Pattern) bool { return kindOf(p) != none })
		}
	}
}

func (t *table) writeFields(rows []uint32) {
	for _, s := range t.sources {
		c := t.block.Column(s.column)
		var last *parquet.Column // took lastValue, exactly
		lastValue, lastRow := uint32(0), -1
		for i, cell := range cellsOf(c, rows) {
			switch value := c.Values()[cell]; {
			case i == lastRow: // the first of a row's values stands
			case last != nil && value == lastValue:
				last.Repeat(i)
			default:
				last, lastValue = t.writeValue(s, c, value, i, rows[i]), value
			}
			lastRow = i
		}
	}
	for i, row := range rows {
		if t.misfits[row] != fits {
			t.buffer = t.block.AppendFields(t.buffer[:0], row)
			t.setJSON(t.rest, i)
		}
	}
}

func (t *table) setJSON(out *parquet.Column, i int) {
	if !utf8.Valid(t.buffer) { // an array that was too long to take apart is as it was sent
		t.buffer = bytes.ToValidUTF8(t.buffer, []byte("\ufffd"))
	}
	if len(t.buffer) > 0 {
		out.SetText(i, t.buffer)
	}
}

// writeValue returns the column that took the value, if an equal one may follow it there unexamined.
func (t *table) writeValue(s source, c columnar.Column, value uint32, i int, row uint32) *parquet.Column {
	p := c.PatternOf(value)
	k := kindOf(p)
	if k == none {
		return nil
	}
	if out := s.out[integer.index()]; k == number && out != nil {
		if n, ok := t.integer(c, value); ok {
			out.SetInt(i, n)
			return out
		}
	}
	switch out := s.out[k.index()]; {
	case out == nil:
	case k == text:
		out.SetText(i, t.text(c, value))
		return out
	case k == boolean:
		out.SetBool(i, p.IsTrue())
		return out
	case k == number:
		nearest, exact := t.float(c, value)
		if !math.IsInf(nearest, 0) {
			out.SetFloat(i, nearest)
		}
		if exact {
			return out
		}
	case t.misfits[row] != ambiguous:
		t.buffer = t.block.AppendValue(t.buffer[:0], s.column, row)
		t.setJSON(out, i)
		return nil // arrays of one length share a value, but not their elements
	}
	t.misfits[row] = max(t.misfits[row], partly)
	return nil
}
