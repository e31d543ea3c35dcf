package cold

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"edgelog/internal/vfs"
)

// markerName tells a tier's folder from the bare mount point of a disk that is not mounted.
const markerName = "edgelog-tier"

// A folderBucket keeps objects as files. Without its marker it is unreachable.
type folderBucket struct {
	fs   vfs.FS
	url  string
	root string
}

func (b *folderBucket) path(name string) string { return filepath.Join(b.root, name) }

// create makes the folder a tier, unless it is one.
func (b *folderBucket) create() error {
	marker := b.path(markerName)
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if mountPoint := absentDisk(b.root, mountPoints()); mountPoint != "" {
		return unreachable(b.url, fmt.Errorf("it lies under %s, but on no disk mounted there: mount the disk, "+
			"or to use the folder as it is, create it with an empty file %s", mountPoint, marker))
	}
	err := b.fs.MakeFolder(b.root)
	if err == nil {
		err = b.fs.WriteFile(marker, []byte(markerText))
	}
	if err != nil {
		return unreachable(b.url, err)
	}
	return nil
}

func (b *folderBucket) Probe(context.Context, string) error { return b.checkMarker() }

func (b *folderBucket) checkMarker() error {
	if _, err := os.Stat(b.path(markerName)); err != nil {
		return b.markerError(err)
	}
	return nil
}

func (b *folderBucket) markerError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("its marker %s is missing: check the path and mount the disk, or to start an empty tier there, create that file", b.path(markerName))
	}
	return unreachable(b.url, err)
}

// ifStillMounted returns a call's outcome, unless the disk has gone meanwhile, which makes any outcome worthless.
func (b *folderBucket) ifStillMounted(outcome error) error { return cmp.Or(b.checkMarker(), outcome) }

func (b *folderBucket) Put(_ context.Context, name string, body io.Reader, size int64, sum []byte) error {
	if err := b.label(name); err != nil {
		return err
	}
	if err := b.fs.MakeFolder(filepath.Dir(b.path(name))); err != nil {
		return err
	}
	return b.fs.Publish(b.path(name), func(file *os.File) error {
		written, err := io.Copy(file, body)
		if err != nil {
			return err
		}
		stored := md5.New()
		if _, err := io.Copy(stored, io.NewSectionReader(file, 0, written)); err != nil {
			return err
		}
		if written != size || !bytes.Equal(stored.Sum(nil), sum) {
			return fmt.Errorf("object %s: what was written fails its checksum", name)
		}
		return nil
	})
}

func (b *folderBucket) open(name string) (*os.File, error) {
	if err := b.checkMarker(); err != nil {
		return nil, err
	}
	file, err := os.Open(b.path(name))
	if err != nil {
		return nil, b.ifStillMounted(err)
	}
	return file, nil
}

// Size also syncs the file's folders: a Put cut short after its rename must not pass as durable.
func (b *folderBucket) Size(_ context.Context, name string) (int64, error) {
	if err := b.checkMarker(); err != nil {
		return 0, err
	}
	info, err := os.Stat(b.path(name))
	if err != nil {
		return 0, b.ifStillMounted(err)
	}
	return info.Size(), b.fs.SyncPath(filepath.Dir(b.path(name)))
}

func (b *folderBucket) Read(_ context.Context, name string, _ int64, p []byte, offset int64) (int64, error) {
	file, err := b.open(name)
	if err != nil {
		return 0, err
	}
	_, err = file.ReadAt(p, offset)
	return 0, errors.Join(err, file.Close())
}

// Delete also removes what a Put that was cut short has left.
func (b *folderBucket) Delete(_ context.Context, name string) error {
	if err := b.checkMarker(); err != nil {
		return err
	}
	if err := errors.Join(b.fs.Remove(b.path(name)), b.fs.Remove(b.path(name)+vfs.TempSuffix)); err != nil {
		return err
	}
	if err := b.fs.SyncFolder(filepath.Dir(b.path(name))); !errors.Is(err, fs.ErrNotExist) {
		return b.ifStillMounted(err)
	}
	return b.checkMarker()
}

func (b *folderBucket) List(ctx context.Context, prefix string, visit func(name string, size int64, modified time.Time)) error {
	if err := b.checkMarker(); err != nil {
		return err
	}
	if _, err := os.Stat(b.path(prefix)); errors.Is(err, fs.ErrNotExist) {
		return b.checkMarker()
	}
	err := fs.WalkDir(os.DirFS(b.root), cmp.Or(strings.TrimSuffix(prefix, "/"), "."), func(name string, entry fs.DirEntry, err error) error {
		if name == "lost+found" { // at the top of a disk, and only root may read it
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || strings.HasSuffix(name, vfs.TempSuffix) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		visit(name, info.Size(), info.ModTime())
		return ctx.Err()
	})
	return b.ifStillMounted(err)
}
