package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"edgelog/compact/expire"
	"edgelog/internal/backoff"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/quota"
)

// ample is the room that the background keeps free where that loses nothing, so that writers need not wait.
func ample(space quota.Space) int64 { return min(space.Budget/4, 64<<20) }

// A roomMaker frees room in the disk budget. One attempt at a time serves all the writers that wait.
type roomMaker struct {
	*shared
	merger     *merger
	tierWriter *tierWriter
	outages    outages

	life     context.Context // of the attempts
	stop     context.CancelCauseFunc
	attempts sync.WaitGroup

	mutex   sync.Mutex
	running *roomAttempt
}

type roomAttempt struct {
	done chan struct{}
	err  error
}

// MakeRoom frees room in the disk budget until need bytes are free, or says why it cannot. The work goes
// on if ctx ends, or impatient senders would never see an upload finish.
func (c *Compactor) MakeRoom(ctx context.Context, need int64) error {
	attempt := c.room.start(need)
	select {
	case <-attempt.done:
		return attempt.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// start returns the attempt that is running, or else a new one.
func (r *roomMaker) start(need int64) *roomAttempt {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.running != nil {
		return r.running
	}
	attempt := &roomAttempt{done: make(chan struct{}), err: context.Cause(r.life)}
	if attempt.err != nil {
		close(attempt.done)
		return attempt
	}
	r.running = attempt
	r.attempts.Go(func() {
		attempt.err = r.attempt(r.life, need)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.running = nil
		close(attempt.done)
	})
	return attempt
}

// close ends any attempt, and refuses more.
func (r *roomMaker) close() {
	r.mutex.Lock()
	r.stop(fault.ErrClosed)
	r.mutex.Unlock()
	r.attempts.Wait()
}

func (r *roomMaker) forgetOutages() { r.outages.clear() }

// readerPatience is how long a writer waits for queries to let go of files that were removed to make room.
const readerPatience = 2 * time.Second

// attempt tries once to make room.
func (r *roomMaker) attempt(ctx context.Context, need int64) error {
	// Heads and a running merge hold room for their worst case, so letting them finish frees some.
	sealErr := r.folder.Commits.Seal(ctx)
	if err := r.folder.Manifest.AwaitRewrite(ctx); err != nil {
		return err
	}
	// Each step frees more than is needed, or each of the next heads would be smaller than the last.
	margin := ample(r.folder.Disk.Measure())
	enough, plenty := need+margin/8, need+margin/2
	cause := r.free(ctx, plenty)
	if stopped(ctx, cause) {
		return cmp.Or(context.Cause(ctx), cause)
	}
	if r.options.Load().DropOldest && r.room() < enough {
		cause = cmp.Or(r.drop(ctx, need, enough, plenty), cause)
	}

	const pollEvery = 20 * time.Millisecond
	space := r.folder.Disk.Measure()
	for waited := time.Duration(0); space.Free < need && space.Free+space.Obsolete >= need; waited += pollEvery {
		if waited >= readerPatience || !backoff.Sleep(ctx, pollEvery) {
			cause = errors.New("a running query or export still reads the files that were removed to make room")
			break
		}
		space = r.folder.Disk.Measure()
	}
	if space.Free >= need {
		return nil
	}
	cause = cmp.Or(cause, errors.New("no records are left that a cold tier could take"))
	return cmp.Or(context.Cause(ctx), errors.Join(space.Full(cause.Error()), sealErr))
}

// room is what will be free once the running queries have ended. Going by what is free now would
// remove ever more while a slow query keeps each removed file.
func (r *roomMaker) room() int64 {
	space := r.folder.Disk.Measure()
	return space.Free + space.Obsolete
}

// drop deletes the oldest records until plenty bytes are free. It first drops the local copies of uploaded
// segments, and deletes no record if that frees enough bytes, or if deleting them all would not free need bytes.
func (r *roomMaker) drop(ctx context.Context, need, enough, plenty int64) error {
	if err := r.dropUnconfirmedCopies(ctx, plenty); err != nil {
		return err
	}
	room := r.room()
	if room >= enough || room+r.local().fileBytes() < need {
		return nil
	}
	dropped, err := expire.DropOldest(ctx, r.folder, plenty-room)
	if dropped.Records > 0 {
		r.folder.Log.Warn("the disk budget is used up, so the oldest records were dropped", "records", dropped.Records,
			"from", dropped.Oldest, "to", dropped.Newest)
	}
	return err
}

// free works towards that much room without losing a record, by the cheapest means first.
func (r *roomMaker) free(ctx context.Context, want int64) (failure error) {
	lacking := func() int64 { return want - r.room() }
	if _, failure = expire.Due(ctx, r.folder); stopped(ctx, failure) || lacking() <= 0 {
		return failure
	}
	if failure = cmp.Or(r.merger.joinSmall(ctx), failure); stopped(ctx, failure) || lacking() <= 0 || r.tiers == nil {
		return failure
	}
	r.tiers.ShrinkCache(lacking())
	opts := r.options.Load()
	var stuck run
	for lacking() > 0 {
		movable := r.local().where(func(seg entry) bool {
			if stuck.has(seg.ID) {
				return false
			}
			url := opts.earlyTier(seg)
			down := r.outages.of(url)
			failure = cmp.Or(failure, down)
			return url != "" && down == nil && (seg.IsUploaded() || !seg.Damaged)
		})
		if len(movable) == 0 {
			return failure
		}
		if copied := movable.where(entry.IsUploaded); len(copied) > 0 {
			movable = copied
		}
		oldest := slices.MinFunc(movable, byNewest)
		if err := r.moveEarly(ctx, oldest, opts); stopped(ctx, err) {
			return err
		} else if err != nil {
			failure, stuck = fmt.Errorf("uploading failed: %w", err), append(stuck, oldest)
		}
	}
	return nil
}

// earlyTier is the tier that has to answer before a segment can leave the gateway, or "" if it has none.
func (o *Options) earlyTier(seg entry) string {
	if seg.Object != nil && (seg.IsUploaded() || o.stream(seg.Stream).ColdURL == "") {
		return seg.Object.Tier
	}
	return o.stream(seg.Stream).ColdURL
}

func (r *roomMaker) moveEarly(ctx context.Context, seg entry, opts *Options) (err error) {
	url, start := opts.earlyTier(seg), time.Now()
	defer func() {
		if errors.Is(err, fault.ErrUnreachable) {
			r.outages.add(url, fmt.Errorf("uploading failed: %w", err), time.Since(start))
		}
	}()
	// A copy need not wait for another's upload. If its object has gone, move sees to it in its turn.
	if seg.IsUploaded() {
		if err := r.tiers.Confirm(ctx, *seg.Object); err == nil {
			return r.tierWriter.dropCopy(ctx, seg)
		} else if !needsNewUpload(err) {
			return err
		}
	}
	uploader, err := r.uploader(ctx, url)
	if err == nil {
		_, err = r.tierWriter.move(ctx, uploader, seg.ID, true)
	}
	return err
}

// dropCopy does not mind if the segment has left the gateway by other means.
func (w *tierWriter) dropCopy(ctx context.Context, seg entry) error {
	if err := w.steps().DropLocal(ctx, seg.ID); err != nil && w.local().has(seg.ID) {
		return err
	}
	return nil
}

// dropUnconfirmedCopies is for when records would be dropped otherwise. Their loss is certain, while an object
// that was verified once is very likely still there.
func (r *roomMaker) dropUnconfirmedCopies(ctx context.Context, want int64) error {
	copies := r.local().where(entry.IsUploaded)
	slices.SortFunc(copies, byNewest)
	for _, seg := range copies {
		if r.room() >= want {
			break
		}
		if err := r.tierWriter.dropCopy(ctx, seg); err != nil {
			return err
		}
		r.folder.Log.Warn("the disk budget is used up, so a local copy was dropped though its object could not be confirmed",
			"records", seg.Records, "object", seg.Object.Name)
	}
	return nil
}

func byNewest(a, b entry) int { return cmp.Compare(a.Newest, b.Newest) }

// outages spare each writer the wait to learn that a tier is still down.
type outages struct{ byURL sync.Map }

type outage struct {
	err   error
	until time.Time
}

// add holds an outage for ten times as long as it took to find, so writers wait a tenth of the time.
func (o *outages) add(url string, err error, took time.Duration) {
	o.byURL.Store(url, outage{err, time.Now().Add(min(max(10*took, retryPolicy.First), retryPolicy.Max))})
}

func (o *outages) of(url string) error {
	if known, ok := o.byURL.Load(url); ok && time.Now().Before(known.(outage).until) {
		return known.(outage).err
	}
	return nil
}

func (o *outages) clear() { o.byURL.Clear() }
