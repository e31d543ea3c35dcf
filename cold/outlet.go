package cold

import (
	"bufio"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"edgelog/internal/vfs"
)

// OutletMarker is the folder in an outlet for what is not data. Query engines pass over a name that
// starts so. While it exists, the outlet's disk is known to be mounted.
const OutletMarker = "_edgelog"

// maxOutletRead bounds the files that are read back, which anyone with the keys may have replaced.
const maxOutletRead = 8 << 20

// An Outlet is a folder or a prefix of a bucket that holds files for other programs.
// Each file is there whole or not at all, and writing a name again replaces it.
type Outlet struct {
	fs     vfs.FS
	root   string  // of a folder
	bucket backend // if it is none
	spool  string
}

// Outlet opens a URL like a tier's. A file for a bucket waits in a nameless file, made as spool, until it is sent.
func (t *Tiers) Outlet(url, spool string) (*Outlet, error) {
	if place, err := parseLocation(url); err == nil && place.scheme == "file" {
		if err := t.checkLasting(place.path); err != nil {
			return nil, err
		}
		return &Outlet{fs: t.fs, root: place.path}, nil
	}
	tier, err := t.tier(url)
	if err != nil {
		return nil, err
	}
	return &Outlet{fs: t.fs, bucket: tier.bucket, spool: spool}, nil
}

// IsFolder reports whether files are written in place.
func (o *Outlet) IsFolder() bool { return o.bucket == nil }

func (o *Outlet) checkMounted() error {
	marker := filepath.Join(o.root, OutletMarker)
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if mountPoint := absentDisk(o.root, mountPoints()); mountPoint != "" {
		return fmt.Errorf("%s lies under %s, but on no disk mounted there: mount the disk, or to use the folder as it is, run 'mkdir -p %s'",
			o.root, mountPoint, marker)
	}
	return nil
}

// Read returns a small file. An error wraps fs.ErrNotExist if there is none.
func (o *Outlet) Read(ctx context.Context, name string) ([]byte, error) {
	if o.IsFolder() {
		if err := o.checkMounted(); err != nil {
			return nil, err
		}
		file, err := os.Open(filepath.Join(o.root, name))
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(file, maxOutletRead))
		return data, errors.Join(err, file.Close())
	}
	size, err := o.bucket.Size(patiently(ctx), name)
	if err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, min(size, maxOutletRead))
	_, err = o.bucket.Read(ctx, name, size, data, 0)
	return data, err
}

// Write stores what fill writes, durably, and returns its size. Fill never waits for the network.
func (o *Outlet) Write(ctx context.Context, name string, fill func(io.Writer) error) (size int64, err error) {
	if o.IsFolder() {
		return o.writeFile(filepath.Join(o.root, name), fill)
	}
	draft, err := o.fs.NewDraft(o.spool)
	if err != nil {
		return 0, err
	}
	defer draft.Discard()
	if err := o.fs.Remove(draft.Name()); err != nil { // so that a kill leaves no records behind
		return 0, err
	}
	sum := md5.New()
	if size, err = o.fillFile(draft.File, sum, fill); err != nil {
		return 0, err
	}
	return size, o.bucket.Put(ctx, name, io.NewSectionReader(draft.File, 0, size), size, sum.Sum(nil))
}

func (o *Outlet) writeFile(path string, fill func(io.Writer) error) (size int64, err error) {
	if err := o.checkMounted(); err != nil {
		return 0, err
	}
	if err := o.fs.MakeFolder(filepath.Dir(path)); err != nil {
		return 0, err
	}
	draft, err := o.fs.NewHiddenDraft(path) // Spark reads every other name, whatever it ends with
	if err != nil {
		return 0, err
	}
	if size, err = o.fillFile(draft.File, io.Discard, fill); err != nil {
		draft.Discard()
		return 0, err
	}
	return size, draft.Publish()
}

func (o *Outlet) fillFile(file *os.File, sum io.Writer, fill func(io.Writer) error) (size int64, err error) {
	end := io.NewOffsetWriter(o.fs.File(file), 0)
	buffered := bufio.NewWriterSize(io.MultiWriter(end, sum), 64<<10)
	if err := fill(buffered); err != nil {
		return 0, err
	}
	if err := buffered.Flush(); err != nil {
		return 0, err
	}
	return end.Seek(0, io.SeekCurrent)
}
