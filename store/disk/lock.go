package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("the folder is in use by another process")

// Lock takes the lock file at path, without waiting. Closing the file or exiting releases it.
func Lock(path string) (*os.File, error) {
	file, err := Create(path)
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
	return file, nil
}
