package store

import (
	"context"
	"errors"

	"edgelog/internal/repair"
)

// Flush moves exactly the records older than a limit to the cold tier, finishes interrupted uploads,
// and deletes what has expired. If some cannot move, the rest still do.
func (s *Store) Flush(ctx context.Context, options FlushOptions) (FlushResult, error) {
	ctx, done, err := s.background.duringWork(ctx)
	if err != nil {
		return FlushResult{}, err
	}
	defer done()
	s.compactor.BeforeQuery(ctx)
	return s.compactor.Flush(ctx, options)
}

// CompactOptions say how far Compact goes.
type CompactOptions struct {
	OnlySeal bool // turn the newest records into segments, and do no more; the result is empty
	// OnlyRetry just ends the pause of any background work that is failing, as after its cause has been mended.
	OnlyRetry bool
}

// Compact seals the newest records, drops what has expired or was deleted, and merges all that is worth
// merging. Records that arrive meanwhile are left for later, so it ends under any load.
func (s *Store) Compact(ctx context.Context, options CompactOptions) (CompactResult, error) {
	ctx, done, err := s.background.duringWork(ctx)
	if err != nil {
		return CompactResult{}, err
	}
	defer done()
	if options.OnlyRetry {
		s.compactor.RetryNow()
		return CompactResult{}, nil
	}
	if options.OnlySeal {
		return CompactResult{}, s.folder.Commits.Seal(ctx)
	}
	if len(s.folder.Manifest.Current().Tombstones) > 0 {
		_ = s.compactor.FinishErasing(ctx) // Delete and Status say what is left
	}
	return s.compactor.Compact(ctx)
}

// Forget gives up a cold tier that is gone for good, and counts the records that were only there.
// It refuses one that answers. With dryRun it only counts.
func (s *Store) Forget(ctx context.Context, url string, dryRun bool) (Removal, error) {
	ctx, done, err := s.background.duringWork(ctx)
	if err != nil {
		return Removal{}, err
	}
	defer done()
	return s.compactor.Forget(ctx, url, dryRun)
}

// CheckOptions say how far a check goes.
type CheckOptions struct {
	ColdData bool // download and decode every object too
	// Repair mends what is found. A damaged copy gives way to a sound one, or else is rewritten without
	// the blocks that cannot be read. The result then lists every loss, and answers no longer do.
	Repair bool
}

// A CheckResult counts what was verified, and lists the problems.
type CheckResult struct {
	repair.Result
	Unchecked int `json:"unchecked_cold_segments,omitempty"` // segments that are only cold, if ColdData was not set
}

// Check verifies the logs and the catalog, and decodes every local record.
func (s *Store) Check(ctx context.Context, options CheckOptions) (result CheckResult, err error) {
	ctx, done, err := s.background.duringWork(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	check := s.repairer.Check
	if options.Repair {
		// A repair would give up the lost list of tiers, which a tier that is only down can still restore.
		if len(s.folder.Manifest.Current().Homes) == 0 {
			if err := s.compactor.Relist(ctx); errors.Is(err, ErrUnreachable) {
				return result, err
			}
		}
		check = s.repairer.Repair
	}
	s.compactor.BeforeQuery(ctx)
	if result.Result, err = check(ctx, options.ColdData); err != nil {
		return result, err
	}
	if v := s.folder.Manifest.Current(); !options.ColdData {
		result.Unchecked = v.Len() - len(v.Local())
	}
	return result, nil
}
