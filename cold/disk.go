package cold

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

// One folder tier may be several disks in turn, and a disk cannot say what has become of another's objects.
// So its marker holds an id, which is recorded with each object. Objects from before there were ids have none on
// record, so the marker also names the folders that the disk had when it got its id.
const (
	markerText          = "This folder is a cold tier of edgelog, which will not use it without this file.\n"
	earlierFolderPrefix = "earlier-folder: "
	diskIDPrefix        = "disk-id: "
)

// ErrOtherDisk means that an object is absent from a folder tier, but may well exist on a disk that was swapped out.
var ErrOtherDisk = errors.New("was put on another disk than the one that is there now")

// A diskLabel is what a marker says of its disk.
type diskLabel struct {
	id             string   // "" for a disk that is blank, or that got its objects before markers had ids
	earlierFolders []string // quoted, as in the marker
}

func (b *folderBucket) readLabel() (label diskLabel, err error) {
	marker, err := os.ReadFile(b.path(markerName))
	if err != nil {
		return label, b.markerError(err)
	}
	for line := range strings.Lines(string(marker)) {
		if id, isID := strings.CutPrefix(line, diskIDPrefix); isID {
			label.id = strings.TrimSpace(id)
		} else if folder, isFolder := strings.CutPrefix(line, earlierFolderPrefix); isFolder {
			label.earlierFolders = append(label.earlierFolders, strings.TrimSpace(folder))
		}
	}
	return label, nil
}

func (b *folderBucket) diskID() (string, error) {
	label, err := b.readLabel()
	return label.id, err
}

func gatewayFolder(objectName string) string {
	folder, _, _ := strings.Cut(objectName, "/")
	return folder
}

func (b *folderBucket) hasFolder(name string) bool {
	_, err := os.Stat(b.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// label gives a disk that has no id one, just before a gateway's first object goes to it.
func (b *folderBucket) label(objectName string) error {
	id, err := b.diskID()
	if err != nil || id != "" || b.hasFolder(gatewayFolder(objectName)) {
		return err
	}
	entries, err := os.ReadDir(b.root)
	if err != nil {
		return b.ifStillMounted(err)
	}
	marker := markerText
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			marker += earlierFolderPrefix + strconv.Quote(entry.Name()) + "\n"
		}
	}
	return b.fs.WriteFile(b.path(markerName), []byte(marker+diskIDPrefix+rand.Text()+"\n"))
}

// checkDisk fails with ErrOtherDisk if an object is not on this disk and never was.
func (b *folderBucket) checkDisk(object manifest.Object) error {
	// With no size it was never verified, so it has no disk on record.
	if _, err := os.Stat(b.path(object.Name)); err == nil || object.Size == 0 {
		return nil
	}
	label, err := b.readLabel()
	if err != nil || b.wasPutHere(object, label) {
		return err
	}
	return fmt.Errorf("object %s %w: mount that disk, or if it is gone for good, %s '%s'", object.Name, ErrOtherDisk, remedy.Forget, b.url)
}

// wasPutHere goes by the disk's id, or for an object that has none on record, by its gateway's folder.
func (b *folderBucket) wasPutHere(object manifest.Object, label diskLabel) bool {
	switch folder := gatewayFolder(object.Name); {
	case object.Disk != "":
		return object.Disk == label.id
	case label.id == "":
		return b.hasFolder(folder)
	default:
		return slices.Contains(label.earlierFolders, strconv.Quote(folder))
	}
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
	return errors.Is(t.CheckDisk(ctx, object), ErrOtherDisk)
}
