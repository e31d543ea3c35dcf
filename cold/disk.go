package cold

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"edgelog/internal/storage/manifest"
)

// One folder tier may be several disks in turn, and a disk cannot say what has become of another's objects.
// So its marker holds an id, which is recorded with each object.
const (
	markerText   = "This folder is a cold tier of edgelog, which will not use it without this file.\n"
	diskIDPrefix = "disk-id: "
)

var errOtherDisk = errors.New("was put on another disk than the one that is there now")

// diskID is "" for a disk that is blank, or that got its objects before markers had ids.
func (b *folderBucket) diskID() (string, error) {
	marker, err := os.ReadFile(b.path(markerName))
	if err != nil {
		return "", b.markerError(err)
	}
	_, id, _ := strings.Cut(string(marker), diskIDPrefix)
	return strings.TrimSpace(id), nil
}

// isBlank reports that a disk has no id, and nothing of the gateway that an object belongs to.
func (b *folderBucket) isBlank(diskID, objectName string) bool {
	gateway, _, _ := strings.Cut(objectName, "/")
	_, err := os.Stat(b.path(gateway))
	return diskID == "" && errors.Is(err, fs.ErrNotExist)
}

// label gives a blank disk its id, before its first object. A disk that has objects without an id keeps none.
func (b *folderBucket) label(objectName string) error {
	id, err := b.diskID()
	if err != nil || !b.isBlank(id, objectName) {
		return err
	}
	return b.fs.WriteFile(b.path(markerName), []byte(markerText+diskIDPrefix+rand.Text()+"\n"))
}

// checkDisk fails with errOtherDisk if an object is not on this disk and never was.
func (b *folderBucket) checkDisk(object manifest.Object) error {
	// With no size it was never verified, so it has no disk on record.
	if _, err := os.Stat(b.path(object.Name)); err == nil || object.Size == 0 {
		return nil
	}
	id, err := b.diskID()
	if err != nil || id == object.Disk && !b.isBlank(id, object.Name) {
		return err
	}
	return fmt.Errorf("object %s %w: mount that disk, or if it is gone for good, run: edgelog forget '%s'", object.Name, errOtherDisk, b.url)
}

// diskID is "" for a bucket.
func (t *tier) diskID(ctx context.Context) (string, error) {
	w := t.folder
	if w == nil {
		return "", nil
	}
	return watched(ctx, w, w.timeouts.folderRead(), func(context.Context, func()) (string, error) { return w.folder.diskID() })
}

func (t *tier) checkDisk(ctx context.Context, object manifest.Object) error {
	w := t.folder
	if w == nil {
		return nil
	}
	_, err := watched(ctx, w, w.timeouts.folderRead(), func(context.Context, func()) (struct{}, error) { return struct{}{}, w.folder.checkDisk(object) })
	return err
}

// CheckDisk fails unless the absence of an object from its tier would show that it was deleted.
func (t *Tiers) CheckDisk(ctx context.Context, object manifest.Object) error {
	tier, err := t.tier(object.Tier)
	if err != nil {
		return err
	}
	return tier.checkDisk(ctx, object)
}

// IsOnOtherDisk reports that an object's folder tier can be reached, but now has another disk than the object's.
func (t *Tiers) IsOnOtherDisk(ctx context.Context, object manifest.Object) bool {
	return errors.Is(t.CheckDisk(ctx, object), errOtherDisk)
}
