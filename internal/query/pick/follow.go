package pick

import (
	"context"

	"edgelog/internal/storage/scan"
	"edgelog/store"
)

// Follow is a tail of rows. Each batch comes with a session of its own for its look-ups.
func Follow(ctx context.Context, db *store.Store, q scan.Query, paths []string, from *store.Bookmark,
	use func(*Session, []Row, *store.Delivery) error) error {
	w := newWriter(paths)
	q.Write, q.Form = w, scan.Full
	return db.Tail(ctx, q, from, func(batch *store.TailBatch) error {
		rows := make([]Row, len(batch.Records))
		for i := range batch.Records {
			r := &batch.Records[i]
			rows[i] = Row{r.Place, r.Stream, r.Gateway, w.paths, r.Raw}
		}
		return use(&Session{DB: db, ColdLimit: q.ColdLimit}, rows, batch)
	})
}

// Split passes rows to use in batches that it can take.
func Split(rows []Row, use func([]Row) error) error {
	b := batcher{use: use, most: batchRows}
	for i := 0; i < len(rows) && b.err == nil; i++ {
		b.add(rows[i])
	}
	b.flush()
	return b.err
}
