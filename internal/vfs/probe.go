package vfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// CheckMapping refuses a file system on which bbolt cannot write. It maps a file that exists as bbolt
// would, and writes nothing. Failures that may pass, such as a read-only disk, are for the writes to report.
func (fsys FS) CheckMapping(path string) error {
	// JFFS2 refuses the map only if the file is open for writing.
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // nothing was written
	err = fsys.Do(OpMap, path, func() error {
		mapped, err := syscall.Mmap(int(file.Fd()), 0, PageSize, syscall.PROT_READ, syscall.MAP_SHARED)
		if err != nil {
			return err
		}
		return syscall.Munmap(mapped)
	})
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENODEV) || errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%s cannot hold the data: its file system refuses to map files into memory (mmap: %w), as JFFS2 and some shared "+
			"folders do; move the folder, with any files in it, to a file system such as ext4, F2FS or UBIFS", filepath.Dir(path), err)
	}
	return nil
}
