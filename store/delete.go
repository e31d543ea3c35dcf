package store

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"edgelog/compact/erase"
	"edgelog/internal/query/filters"
	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/scan"
)

// A Filter picks records: those for which every member that is set holds. It is plain data, which can be stored.
type Filter = predicate.Predicate

// Parts of a Filter.
type (
	// A FilterText holds when it occurs in some value of the record.
	FilterText = predicate.Text
	// A FilterField holds when a part or field has a value.
	FilterField = predicate.Field
	// A FilterString is any bytes, such as a stream's name.
	FilterString = predicate.String
)

// Where is the filter of a SQL condition, such as "level = 'debug' AND ts < '2026-01-01'".
func Where(condition string) Filter { return predicate.Where(condition) }

// A Deletion says which records to delete.
type Deletion struct {
	Filter Filter    // to delete every record, ask for the devices "*"
	AsOf   time.Time // what now() is in a condition; the present if zero
	Zone   string    // of the times in a condition; the machine's if empty

	// ColdLimit bounds the bytes that counting the records may download; 0 is no limit.
	ColdLimit int64

	// OnlyFinish deletes nothing new, and erases what earlier deletions could not reach.
	OnlyFinish bool
}

// A DeleteResult says how far a deletion got. Its records are out of every answer in any case.
type DeleteResult struct {
	Records    int64
	Incomplete []Gap // what could not be counted; it is deleted all the same

	// Pending says why some bytes are not erased yet. The store goes on trying.
	Pending error
	// InBucket says that some of those may be in a cold tier.
	InBucket bool
}

// Delete takes the records that match a filter out of every answer, durably, and then erases their bytes
// from each tier that it can reach. Records that arrive later are not affected.
func (s *Store) Delete(ctx context.Context, d Deletion) (result DeleteResult, err error) {
	ctx, done, err := s.background.duringWork(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	s.compactor.BeforeQuery(ctx)
	if !d.OnlyFinish {
		if result, err = s.beginDeletion(ctx, d); err != nil {
			return result, err
		}
	}
	if result.Pending = s.compactor.FinishErasing(ctx); result.Pending != nil {
		result.InBucket = erase.InObjects(s.folder.Manifest.Current()) || s.compactor.Status().ObjectsToDelete > 0
		return result, context.Cause(ctx)
	}
	return result, nil
}

func (s *Store) beginDeletion(ctx context.Context, d Deletion) (DeleteResult, error) {
	if d.Filter.IsBlank() {
		return DeleteResult{}, fmt.Errorf(`%w: the filter is empty; to delete every record, ask for the devices "*"`, ErrInvalid)
	}
	if d.AsOf.IsZero() {
		d.AsOf = s.folder.Clock.Wall()
	}
	written, err := filters.Write(filters.Filter{AsOf: d.AsOf, Zone: d.Zone, Match: d.Filter})
	var q Query
	if err == nil {
		q, err = filters.Read(written)
	}
	if err != nil {
		return DeleteResult{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	var matching atomic.Int64
	q.Form, q.ColdLimit = scan.Meta, d.ColdLimit
	counted, err := s.reader.Scan(ctx, q, scan.Counting(&matching))
	if err == nil {
		err = erase.Begin(ctx, s.folder, written)
	}
	return DeleteResult{Records: matching.Load(), Incomplete: counted.Incomplete}, err
}
