// Package merge rewrites segments as fewer, without the records that are deleted. Package compact
// chooses which, and when.
package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"edgelog/internal/storage"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// maxFormer bounds segment.Info.Formerly to the latest rewrites.
const maxFormer = 256

// Segments merges local segments of one stream whose upload has not started. Records before cut and
// from cut on go to different segments; a zero cut makes no such split. Its memory grows with the
// number of inputs but not with their size.
func Segments(ctx context.Context, folder *storage.Folder, ids []segment.ID, cut time.Time) error {
	if len(ids) == 0 {
		return nil
	}
	return folder.Manifest.Rewrite(ctx, ids, func(v *manifest.Version, segments []*manifest.Segment) (out manifest.Rewritten, err error) {
		var inputs []Input
		for _, seg := range segments {
			if err := checkInput(v, seg, segments[0]); err != nil {
				return out, err
			}
			file, err := folder.Files.Open(seg.File())
			if err != nil {
				return out, err
			}
			defer file.Close()
			inputs = append(inputs, Input{Segment: seg, Reader: file.Reader})
		}
		out.Files, err = Write(ctx, folder, v, inputs, cut)
		return out, err
	})
}

func checkInput(v *manifest.Version, seg, first *manifest.Segment) error {
	switch {
	case !seg.IsLocal() || seg.Object != nil || seg.Stream != first.Stream:
		return fmt.Errorf("%w: segment %s cannot be part of this merge", fault.ErrInvalid, seg.ID)
	case seg.Origin != first.Origin:
		return fmt.Errorf("%w: segment %s has records of another origin than the rest of this merge", fault.ErrInvalid, seg.ID)
	case v.MayHaveObject(seg):
		return errors.New("segments cannot be merged until the cold tier has been listed, since some may be there already")
	}
	return nil
}

// An Input is a segment, and a reader of any copy of it.
type Input struct {
	Segment *manifest.Segment
	Reader  *segment.Reader
	// Omit, if set, lists in order the rows of a block that are left out besides the deleted ones.
	Omit func(*block.Frame) []uint32
}

// Write makes new segment files of what is not deleted from the inputs. It is for use within Manifest.Rewrite.
func Write(ctx context.Context, folder *storage.Folder, v *manifest.Version, inputs []Input, cut time.Time) ([]segment.File, error) {
	var readers []*segment.Reader
	var fileBytes int64
	for _, input := range inputs {
		readers, fileBytes = append(readers, input.Reader), fileBytes+max(input.Segment.FileBytes, input.Segment.Bytes)
	}
	deleted, err := v.TombstoneFilters()
	if err != nil {
		return nil, err
	}
	release, err := folder.Disk.ReserveForMerge(fileBytes)
	if err != nil {
		return nil, err
	}
	defer release()

	at := int64(math.MinInt64)
	if !cut.IsZero() {
		at = cut.UnixNano()
	}
	files, err := folder.Builder.Merge(ctx, readers, at, leftOut(deleted, inputs), ancestry(inputs))
	if failed, ok := errors.AsType[*segment.InputError](err); ok && v.FindLocal(failed.ID) != nil {
		_ = folder.Files.NoteFailure(failed.ID, failed.Err)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return files, nil
}

func leftOut(deleted manifest.TombstoneFilters, inputs []Input) segment.Hidden {
	omit := map[segment.ID]func(*block.Frame) []uint32{}
	for _, input := range inputs {
		if input.Omit != nil {
			omit[input.Segment.ID] = input.Omit
		}
	}
	if len(deleted)+len(omit) == 0 {
		return nil
	}
	var hider scan.Hider
	return func(input segment.ID, f *block.Frame) ([]uint32, error) {
		visible, err := hider.Visible(deleted.For(input), f, scan.AllRows(nil, f))
		if omit[input] != nil {
			visible = scan.Without(visible, omit[input](f))
		}
		return scan.Without(scan.AllRows(nil, f), visible), err
	}
}

// ancestry goes by the manifest, since an object does not say that it was restored, or under which name it lies.
func ancestry(inputs []Input) (from segment.Ancestry) {
	for _, input := range inputs {
		seg := input.Segment
		from.Formerly = append(from.Formerly, seg.Formerly...)
		from.Origin, from.Prefix = seg.Origin, cmp.Or(from.Prefix, seg.Prefix)
		if seg.Object != nil {
			from.Formerly, from.Prefix = append(from.Formerly, seg.ID), seg.Object.Home().Prefix
		}
	}
	from.Formerly = from.Formerly[max(0, len(from.Formerly)-maxFormer):]
	return from
}
