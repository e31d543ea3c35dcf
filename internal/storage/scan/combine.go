package scan

import (
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
)

// AndAny returns the query narrowed to the records that also match one of some others. Those are
// tested on rows, so they skip no blocks, and their Stream does not count.
func (q Query) AndAny(others ...Query) Query {
	q.WhereDetail = q.WhereDetail || slices.ContainsFunc(others, Query.readsDetail)
	if len(others) == 1 {
		return q.And(others[0].Filter)
	}
	return q.And(func() Filter {
		matchesNone := noneOf(others)
		var failing []uint32
		return func(b *columnar.Block, rows []uint32) (_ []uint32, err error) {
			failing, err = matchesNone(b, append(failing[:0], rows...))
			return Without(rows, failing), err
		}
	})
}

// Except returns the query without the records that match another, which is tested as in AndAny.
func (q Query) Except(other Query) Query {
	q.WhereDetail = q.WhereDetail || other.readsDetail()
	return q.And(func() Filter { return noneOf([]Query{other}) })
}

// noneOf makes a filter of the rows that match none of the queries.
func noneOf(queries []Query) Filter {
	unwanted := make([]*Query, len(queries))
	for i := range queries {
		unwanted[i] = &queries[i]
	}
	var hider Hider
	return func(b *columnar.Block, rows []uint32) ([]uint32, error) {
		return hider.Visible(unwanted, (*block.Frame)(b), rows)
	}
}

// ReadsOnlyMeta reports that neither the query's conditions nor its answer need more than the meta family.
func (q Query) ReadsOnlyMeta() bool { return q.Form == Meta && !q.readsDetail() }

// readsDetail reports whether the query's conditions need more than a block's meta family.
func (q Query) readsDetail() bool { return q.needsDetail(q.conditions()) }

func (q *Query) needsDetail(conditions []condition) bool {
	return q.WhereDetail || !q.ReceivedSince.IsZero() || slices.ContainsFunc(conditions, func(c condition) bool { return c.detail })
}
