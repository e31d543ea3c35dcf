package compact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"edgelog/cold"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
)

// confirmObject looks for a local segment's object just before the local copy goes, since a lifecycle rule or
// a new disk may have taken it since the upload. If it is gone, the segment counts as not uploaded from then on.
func (w *tierWriter) confirmObject(ctx context.Context, seg entry) (err error) {
	object := *seg.Object
	cause := w.tiers.Confirm(ctx, object)
	switch {
	case errors.Is(cause, fault.ErrNoKey): // the local copy is the only one that this gateway can read
		w.folder.Log.Warn("the key of an object is missing, so its records are uploaded again", "records", seg.Records, "cause", cause)
		return w.steps().Replace(ctx, seg.ID)
	case !needsNewUpload(cause):
		return cause
	case errors.Is(cause, cold.ErrOtherDisk): // that disk still has the records, and a deletion must not overlook it
		err = w.steps().Replace(ctx, seg.ID)
	case errors.Is(cause, fs.ErrNotExist) && !object.Borrowed:
		err = w.steps().Begin(ctx, seg.ID, object.Tier, object.Name)
	default: // the name is taken, or is another gateway's
		err = w.steps().Disown(ctx, seg.ID)
	}
	if err != nil {
		return err
	}
	w.vanished.Add(seg.Records)
	w.folder.Log.Warn("an object has gone from the cold tier, so its records are uploaded again", "records", seg.Records, "cause", cause)
	return nil
}

// needsNewUpload reports that Confirm found an object missing, changed, on a disk that was swapped out, or
// under a key that this folder has lost.
func needsNewUpload(confirmErr error) bool {
	return fault.IsLoss(confirmErr) || errors.Is(confirmErr, cold.ErrOtherDisk) || errors.Is(confirmErr, fault.ErrNoKey)
}

// vanishedProblem is for Status: whatever took those objects may have taken others, which had no local copy.
func vanishedProblem(records int64) string {
	return fmt.Sprintf("the cold tier had lost %s that the gateway still had: look for a lifecycle rule or a changed disk, "+
		"and %s to see what else is missing; %s", segment.Records(records), remedy.CheckColdData, remedy.ClearProblem)
}
