package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("the folder is in use by another process")

// A heldLock unlocks before it closes: a child that was just forked may still share its file.
type heldLock struct{ file *os.File }

func (l heldLock) Close() error {
	return errors.Join(syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN), l.file.Close())
}

// Lock takes the lock file at path, without waiting. Closing it or exiting releases it.
func (fsys FS) Lock(path string) (io.Closer, error) {
	file, err := fsys.Create(path)
	if err != nil && !errors.Is(err, fs.ErrPermission) { // a disk that is read-only or full can still be queried
		if readOnly, readErr := os.Open(path); readErr == nil {
			file, err = readOnly, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return heldLock{file}, nil
}
