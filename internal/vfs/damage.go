package vfs

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"edgelog/internal/storage/pack"
)

// AsDamage turns the errors of a worn card or a corrupt file system into damage. Others, such as a
// lack of permission or of descriptors, say nothing about the file.
func AsDamage(err error) error {
	const structureNeedsCleaning = syscall.Errno(117) // EUCLEAN, which only Linux has
	for _, errno := range []syscall.Errno{syscall.EIO, syscall.EBADMSG, syscall.EILSEQ, syscall.ENODATA, structureNeedsCleaning} {
		if errors.Is(err, errno) && !errors.Is(err, pack.ErrDamaged) && (errno != structureNeedsCleaning || runtime.GOOS == "linux") {
			return fmt.Errorf("%w: %w", pack.ErrDamaged, err)
		}
	}
	return err
}

// A Reader is an open file whose read errors pass through AsDamage.
type Reader struct{ *os.File }

// ReadAt wraps the method of os.File.
func (r Reader) ReadAt(data []byte, offset int64) (int, error) {
	n, err := r.File.ReadAt(data, offset)
	if err != nil {
		err = AsDamage(err)
	}
	return n, err
}

// ReadFile reads what it can of a file. The pages that the card cannot give are zeros, and the last of them ends at unreadableEnd.
func (fsys FS) ReadFile(path string) (data []byte, unreadableEnd int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, AsDamage(err)
	}
	defer func() { _ = file.Close() }() // only read
	info, err := file.Stat()
	if err != nil {
		return nil, 0, AsDamage(err)
	}
	data = make([]byte, info.Size())
	fill := func(from, to int) error {
		return AsDamage(fsys.Do(OpRead, path, func() error {
			_, err := file.ReadAt(data[from:to], int64(from))
			return err
		}))
	}
	if err := fill(0, len(data)); !errors.Is(err, pack.ErrDamaged) {
		return data, 0, err
	}
	for from := 0; from < len(data); from += PageSize {
		to := min(from+PageSize, len(data))
		if err := fill(from, to); errors.Is(err, pack.ErrDamaged) {
			clear(data[from:to])
			unreadableEnd = int64(to)
		} else if err != nil {
			return nil, 0, err
		}
	}
	return data, unreadableEnd, nil
}
