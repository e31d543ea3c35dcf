package repair

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"edgelog/compact/merge"
	"edgelog/compact/upload"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// Repair is Check, but mends what it finds. A damaged copy gives way to a sound one, or else is
// rewritten without the blocks that cannot be read. Damaged files are kept in the folder "damaged",
// and damaged objects where they are. The result lists every loss, and answers no longer do.
func (r *Repairer) Repair(ctx context.Context, coldData bool) (Result, error) {
	if r.turn.Acquire(ctx, 1) != nil {
		return Result{}, context.Cause(ctx)
	}
	defer r.turn.Release(1)
	f := r.check(ctx, coldData)
	if ctx.Err() != nil {
		return f.Result, context.Cause(ctx)
	}
	wasSound := len(f.Problems) == 0
	f.Problems = nil
	r.mendAll(ctx, f)
	if ctx.Err() != nil { // nobody would be told of the losses, so they stay open
		return f.Result, context.Cause(ctx)
	}
	var err error
	f.Lost, err = r.folder.Evidence.Accept(r.folder.Clock.Wall())
	f.report("recording the losses", err)
	if wasSound {
		return f.Result, nil
	}
	after := r.check(ctx, coldData).Result
	after.Problems, after.Repaired, after.Lost = append(f.Problems, after.Problems...), f.Repaired, f.Lost
	return after, context.Cause(ctx)
}

func (r *Repairer) mendAll(ctx context.Context, f *findings) {
	if r.folder.Manifest.Current().HomesLost() {
		f.mended("forgot any cold tiers that this folder had", r.forgetHomes(ctx))
	}
	if f.badHead {
		f.mended("sealed the records that could be read", r.folder.Commits.Seal(ctx))
	}
	for _, path := range f.badLogs {
		err := r.folder.Evidence.Keep(path)
		if err == nil {
			err = r.folder.Commits.Seal(ctx)
		}
		f.mended("sealed the records of "+path, err)
	}
	for seg := range r.folder.Manifest.Current().All() {
		if badFile, badObject := f.badFiles[seg.ID], f.badObjects[seg.ID]; badFile || badObject {
			f.mended(r.mendSegment(ctx, seg, badFile, badObject))
		}
	}
}

func (f *findings) mended(what string, err error) {
	if err != nil {
		f.report("cannot repair", err)
	} else {
		f.Repaired = append(f.Repaired, what)
	}
}

func (r *Repairer) forgetHomes(ctx context.Context) error {
	err := r.folder.Evidence.Note("tiers", "the records of any cold tier are left out, since the catalog and the list of tiers were both lost")
	if err != nil {
		return err
	}
	return r.folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		e.NeedsListing = false
		return nil
	})
}

func (r *Repairer) mendSegment(ctx context.Context, seg *manifest.Segment, badFile, badObject bool) (what string, err error) {
	where := r.folder.Files.Path(seg.ID)
	switch {
	case seg.IsLocal() && !badFile:
		return "will upload " + where + " again, in place of object " + seg.Object.Name, upload.Steps{Folder: r.folder}.Disown(ctx, seg.ID)
	case seg.IsLocal() && seg.IsUploaded() && !badObject:
		// If the tier is only out of reach, its copy is worth waiting for.
		if err := r.heal(ctx, seg); !fault.IsLoss(err) {
			return "replaced " + where + " with its cold copy", err
		}
	case !seg.IsLocal():
		where = "object " + seg.Object.Name
	}
	saved, err := r.salvage(ctx, seg, where)
	if err != nil {
		return "", fmt.Errorf("%s: %w", where, err)
	}
	return fmt.Sprintf("saved %d of the %s of %s", saved, segment.Records(seg.Records), where), nil
}

// salvage replaces a segment with a local one of its sound blocks. The note on the others and the
// evidence are durable before anything goes.
func (r *Repairer) salvage(ctx context.Context, seg *manifest.Segment, where string) (saved int64, err error) {
	if seg.IsLocal() && r.folder.Manifest.Current().MayHaveObject(seg) {
		return 0, errors.New("the cold tier may have a copy, and has to be listed first")
	}
	// Finding the sound blocks downloads them, so that the rewrite need not.
	var sound *segment.Reader
	var lost []string
	damaged, release, err := r.openDamaged(ctx, seg)
	if fault.IsLoss(err) {
		lost = []string{fmt.Sprintf("%s (%d devices, stream %s)", seg.Describe(), seg.Devices, seg.Stream)}
	} else if err != nil {
		return 0, err
	} else {
		defer release()
		if sound, lost, err = soundBlocks(ctx, damaged); err != nil {
			return 0, err
		}
	}

	path := r.folder.Files.Path(seg.ID)
	err = r.folder.Manifest.Rewrite(ctx, []segment.ID{seg.ID}, func(v *manifest.Version, current []*manifest.Segment) (out manifest.Rewritten, err error) {
		out.Damaged = true
		if !current[0].HasSameCopies(seg) {
			return out, errors.New("the segment has changed meanwhile; repair again")
		}
		if sound != nil && len(sound.Blocks) > 0 {
			out.Files, err = merge.Write(ctx, r.folder, v, []merge.Input{{Segment: seg, Reader: sound}}, time.Time{})
		}
		if err == nil && len(lost) > 0 {
			err = r.folder.Evidence.Note(path, fmt.Sprintf("%s were lost with %s", strings.Join(lost, "; "), where))
		}
		if err == nil && seg.IsLocal() {
			err = r.folder.Evidence.Keep(path)
		}
		for _, file := range out.Files {
			saved += file.Records
		}
		return out, err
	})
	return saved, err
}

func soundBlocks(ctx context.Context, damaged *segment.Reader) (sound *segment.Reader, lost []string, err error) {
	sound, entries, err := damaged.Sound(ctx)
	for _, entry := range entries {
		lost = append(lost, entry.String())
	}
	return sound, lost, err
}

func (r *Repairer) openDamaged(ctx context.Context, seg *manifest.Segment) (damaged *segment.Reader, release func(), err error) {
	if seg.IsLocal() {
		file, err := r.folder.Files.Open(seg.File())
		if err != nil {
			return nil, nil, err
		}
		return file.Reader, file.Close, nil
	}
	object, err := r.objects.OpenObject(ctx, *seg.Object)
	if err == nil {
		return object.Reader, object.Close, nil
	} else if !fault.IsLoss(err) {
		return nil, nil, err
	}
	remote, err := r.cold.Open(ctx, *seg.Object) // its index is lost
	if err != nil {
		return nil, nil, err
	}
	release = func() { _ = remote.Close() } // it was only read
	if damaged, err = segment.SalvageObject(remote, seg.Object.Size, seg.Info); err != nil {
		release()
	}
	return damaged, release, err
}
