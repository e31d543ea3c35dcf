package table

import (
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/storage/scan"
)

// Narrowed gives a copy of the table for one reading, with further conditions and a Result of its own.
func (t *Table) Narrowed(conditions []*expr.Node) *Table {
	narrowed := *t
	narrowed.conditions, narrowed.Result = slices.Clip(t.conditions), scan.Result{}
	for _, condition := range conditions {
		narrowed.Restrict(condition)
	}
	return &narrowed
}

// TestsTime reports whether some condition on ts is more than the Query's range.
func (t *Table) TestsTime() bool {
	time := t.nodes["ts"]
	return time != nil && slices.Contains(expr.Slots(nil, t.conditions...), time.Slot())
}
