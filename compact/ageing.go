package compact

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"edgelog/internal/backoff"
)

// A segment with less than 1/lastShare of its retention left is not uploaded, since it would soon be deleted.
const lastShare = 32

// movePlan moves the segments that have left the hot window. It splits only those whose oldest
// records are long overdue, since the others will soon move whole.
func (s *shared) movePlan(opts *Options, stream string) flushPlan {
	plan := flushPlan{stream: stream, Stream: opts.stream(stream), horizon: opts.horizon(stream)}
	if plan.grace = int64(min(plan.HotWindow, week)); plan.Retention > 0 {
		plan.expiring = s.folder.Clock.Now() - plan.Retention + plan.Retention/lastShare
	}
	return plan
}

// copyPlan copies all that is not in the tier yet, which makes one object for each UploadAfter.
func (o *Options) copyPlan(stream string) flushPlan {
	return flushPlan{stream: stream, Stream: o.stream(stream), horizon: afterAll, copies: true}
}

// untilCopy says when the first of a stream's local segments is to be copied.
func (s *shared) untilCopy(opts *Options, local run) time.Duration {
	stream, wait := local[0].Stream, untilWoken
	after := opts.stream(stream).UploadAfter
	if after == 0 || !opts.uploads(stream) {
		return wait
	}
	for _, seg := range opts.copyPlan(stream).due(local) {
		age := max(opts.clock().Sub(time.Unix(0, seg.Oldest)), s.folder.Clock.Now()-seg.Arrived)
		wait = min(wait, after-age)
	}
	return wait
}

// backlog picks from one stream's local segments those that the background has yet to upload.
func (s *shared) backlog(opts *Options, local run) run {
	plan := s.movePlan(opts, local[0].Stream)
	if s.untilCopy(opts, local) <= 0 {
		plan = opts.copyPlan(plan.stream)
	}
	return plan.due(local).where(func(seg entry) bool { return !seg.IsUploaded() })
}

// flushStep does what is due of each stream, and keeps room on the disk.
func (f *flusher) flushStep(ctx context.Context, tiny *rate.Limiter) (wait time.Duration, err error) {
	opts := f.options.Load()
	if !opts.uploadsAny() {
		return untilWoken, nil
	}
	rates, change := opts.rates()
	if rates.Upload == Paused {
		return change, nil
	}
	var result FlushResult
	wait = clockCheck
	for _, local := range f.local().byStream() {
		if !opts.uploads(local[0].Stream) {
			continue
		}
		plan := f.movePlan(opts, local[0].Stream)
		next := f.untilMove(plan, local, tiny)
		if copyIn := f.untilCopy(opts, local); next > 0 && copyIn < next {
			plan, next = opts.copyPlan(plan.stream), copyIn
		}
		if wait = min(wait, next); next <= 0 {
			err = cmp.Or(err, f.flush(ctx, plan, &result))
		}
	}
	if result.Segments > 0 {
		f.folder.Log.Info("uploaded records to the cold tier", "records", result.Records, "objects", result.Segments, "bytes", result.Bytes)
	}
	if space := f.folder.Disk.Last(); space.Free < ample(space) {
		err = cmp.Or(err, f.room.free(ctx, ample(space)))
	}
	if err == nil && wait <= 0 {
		backoff.Sleep(ctx, flushPause)
	}
	return max(wait, 0), err
}

// untilMove says when a plan will have work among its stream's local segments.
func (f *flusher) untilMove(plan flushPlan, local run, tiny *rate.Limiter) time.Duration {
	due, candidates := plan.due(local), f.merger.candidates().of(plan.stream)
	if slices.ContainsFunc(candidates, plan.splits) {
		return 0
	}
	wait := clockCheck
	if len(due) > 0 {
		_, newest := due.times()
		onlyStrays := due.bytes() <= tinyBytes && newest < plan.horizon-maxSpan
		if retrying := f.flushTask.isFailing(); !onlyStrays || retrying {
			return 0
		}
		wait = min(wait, takeToken(tiny, time.Now()))
	}
	return min(wait, plan.untilDue(local.where(func(seg entry) bool { return !due.has(seg.ID) })))
}

// untilDue says when the horizon will give the plan work among the segments.
func (p flushPlan) untilDue(segments []entry) time.Duration {
	wait := clockCheck
	for _, seg := range segments {
		due := seg.Newest
		if seg.Object == nil && seg.Oldest+p.grace >= p.horizon { // else it cannot be split
			due = min(due, seg.Oldest+p.grace)
		}
		if due >= p.horizon && due < p.horizon+int64(wait) {
			wait = time.Duration(due - p.horizon + 1)
		}
	}
	return wait
}
