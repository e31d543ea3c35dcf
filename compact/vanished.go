package compact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// confirmObject looks for a local segment's object just before the local copy goes, since a lifecycle rule or
// a new disk may have taken it since the upload. If it is gone, the segment counts as not uploaded from then on.
func (u *uplink) confirmObject(ctx context.Context, seg entry) (err error) {
	object := *seg.Object
	cause := u.tiers.Confirm(ctx, object)
	if !isGone(cause) {
		return cause
	}
	if errors.Is(cause, fs.ErrNotExist) && !object.Borrowed {
		err = u.steps().Begin(ctx, seg.ID, object.Tier, object.Name)
	} else { // the name is taken, or is another gateway's
		err = u.steps().Disown(ctx, seg.ID)
	}
	if err != nil {
		return err
	}
	u.vanished.Add(seg.Records)
	u.folder.Log.Warn("an object has gone from the cold tier, so its records are uploaded again", "records", seg.Records, "cause", cause)
	return nil
}

// isGone reports that the tier itself has said that an object is missing or changed.
func isGone(confirmErr error) bool {
	return !errors.Is(confirmErr, fault.ErrUnreachable) && (errors.Is(confirmErr, fs.ErrNotExist) || errors.Is(confirmErr, pack.ErrDamaged))
}

// vanishedProblem is for Status: whatever took those objects may have taken others, which had no local copy.
func vanishedProblem(records int64) string {
	return fmt.Sprintf("the cold tier had lost %s that the gateway still had: look for a lifecycle rule or a changed disk, "+
		"and run 'edgelog check --cold-data' to see what else is missing; a reload clears this message", segment.Records(records))
}
