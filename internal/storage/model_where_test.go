package storage_test

import (
	"slices"
	"strconv"
	"sync/atomic"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store"
)

// addWhere asks for a range that starts or ends with a value, as SQL would: by a filter and its bound.
func (m *model) addWhere(q *store.Query, value modelValue) {
	bound := scan.Bound{Path: value.path}
	if number, _ := strconv.ParseFloat(value.text, 64); value.kind == pattern.Number {
		bound.Range = oneOf(m.generator, segment.Range{Least: number, Most: number + 5}, segment.Range{Least: number - 5, Most: number})
	} else {
		bound.Texts = &segment.TextRange{Least: value.text, Most: oneOf(m.generator, "", value.text)}
	}
	q.Bounds, q.Where = []scan.Bound{bound}, func() scan.Filter {
		return func(b *columnar.Block, rows []uint32) ([]uint32, error) {
			passed := rowsWithin((*block.Frame)(b), bound)
			return slices.DeleteFunc(rows, func(row uint32) bool { return !passed[row] }), nil
		}
	}
}

func rowsWithin(f *block.Frame, bound scan.Bound) []bool {
	b := f.Block()
	passed := make([]bool, b.Rows())
	for column := range b.Columns() {
		if !scan.Columns(bound.Path)(b.Name(column)) {
			continue
		}
		c := f.Column(column)
		for cell, value := range c.Values {
			if kind := c.Patterns[c.PatternOf[value]].Text.Kind(); kind.Scalar() {
				sent := modelValue{bound.Path, string(c.AppendText(nil, value)), kind}
				passed[c.Rows[cell]] = passed[c.Rows[cell]] || sent.isWithin(bound)
			}
		}
	}
	return passed
}

func (v modelValue) isWithin(bound scan.Bound) bool {
	if v.path != bound.Path {
		return false
	}
	if texts := bound.Texts; texts != nil {
		return v.kind == pattern.String && v.text >= texts.Least && (texts.Most == "" || v.text <= texts.Most)
	}
	number, _ := strconv.ParseFloat(v.text, 64)
	return v.kind == pattern.Number && number >= bound.Least && number <= bound.Most
}

// count is the simplest aggregate.
func (f *fixture) count(q store.Query) int {
	f.t.Helper()
	var total atomic.Int64
	_, err := f.Scan(f.t.Context(), q, func() scan.Visitor {
		return func(_ *columnar.Block, _ string, rows []uint32) error {
			total.Add(int64(len(rows)))
			return nil
		}
	})
	f.must(err)
	return int(total.Load())
}
