package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/cold"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
)

// A flusher moves records to the cold tier, one plan at a time. It has the merger only while it gets the
// segments ready, so a slow upload delays no merge, and the tierWriter for one object at a time, so a backlog
// delays no writer that needs room.
type flusher struct {
	*shared
	merger     *merger
	tierWriter *tierWriter
	lister     *lister
	room       *roomMaker
	busy       *semaphore.Weighted
}

// A flushPlan says what one flush moves of one stream.
type flushPlan struct {
	stream string
	Stream
	horizon  int64         // a record time in nanoseconds; segments wholly before it move
	grace    int64         // how far before it a segment may reach without being split
	expiring time.Duration // segments that arrived before this stay where they are
	copies   bool          // the local files stay
	asked    bool          // by a user: the head is sealed first, and the schedule does not pause it
}

// splits reports whether the segment's older records are to be parted from its newer ones.
func (p flushPlan) splits(seg entry) bool {
	return seg.Oldest < p.horizon-p.grace && seg.Newest >= p.horizon
}

// due picks from the local segments those wholly before the horizon, and those whose upload was interrupted.
func (p flushPlan) due(local run) run {
	return local.of(p.stream).where(func(seg entry) bool {
		if seg.IsUploaded() {
			return seg.Newest < p.horizon && !p.copies
		}
		return !seg.Damaged && (seg.Newest < p.horizon && seg.Arrived >= p.expiring || seg.Object != nil)
	})
}

// drops reports whether the local file of a segment that is due goes.
func (p flushPlan) drops(seg entry) bool {
	return !p.copies && (seg.Newest < p.horizon || p.UploadAfter == 0)
}

func (f *flusher) flush(ctx context.Context, plan flushPlan, result *FlushResult) error {
	if f.tiers == nil {
		return errNoTiers
	}
	if f.busy.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer f.busy.Release(1)
	// First of all, so that nothing is written while the tier is down.
	uploader, err := f.uploader(ctx, plan.ColdURL)
	if err != nil {
		return err
	}
	f.room.forgetOutages()
	_ = f.lister.suggestRestore(ctx, plan.ColdURL) // a failure costs only the advice
	// On a full disk this fails, and then moving what is ready matters most.
	leaving, prepareErr := f.merger.prepare(ctx, plan)
	defer f.merger.release()
	down := map[string]bool{} // earlier tiers, which must not hold up the moves to this one
	var downErr error
	for _, seg := range leaving {
		if rates, _ := f.options.Load().rates(); rates.Upload == Paused && !plan.asked {
			return nil
		}
		inEarlierTier := seg.IsUploaded() && seg.Object.Tier != plan.ColdURL
		if inEarlierTier && down[seg.Object.Tier] {
			continue
		}
		size, err := f.tierWriter.move(ctx, uploader, seg.ID, plan.drops(seg))
		if inEarlierTier && errors.Is(err, fault.ErrUnreachable) {
			down[seg.Object.Tier], downErr = true, fmt.Errorf("some records stay on the gateway until their copies can be confirmed: %w; "+
				"if it is gone for good, %s '%s'", err, remedy.Forget, seg.Object.Tier)
			continue
		}
		if err != nil && (stopped(ctx, err) || plan.due(f.local()).has(seg.ID)) { // else it was found damaged, which the store reports
			return err
		}
		if size > 0 {
			result.Segments, result.Records, result.Bytes = result.Segments+1, result.Records+seg.Records, result.Bytes+size
		}
	}
	if prepareErr != nil {
		return fmt.Errorf("moved %s, but could not get all the others ready: %w", segment.Records(result.Records), prepareErr)
	}
	return downErr
}

// prepare brings the records that are to move into few segments, and reserves those.
func (m *merger) prepare(ctx context.Context, plan flushPlan) (leaving run, err error) {
	if m.busy.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer m.busy.Release(1)
	if plan.asked {
		err = m.folder.Commits.Seal(ctx)
	}
	lastHead := m.local().head()
	_, mergeErr := m.mergeAll(ctx, lastHead, func(segments run) mergePlan {
		segments = segments.of(plan.stream)
		if i := slices.IndexFunc(segments, plan.splits); i >= 0 {
			return mergePlan{inputs: segments[i : i+1], cut: time.Unix(0, plan.horizon)}
		}
		due := segments.where(func(seg entry) bool { return seg.Newest < plan.horizon })
		return m.nextWithRoom(policy{pace: flushing, horizon: plan.horizon}, due)
	})
	leaving = plan.due(m.local()).where(func(seg entry) bool { return seg.Head <= lastHead })
	m.leaving.Store(new(leaving))
	return leaving, errors.Join(err, mergeErr)
}

// move uploads a segment, drops the local copy if asked, and returns the object's size. That is 0 if
// the segment has left the gateway by other means.
func (w *tierWriter) move(ctx context.Context, uploader *cold.Uploader, id segment.ID, drop bool) (size int64, err error) {
	err = w.inTurn(ctx, func() error {
		seg, isLocal := w.local().find(id)
		if isLocal && seg.IsUploaded() && drop {
			if err := w.confirmObject(ctx, seg); err != nil {
				return err
			}
			seg, isLocal = w.local().find(id) // no longer verified, if the object has gone
		}
		if !isLocal {
			return nil
		}
		if !seg.IsUploaded() {
			object, err := uploader.Upload(ctx, seg.Segment)
			if err != nil {
				return err
			}
			seg.Segment = seg.WithObject(&object) // queries still read the version that has the old entry
		}
		if size = seg.Object.Size; drop {
			return w.steps().DropLocal(ctx, id)
		}
		return nil
	})
	if err == nil {
		return size, nil
	} else if !stopped(ctx, err) && !w.local().has(id) {
		return 0, nil
	}
	return 0, err
}
