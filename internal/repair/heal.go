package repair

import (
	"cmp"
	"context"
	"slices"

	"edgelog/compact/upload"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// Run lets the cold copies of damaged segments take their place, until ctx ends. After a failure it is
// the next read of the damage that tries again, so nothing runs while the store is idle.
func (r *Repairer) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.folder.Files.DamageFound():
		}
		if r.turn.TryAcquire(1) { // or else a repair is under way
			r.healAll(ctx)
			r.turn.Release(1)
		}
	}
}

func (r *Repairer) healAll(ctx context.Context) {
	for _, seg := range r.folder.Manifest.Current().Local() {
		if ctx.Err() != nil || !seg.IsUploaded() || r.folder.Files.Damage(seg.ID) == nil || slices.Contains(r.hopeless, seg.ID) {
			continue
		}
		err := r.heal(ctx, seg)
		if fault.IsLoss(err) {
			r.hopeless = append(r.hopeless, seg.ID)
		}
		if err != nil && ctx.Err() == nil {
			r.folder.Log.Warn("cannot replace a damaged segment with its cold copy", "error", err)
		}
	}
}

// heal verifies all of a segment's object, which also caches it, and then sets the local file aside.
func (r *Repairer) heal(ctx context.Context, seg *manifest.Segment) error {
	object, err := r.objects.OpenObject(ctx, *seg.Object)
	if err != nil {
		return err
	}
	defer object.Close()
	if err := object.Refetch(); err != nil {
		return err
	}
	object.Check(ctx, func(failure error) { err = cmp.Or(err, failure) })
	if err = cmp.Or(err, ctx.Err()); err != nil {
		object.Failed(0, err)
		return err
	}
	if err := (upload.Steps{Folder: r.folder}).DropDamagedLocal(ctx, seg, object.Reader); err != nil {
		return err
	}
	r.folder.Log.Warn("replaced a damaged segment with its cold copy", "segment", seg.ID, "records", seg.Records, "time", segment.Span(seg.Oldest, seg.Newest))
	return nil
}
