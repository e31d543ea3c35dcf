package view

import (
	"context"

	"edgelog/internal/query/pick"
	"edgelog/store"
)

// A Feed receives a tail of a view.
type Feed interface {
	// Begin comes before a batch is rendered, and done after that.
	Begin() (done func(), err error)
	// Add takes the batch's records, in one or more parts.
	Add([]Record)
	// Send ends the batch.
	Send(bookmark store.Bookmark, incomplete []store.Gap) error
}

// Follow renders a tail. Each batch looks its values up anew, since a tail outlasts any answer.
func (v *View) Follow(ctx context.Context, db *store.Store, request Request, from *store.Bookmark, feed Feed) error {
	q, paths, err := v.newRun(nil, request).plan()
	if err != nil {
		return err
	}
	return pick.Follow(ctx, db, q, paths, from, func(s *pick.Session, rows []pick.Row, batch *store.Delivery) error {
		s.AddGaps(batch.Incomplete)
		if err := v.newRun(s, request).renderInto(ctx, feed, rows); err != nil {
			return err
		}
		return feed.Send(batch.Bookmark, s.Incomplete)
	})
}

func (r *run) renderInto(ctx context.Context, feed Feed, rows []pick.Row) error {
	if len(rows) == 0 {
		return nil
	}
	done, err := feed.Begin()
	if err != nil {
		return err
	}
	defer done()
	return pick.Split(rows, func(rows []pick.Row) error {
		records, err := r.render(ctx, rows)
		if err == nil && len(records) > 0 {
			feed.Add(records)
		}
		return err
	})
}
