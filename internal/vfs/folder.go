// Package vfs creates files durably, private to the owner and group of their folder.
package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	fileMode   = 0o660
	folderMode = 0o770

	// TempSuffix ends the name of a file that is still being written. One found at start-up can be deleted.
	TempSuffix = ".tmp"
)

// ErrUnsynced means that a file was written and renamed, but its folder could not be synced. The file is
// in place now, and may or may not be after a power cut.
var ErrUnsynced = errors.New("the file's name may not be on flash")

// MakeFolder creates path and any missing parents, durably.
func (fsys FS) MakeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(filepath.Clean(path))
	if err := fsys.MakeFolder(parent); err != nil {
		return err
	}
	err := fsys.Do(OpMakeFolder, path, func() error { return os.Mkdir(path, folderMode) })
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err = InheritOwner(path); err == nil {
		err = fsys.SyncFolder(parent)
	}
	if err != nil {
		_ = fsys.Remove(path) // otherwise the next call would assume that it is durable
	}
	return err
}

// Create opens path for reading and writing, and makes the file if it is missing.
func (fsys FS) Create(path string) (file *os.File, err error) {
	err = fsys.Do(OpCreate, path, func() (err error) {
		// Never through a link: root may be writing in a folder that another user controls.
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, fileMode)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := InheritOwner(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// InheritOwner gives a file that root made to the owner of its folder, so that a command run with
// sudo does not lock the service out. For other users it does nothing.
func InheritOwner(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	info, err := os.Stat(filepath.Dir(filepath.Clean(path)))
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	if owner.Uid == 0 && owner.Gid == 0 {
		return nil
	}
	err = os.Lchown(path, int(owner.Uid), int(owner.Gid))
	if errors.Is(err, fs.ErrPermission) {
		return nil // FAT and its like have no owners
	}
	return err
}

// Publish makes a file that is either whole or absent after a power cut. It calls fill with an
// empty temporary file, syncs that, renames it to path, and syncs the folder.
func (fsys FS) Publish(path string, fill func(*os.File) error) error {
	draft, err := fsys.NewDraft(path)
	if err != nil {
		return err
	}
	if err := fill(draft.File); err != nil {
		draft.Discard()
		return err
	}
	return draft.Publish()
}

// WriteFile publishes a file that holds data.
func (fsys FS) WriteFile(path string, data []byte) error {
	fill := func(file *os.File) error {
		_, err := fsys.File(file).WriteAt(data, 0)
		return err
	}
	err := fsys.Publish(path, fill)
	// A second sync after a failed one proves nothing, so write the whole file again.
	if errors.Is(err, ErrUnsynced) && fsys.Publish(path, fill) == nil {
		return nil
	}
	return err
}

// A Draft is a file under a temporary name. End it with Publish or Discard.
type Draft struct {
	*os.File
	fs       FS
	path     string
	unsynced bool // it was renamed to a name that no file had, but the folder could not be synced
}

// NewDraft starts the file that will become path.
func (fsys FS) NewDraft(path string) (*Draft, error) { return fsys.newDraft(path, path+TempSuffix) }

// NewHiddenDraft is NewDraft under a name that starts with a dot, for a folder that other programs read.
func (fsys FS) NewHiddenDraft(path string) (*Draft, error) {
	return fsys.newDraft(path, filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+TempSuffix))
}

func (fsys FS) newDraft(path, temporary string) (*Draft, error) {
	if err := fsys.Remove(temporary); err != nil {
		return nil, err
	}
	file, err := fsys.Create(temporary)
	if err != nil {
		return nil, err
	}
	return &Draft{File: file, fs: fsys, path: path}, nil
}

// Publish syncs and closes the draft, gives it its name, and syncs the folder.
func (d *Draft) Publish() error {
	_, free := os.Lstat(d.path)
	err := errors.Join(d.fs.File(d.File).Sync(), d.Close())
	if err == nil {
		err = d.fs.Rename(d.Name(), d.path)
	}
	if err != nil {
		d.Discard()
		return err
	}
	if err := d.fs.SyncFolder(filepath.Dir(d.path)); err != nil {
		d.unsynced = free != nil
		return fmt.Errorf("%w: %w", ErrUnsynced, err)
	}
	return nil
}

// Discard closes and removes the draft, also after a Publish that failed. A temporary file that it
// cannot remove goes at the next start.
func (d *Draft) Discard() {
	_ = d.Close()
	_ = d.fs.Remove(d.Name())
	if d.unsynced {
		_ = d.fs.Remove(d.path)
	}
}

// Remove deletes path if it exists.
func (fsys FS) Remove(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil // a read-only disk would refuse even this
	}
	if err := fsys.Do(OpRemove, path, func() error { return os.Remove(path) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SyncFolder makes the folder's names durable.
func (fsys FS) SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(fsys.Do(OpSyncFolder, path, folder.Sync), folder.Close())
}

// SyncPath is SyncFolder for a folder and those above it on its file system. They may have been made
// by a process that was killed, or whose sync failed.
func (fsys FS) SyncPath(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for err = fsys.SyncFolder(path); err == nil && !isMountPoint(path); {
		path = filepath.Dir(path)
		err = fsys.SyncFolder(path)
		if errors.Is(err, fs.ErrPermission) {
			return nil // this user cannot open the folder, and so has created nothing in it
		}
	}
	return err
}

func isMountPoint(path string) bool {
	own, err := os.Stat(path)
	parent, parentErr := os.Stat(filepath.Dir(path))
	return err != nil || parentErr != nil || os.SameFile(own, parent) || own.Sys().(*syscall.Stat_t).Dev != parent.Sys().(*syscall.Stat_t).Dev
}
