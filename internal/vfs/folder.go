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

	// TempSuffix ends the name of a file that is still being written. One found at start is rubbish.
	TempSuffix = ".tmp"
)

// ErrUnsynced is the failure of a file that was published but for the sync of its folder. It is in
// place now, and may or may not be after a power cut.
var ErrUnsynced = errors.New("the file's name may not be on flash")

// MakeFolder creates path and any missing parents, durably.
func MakeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(filepath.Clean(path))
	if err := MakeFolder(parent); err != nil {
		return err
	}
	err := Do(OpMakeFolder, path, func() error { return os.Mkdir(path, folderMode) })
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err = HandOver(path); err == nil {
		err = SyncFolder(parent)
	}
	if err != nil {
		_ = Remove(path) // or the next call would take it for durable
	}
	return err
}

// Create opens path for reading and writing, and makes the file if it is missing.
func Create(path string) (file *os.File, err error) {
	err = Do(OpCreate, path, func() (err error) {
		// Never through a link: root may be writing in a folder that another user controls.
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, fileMode)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := HandOver(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// HandOver gives a file that root made to the owner of its folder, so that a command run with
// sudo does not lock the service out. For other users it does nothing.
func HandOver(path string) error {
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
func Publish(path string, fill func(*os.File) error) error {
	draft, err := NewDraft(path)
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
func WriteFile(path string, data []byte) error {
	fill := func(file *os.File) error {
		_, err := File{file}.WriteAt(data, 0)
		return err
	}
	err := Publish(path, fill)
	// Syncing again would mean nothing, but writing it all again ends the doubt.
	if errors.Is(err, ErrUnsynced) && Publish(path, fill) == nil {
		return nil
	}
	return err
}

// A Draft is a file under a temporary name. End it with Publish or Discard.
type Draft struct {
	*os.File
	path     string
	unsynced bool // it has a name that was free, but the folder could not be synced
}

// NewDraft starts the file that will become path.
func NewDraft(path string) (*Draft, error) { return newDraft(path, path+TempSuffix) }

// NewHiddenDraft is NewDraft under a name that starts with a dot, for a folder that other programs read.
func NewHiddenDraft(path string) (*Draft, error) {
	return newDraft(path, filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+TempSuffix))
}

func newDraft(path, temporary string) (*Draft, error) {
	if err := Remove(temporary); err != nil {
		return nil, err
	}
	file, err := Create(temporary)
	if err != nil {
		return nil, err
	}
	return &Draft{File: file, path: path}, nil
}

// Publish syncs and closes the draft, gives it its name, and syncs the folder.
func (d *Draft) Publish() error {
	_, free := os.Lstat(d.path)
	err := errors.Join(File{d.File}.Sync(), d.Close())
	if err == nil {
		err = Rename(d.Name(), d.path)
	}
	if err != nil {
		d.Discard()
		return err
	}
	if err := SyncFolder(filepath.Dir(d.path)); err != nil {
		d.unsynced = free != nil
		return fmt.Errorf("%w: %w", ErrUnsynced, err)
	}
	return nil
}

// Discard closes and removes the draft, also after a Publish that failed. A temporary file that it
// cannot remove goes at the next start.
func (d *Draft) Discard() {
	_ = d.Close()
	_ = Remove(d.Name())
	if d.unsynced {
		_ = Remove(d.path)
	}
}

// Remove deletes path if it exists.
func Remove(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil // a read-only disk would refuse even this
	}
	if err := Do(OpRemove, path, func() error { return os.Remove(path) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SyncFolder makes the folder's names durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(Do(OpSyncFolder, path, folder.Sync), folder.Close())
}

// SyncPath is SyncFolder for a folder and those above it on its file system. They may have been made
// by a process that was killed, or whose sync failed.
func SyncPath(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for err = SyncFolder(path); err == nil && !isMountPoint(path); {
		path = filepath.Dir(path)
		if err = SyncFolder(path); errors.Is(err, fs.ErrPermission) {
			return nil // so this user made nothing in it
		}
	}
	return err
}

func isMountPoint(path string) bool {
	own, err := os.Stat(path)
	parent, parentErr := os.Stat(filepath.Dir(path))
	return err != nil || parentErr != nil || os.SameFile(own, parent) || own.Sys().(*syscall.Stat_t).Dev != parent.Sys().(*syscall.Stat_t).Dev
}
