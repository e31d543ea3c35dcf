package adopt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edgelog/compact/merge"
	"edgelog/internal/storage"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
)

// A folder that came from a backup or a card's image shares its past with the gateway that went on
// uploading. Both may have sealed and merged those records since, so no id tells which they are. The
// folder compares its segments with the restored objects record by record, and keeps only what those lack.

// A subtraction takes out of a folder's own segments what the objects of a home hold.
type subtraction struct {
	folder   *storage.Folder
	objects  *reader.Reader
	restored []*manifest.Segment
	// rewritten are the segments that the home's gateway uploaded, and then replaced with what a deletion left.
	rewritten map[segment.ID]bool
	isDone    map[segment.ID]bool
	outcome   *Outcome
}

// dropShared does the subtraction. A repair also replaces a segment, but leaves the damaged object in the
// tier. So a replacement proves a deletion only if every listed object was read.
func dropShared(ctx context.Context, folder *storage.Folder, objects *reader.Reader, request Request, everyObjectWasRead bool, outcome *Outcome) error {
	s := subtraction{folder: folder, objects: objects, rewritten: map[segment.ID]bool{}, isDone: map[segment.ID]bool{}, outcome: outcome}
	listed := request.byName()
	for seg := range folder.Manifest.Current().ColdOnly() {
		if _, isListed := listed[seg.Object.Name]; isListed && seg.Origin != 0 && request.Home.Has(*seg.Object) {
			s.restored = append(s.restored, seg)
			for _, id := range seg.Formerly {
				s.rewritten[id] = everyObjectWasRead
			}
		}
	}
	// A merge may replace segments meanwhile, and then its output needs the same.
	for pending := s.pending(); len(pending) > 0; pending = s.pending() {
		for _, seg := range pending {
			s.isDone[seg.ID] = true
			err := s.subtractFrom(ctx, seg)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err != nil && folder.Manifest.Current().Has(seg.ID) {
				outcome.Incomplete = append(outcome.Incomplete, fmt.Sprintf("if this folder is a copy of that gateway's, its %s may be there twice "+
					"%s, since they could not be compared with the objects: %v", seg.Describe(), remedy.RestoreAgain, err))
			}
		}
	}
	return nil
}

// pending lists the folder's own segments that may share records with an object, and have not been compared.
func (s *subtraction) pending() (segments []*manifest.Segment) {
	for seg := range s.folder.Manifest.Current().All() {
		if seg.Origin == 0 && !s.isDone[seg.ID] && len(s.overlapping(seg)) > 0 {
			segments = append(segments, seg)
		}
	}
	return segments
}

func (s *subtraction) overlapping(own *manifest.Segment) (restored []*manifest.Segment) {
	for _, other := range s.restored {
		isFromLaterHead := len(own.Replaces) == 0 && own.Head > other.Head
		if other.Stream == own.Stream && other.Oldest <= own.Newest && own.Oldest <= other.Newest && !isFromLaterHead {
			restored = append(restored, other)
		}
	}
	return restored
}

func (s *subtraction) subtractFrom(ctx context.Context, seg *manifest.Segment) error {
	own, err := s.open(ctx, seg)
	if err != nil {
		return err
	}
	defer own.close()
	shared := sharedRows{}
	for _, other := range s.overlapping(seg) {
		object, err := s.objects.OpenObject(ctx, *other.Object)
		if err != nil {
			return err
		}
		err = shared.find(ctx, own, sideOf(object))
		object.Close()
		if err != nil {
			return err
		}
	}
	count := shared.count()
	// What is left of a large segment may be two, of which only one was uploaded.
	restIsDeleted := s.rewritten[seg.ID] && seg.Bytes < segment.MaxBytes/2
	switch {
	case count == 0:
		return nil
	case s.folder.Manifest.Current().MayHaveObject(seg):
		return errors.New("the cold tier has not been listed since the catalog was rebuilt")
	case count == seg.Records || restIsDeleted:
		removed, err := s.folder.Manifest.Discard(ctx, manifest.Erased, func(v *manifest.Version) []*manifest.Segment {
			if current, err := v.Find(seg.ID); err == nil {
				return []*manifest.Segment{current}
			}
			return nil
		})
		if removed.Records > 0 {
			s.outcome.Shared, s.outcome.Erased = s.outcome.Shared+count, s.outcome.Erased+seg.Records-count
		}
		return err
	}
	if err := s.rewrite(ctx, seg, own, shared); err != nil {
		return err
	}
	s.outcome.Shared += count
	return nil
}

func (s *subtraction) open(ctx context.Context, seg *manifest.Segment) (side, error) {
	if !seg.IsLocal() {
		object, err := s.objects.OpenObject(ctx, *seg.Object)
		if err != nil {
			return side{}, err
		}
		return sideOf(object), nil
	}
	file, err := s.folder.Files.Open(seg.File())
	if err != nil {
		return side{}, err
	}
	if file.Salvaged() {
		file.Close()
		return side{}, fmt.Errorf("segment %s is damaged: %s", seg.ID, remedy.Repair)
	}
	return side{Reader: file.Reader, prefetch: func([]int, bool) error { return nil }, close: file.Close}, nil
}

// rewrite downloads first, so that no other edit of the manifest waits for the uplink.
func (s *subtraction) rewrite(ctx context.Context, seg *manifest.Segment, own side, shared sharedRows) error {
	for number := range own.Blocks {
		if err := own.prefetch([]int{number}, false); err != nil {
			return err
		}
	}
	return s.folder.Manifest.Rewrite(ctx, []segment.ID{seg.ID}, func(v *manifest.Version, current []*manifest.Segment) (out manifest.Rewritten, err error) {
		out.Files, err = merge.Write(ctx, s.folder, v, []merge.Input{{Segment: current[0], Reader: own.Reader, Omit: shared.in}}, time.Time{})
		for _, file := range out.Files {
			s.isDone[file.ID] = true
		}
		return out, err
	})
}
