// Package browse answers what only the web page asks: rows that know their place, one record in
// full, counts over time, names to complete, and the list of devices a screen at a time.
package browse

import (
	"context"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/store"
)

// An Extent is the gateway's clock and where the records lie. Either may be far from the browser's.
type Extent struct {
	Now time.Time `json:"now"`
	// Latest is the newest record that is not ahead of Now or, if all are, the newest of all.
	// So one stray stamp does not decide where the page opens.
	Latest time.Time `json:"latest,omitzero"`
}

// Locate finds the extent of some devices' records in a stream. It never reads the cold tier.
func Locate(ctx context.Context, db *store.Store, stream string, devices []string, now time.Time) (extent Extent, err error) {
	extent.Now = now.UTC()
	for _, until := range []time.Time{now, {}} {
		extent.Latest, err = firstTime(ctx, db, store.Query{Stream: stream, Devices: devices, Until: until, ColdLimit: scan.SkipCold})
		if err != nil || !extent.Latest.IsZero() {
			break
		}
	}
	return extent, err
}

// firstTime gives the time of the first record of an answer, or zero if it has none.
func firstTime(ctx context.Context, db *store.Store, q store.Query) (first time.Time, err error) {
	q.Form, q.Limit = scan.Meta, 1
	_, err = db.Query(ctx, q, func(r *store.Record) error {
		first = r.Time().UTC()
		return nil
	})
	return first, err
}
