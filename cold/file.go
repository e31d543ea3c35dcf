package cold

import (
	"context"
	"os"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// A file is an open object of a folder tier. It is read in place: no cache, and no download.
type file struct {
	ctx    context.Context
	folder *watchedFolder
	opened *os.File
}

func (t *Tiers) openFile(ctx context.Context, object manifest.Object) (storedBytes, error) {
	tier, err := t.tier(object.Tier)
	if err != nil {
		return nil, err
	}
	w := tier.folder
	opened, err := watched(ctx, w, w.timeouts.folderRead(), func(context.Context, func()) (*os.File, error) {
		if err := w.folder.checkDisk(object); err != nil {
			return nil, err
		}
		return w.folder.open(object.Name) // if nobody is left to close it, the collector does
	})
	if err != nil {
		return nil, err
	}
	return file{ctx, w, opened}, nil
}

func (f file) ReadAt(p []byte, offset int64) (int, error) {
	err := f.folder.read(f.ctx, p, func(own []byte) error {
		if _, err := (vfs.Reader{File: f.opened}).ReadAt(own, offset); err != nil {
			return f.folder.folder.ifStillMounted(err) // a disk that was pulled out reads like a damaged one
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f file) Close() error                 { return f.opened.Close() }
func (file) Fetch([]segment.Extent) error   { return nil }
func (file) Missing([]segment.Extent) int64 { return 0 }
func (file) IsCaching() bool                { return false }
func (file) Downloaded() int64              { return 0 }
func (file) Forget()                        {}
