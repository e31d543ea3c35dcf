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
	err := vfs.MakeFolder(b.root)
	if err == nil {
		err = vfs.WriteFile(marker, []byte("This folder is a cold tier of edgelog, which will not use it without this file.\n"))
	}
	if err != nil {
		return unreachable(b.url, err)
	}
	return nil
}

func (b *folderBucket) Probe(context.Context) error {
	_, err := os.Stat(b.path(markerName))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("its marker %s is missing: check the path and mount the disk, or to start an empty tier there, create that file", b.path(markerName))
	}
	if err != nil {
		return unreachable(b.url, err)
	}
	return nil
}

func (b *folderBucket) Put(ctx context.Context, name string, body io.Reader, size int64, sum []byte) error {
	if err := b.Probe(ctx); err != nil {
		return err
	}
	if err := vfs.MakeFolder(filepath.Dir(b.path(name))); err != nil {
		return err
	}
	return vfs.Publish(b.path(name), func(file *os.File) error {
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

func (b *folderBucket) open(ctx context.Context, name string) (*os.File, error) {
	if err := b.Probe(ctx); err != nil {
		return nil, err
	}
	return os.Open(b.path(name))
}

// Size also syncs the file's folders: a Put cut short after its rename must not pass as durable.
func (b *folderBucket) Size(ctx context.Context, name string) (int64, error) {
	if err := b.Probe(ctx); err != nil {
		return 0, err
	}
	info, err := os.Stat(b.path(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), vfs.SyncPath(filepath.Dir(b.path(name)))
}

func (b *folderBucket) Read(ctx context.Context, name string, p []byte, offset int64) (int64, error) {
	file, err := b.open(ctx, name)
	if err != nil {
		return 0, err
	}
	_, err = file.ReadAt(p, offset)
	return 0, errors.Join(err, file.Close())
}

// Delete also removes what a Put that was cut short has left.
func (b *folderBucket) Delete(ctx context.Context, name string) error {
	if err := b.Probe(ctx); err != nil {
		return err
	}
	if err := errors.Join(vfs.Remove(b.path(name)), vfs.Remove(b.path(name)+vfs.TempSuffix)); err != nil {
		return err
	}
	if err := vfs.SyncFolder(filepath.Dir(b.path(name))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (b *folderBucket) List(ctx context.Context, prefix string, visit func(name string, size int64, modified time.Time)) error {
	if err := b.Probe(ctx); err != nil {
		return err
	}
	if _, err := os.Stat(b.path(prefix)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fs.WalkDir(os.DirFS(b.root), cmp.Or(strings.TrimSuffix(prefix, "/"), "."), func(name string, entry fs.DirEntry, err error) error {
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
}
