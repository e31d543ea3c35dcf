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

// DestinationMarker is the folder in a destination for what is not data. Query engines pass over a name that
// starts so. While it exists, the destination's disk is known to be mounted.
const DestinationMarker = "_edgelog"

// maxReadBackBytes bounds the files that are read back, which anyone with the keys may have replaced.
const maxReadBackBytes = 8 << 20

// A Destination is a folder or a prefix of a bucket that holds files for other programs.
// Each file is there whole or not at all, and writing a name again replaces it.
type Destination struct {
	fs     vfs.FS
	root   string  // of a folder
	bucket backend // if it is none
	spool  string
	pacer  *Pacer
}

// Destination opens a URL like a tier's. A file for a bucket waits in a nameless file, made as spool, until
// it is sent at the pacer's rate.
func (t *Tiers) Destination(url, spool string, pacer *Pacer) (*Destination, error) {
	if place, err := parseLocation(url); err == nil && place.scheme == "file" {
		if err := t.checkLasting(place.path); err != nil {
			return nil, err
		}
		return &Destination{fs: t.fs, root: place.path}, nil
	}
	tier, err := t.tier(url)
	if err != nil {
		return nil, err
	}
	return &Destination{fs: t.fs, bucket: tier.bucket, spool: spool, pacer: pacer}, nil
}

// IsFolder reports whether files are written in place.
func (d *Destination) IsFolder() bool { return d.bucket == nil }

func (d *Destination) checkMounted() error {
	marker := filepath.Join(d.root, DestinationMarker)
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if mountPoint := absentDisk(d.root, mountPoints()); mountPoint != "" {
		return fmt.Errorf("%s lies under %s, but on no disk mounted there: mount the disk, or to use the folder as it is, run 'mkdir -p %s'",
			d.root, mountPoint, marker)
	}
	return nil
}

// Read returns a small file. An error wraps fs.ErrNotExist if there is none.
func (d *Destination) Read(ctx context.Context, name string) ([]byte, error) {
	if d.IsFolder() {
		if err := d.checkMounted(); err != nil {
			return nil, err
		}
		file, err := os.Open(filepath.Join(d.root, name))
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(file, maxReadBackBytes))
		return data, errors.Join(err, file.Close())
	}
	size, err := d.bucket.Size(patiently(ctx), name)
	if err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, min(size, maxReadBackBytes))
	_, err = d.bucket.Read(ctx, name, size, data, 0)
	return data, err
}

// Write stores what fill writes, durably, and returns its size. Fill never waits for the network.
func (d *Destination) Write(ctx context.Context, name string, fill func(io.Writer) error) (size int64, err error) {
	if d.IsFolder() {
		return d.writeFile(filepath.Join(d.root, name), fill)
	}
	draft, err := d.fs.NewDraft(d.spool)
	if err != nil {
		return 0, err
	}
	defer draft.Discard()
	if err := d.fs.Remove(draft.Name()); err != nil { // so that a kill leaves no records behind
		return 0, err
	}
	sum := md5.New()
	if size, err = d.fillFile(draft.File, sum, fill); err != nil {
		return 0, err
	}
	return size, d.bucket.Put(ctx, name, d.pacer.pace(ctx, io.NewSectionReader(draft.File, 0, size)), size, sum.Sum(nil))
}

func (d *Destination) writeFile(path string, fill func(io.Writer) error) (size int64, err error) {
	if err := d.checkMounted(); err != nil {
		return 0, err
	}
	if err := d.fs.MakeFolder(filepath.Dir(path)); err != nil {
		return 0, err
	}
	draft, err := d.fs.NewHiddenDraft(path) // Spark reads every other name, whatever it ends with
	if err != nil {
		return 0, err
	}
	if size, err = d.fillFile(draft.File, io.Discard, fill); err != nil {
		draft.Discard()
		return 0, err
	}
	return size, draft.Publish()
}

func (d *Destination) fillFile(file *os.File, sum io.Writer, fill func(io.Writer) error) (size int64, err error) {
	end := io.NewOffsetWriter(d.fs.File(file), 0)
	buffered := bufio.NewWriterSize(io.MultiWriter(end, sum), 64<<10)
	if err := fill(buffered); err != nil {
		return 0, err
	}
	if err := buffered.Flush(); err != nil {
		return 0, err
	}
	return end.Seek(0, io.SeekCurrent)
}
