package scan

import (
	"math"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// AllRows fills rows with every row of the frame's block.
func AllRows(rows []uint32, f *block.Frame) []uint32 {
	return append(rows[:0], allRows[:f.Block().Rows()]...)
}

// Filter tests the query's conditions, except its Stream, on blocks that are read outside a scan.
// The result is not safe for concurrent use.
func (q Query) Filter() Filter {
	var s matcher
	span, conditions := q.span(), q.conditions()
	var where Filter
	if q.Where != nil {
		where = q.Where()
	}
	return func(b *columnar.Block, rows []uint32) ([]uint32, error) {
		f := (*block.Frame)(b)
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
		return where(b, rows)
	}
}

// A Hider leaves out the rows that match some queries, such as those of deletions. The zero value is
// ready, and it is not safe for concurrent use.
type Hider struct {
	filters map[*Query]Filter
	rows    []uint32
}

// Visible narrows rows, in place, to those that match none of the queries.
func (h *Hider) Visible(hidden []*Query, f *block.Frame, rows []uint32) ([]uint32, error) {
	for _, q := range hidden {
		if h.filters == nil {
			h.filters = map[*Query]Filter{}
		}
		if h.filters[q] == nil {
			h.filters[q] = q.Filter()
		}
		h.rows = append(h.rows[:0], rows...)
		matching, err := h.filters[q](columnar.Of(f), h.rows)
		if err != nil {
			return nil, err
		}
		rows = Without(rows, matching)
	}
	return rows, nil
}

// Without removes, in place, some of the rows. Both are ascending.
func Without(rows, some []uint32) []uint32 {
	if len(some) == 0 {
		return rows
	}
	kept, _ := slices.BinarySearch(rows, some[0])
	for i := kept; i < len(rows); i++ {
		if len(some) == 0 {
			return append(rows[:kept], rows[i:]...)
		}
		if rows[i] == some[0] {
			some = some[1:]
		} else {
			rows[kept] = rows[i]
			kept++
		}
	}
	return rows[:kept]
}

// MayMatch reports whether a source can have records of the answer, without opening it.
func (q *Query) MayMatch(s *Source) bool {
	span := q.span()
	return q.mayMatch(s, &span)
}

func (q *Query) mayMatch(s *Source, span *span) bool {
	return q.AsksFor(s.Stream) && span.overlaps(s.Oldest, s.Newest) && q.mayWantDevices(s.Devices)
}

// AsksFor reports whether a stream may have records of the answer.
func (q *Query) AsksFor(stream string) bool {
	return record.IsAskedFor(stream, q.Stream) || q.WithHidden && q.Stream == ""
}

// TakesWhole reports whether every record of the source would match if the query named no devices.
func (q *Query) TakesWhole(s *Source) bool {
	others, span := *q, q.span()
	others.Devices = nil
	return q.AsksFor(s.Stream) && q.Where == nil && q.ReceivedSince.IsZero() && len(others.conditions()) == 0 &&
		span.after.Time < s.Oldest && s.Newest < span.before.Time
}
