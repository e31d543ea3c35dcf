package subscription

import (
	"context"
	"slices"
	"sync/atomic"

	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

// A Backlog counts the records that a subscription has yet to pass.
type Backlog struct {
	Records int64
	// IsUpperBound says that Records includes some that were not read, whether or not they match.
	IsUpperBound bool
}

// Backlog counts the matches after a named subscription's stored position. It downloads nothing.
func (s *Service) Backlog(ctx context.Context, options Options) (backlog Backlog, err error) {
	name := arrival.PositionPrefix + options.Name
	at, isStored := arrival.DecodeBookmark(s.folder.Commits.Positions(name)[name])
	if !isStored {
		return backlog, nil
	}
	q := options.Query
	q.Form, q.ColdLimit, q.Limit = scan.Meta, scan.SkipCold, 0
	if at.Rows > 0 {
		if backlog, err = s.countRestOfHead(ctx, q, at); err != nil {
			return backlog, err
		}
		at = arrival.Bookmark{Head: at.Head + 1}
	}

	q = keepRows(q, func(b *columnar.Block, row uint32) bool {
		place := b.Place(row)
		isPassed := place.Head < at.Head || place.Head <= at.Through && place.Compare(at.Reached.Full()) <= 0
		return !isPassed && place.Origin == 0
	})
	q.AfterHead = at.Head - 1
	var count atomic.Int64
	result, err := s.reader.Scan(ctx, q, scan.Counting(&count))
	backlog.Records += count.Load()
	for _, gap := range result.Incomplete {
		if isSkipped(gap) {
			backlog.Records, backlog.IsUpperBound = backlog.Records+gap.Records, true
		}
	}
	return backlog, err
}

// countRestOfHead goes through a partly read head as a subscriber would, since only its order tells which rows are left.
func (s *Service) countRestOfHead(ctx context.Context, q scan.Query, at arrival.Bookmark) (backlog Backlog, err error) {
	watcher := s.folder.Arrivals.NewWatcher()
	defer watcher.Close()
	c := newCursor(s.folder, s.reader, watcher, Options{Query: q})
	if _, err := c.startAt(ctx, at); err != nil {
		return backlog, err
	}
	for c.at.Head == at.Head && c.at.Through == 0 {
		rowsBefore := c.at.Rows
		d, err := c.next(ctx)
		if err != nil || c.at.Head != at.Head {
			return backlog, err
		}
		if slices.ContainsFunc(d.Incomplete, isSkipped) && c.at.Rows > rowsBefore {
			backlog.Records, backlog.IsUpperBound = backlog.Records+int64(c.at.Rows-rowsBefore), true
		} else {
			backlog.Records += int64(len(d.Records))
		}
		if d.CaughtUp {
			break
		}
	}
	return backlog, nil
}

func isSkipped(gap scan.Gap) bool { return gap.Cause == scan.ColdSkipped }
