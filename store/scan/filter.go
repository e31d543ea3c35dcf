package scan

import (
	"math"
	"slices"

	"edgelog/store/block"
	"edgelog/store/segment"
)

// AllRows fills rows with every row of the frame's block.
func AllRows(rows []uint32, f *block.Frame) []uint32 {
	return append(rows[:0], allRows[:f.Block().Rows()]...)
}

// Filter makes a filter of the query's conditions, but for its Stream, for blocks that no engine reads.
// It is not safe for concurrent use.
func (q Query) Filter() Filter {
	var s sieve
	span, conditions := q.span(), q.conditions()
	var where Filter
	if q.Where != nil {
		where = q.Where()
	}
	return func(f *block.Frame, rows []uint32) ([]uint32, error) {
		if !q.Since.IsZero() || !q.Until.IsZero() || !q.ReceivedSince.IsZero() || q.After != nil {
			rows = span.narrow(f, &segment.Entry{Oldest: math.MinInt64, Newest: math.MaxInt64}, rows)
		}
		for i := range conditions {
			if conditions[i].matches != nil && len(rows) > 0 {
				rows = s.narrow(f, &conditions[i], rows, nil, 0)
			}
		}
		if where == nil || len(rows) == 0 || f.Err() != nil {
			return rows, nil
		}
		return where(f, rows)
	}
}

// Not passes the rows that a filter does not.
func Not(filter Filter) Filter {
	var passed []uint32
	return func(f *block.Frame, rows []uint32) ([]uint32, error) {
		passed = append(passed[:0], rows...)
		out, err := filter(f, passed)
		return Without(rows, out), err
	}
}

// Without removes, in place, some of the rows. Both are ascending.
func Without(rows, some []uint32) []uint32 {
	if len(some) == 0 {
		return rows
	}
	return slices.DeleteFunc(rows, func(row uint32) bool {
		found := len(some) > 0 && some[0] == row
		if found {
			some = some[1:]
		}
		return found
	})
}
