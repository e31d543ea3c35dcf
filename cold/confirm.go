package cold

import (
	"context"
	"errors"
	"fmt"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
)

// Confirm asks the tier, and never the cache, whether an object is still there with its size and a sound index.
// An error wraps fs.ErrNotExist if it is missing, pack.ErrDamaged if it has changed, and ErrOtherDisk if its disk
// has been swapped out. With fault.ErrNoKey it is there, but this folder cannot read it. Any other error proves nothing.
func (t *Tiers) Confirm(ctx context.Context, object manifest.Object) error {
	tier, err := t.tier(object.Tier)
	if err != nil {
		return err
	}
	if err := tier.checkDisk(ctx, object); err != nil {
		return err
	}
	size, err := tier.bucket.Size(ctx, object.Name) // not patiently, since a writer may be waiting for room
	if err != nil {
		return err
	}
	if size != object.Size {
		return fmt.Errorf("object %s: %w", object.Name, pack.Damaged(fmt.Sprintf("it has %d bytes, and had %d", size, object.Size)))
	}
	tail, err := readTail(uncachedObject{patiently(ctx), tier.bucket, object}, object)
	if err == nil && tail.isEncrypted() {
		_, _, err = t.decryptIndex(ctx, tail, object)
	}
	if errors.Is(err, errArchived) { // it is safe, if slow to get back
		return nil
	}
	return err
}

type uncachedObject struct {
	ctx    context.Context
	bucket backend
	object manifest.Object
}

func (o uncachedObject) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := o.bucket.Read(o.ctx, o.object.Name, o.object.Size, p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}
