package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
)

// PageSize is that of every bbolt file, whatever the machine's.
const PageSize = 4096

// OpenBolt opens a bbolt file that exists, once it has found its pages sound. Any failure that is not
// the system's counts as damage.
func OpenBolt(path string, options bolt.Options) (*bolt.DB, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, AsDamage(err)
	}
	if info.Size() == 0 {
		if options.ReadOnly { // bbolt would try to start a new database in it
			return nil, pack.Damaged("the file is empty")
		}
		return openBolt(path, options)
	}
	db, err := openBolt(path, bolt.Options{ReadOnly: true}) // which reads only the meta pages
	if err != nil {
		return nil, AsDamage(err)
	}
	err = CheckBolt(db)
	if err == nil && options.ReadOnly {
		return db, nil
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	return openBolt(path, options)
}

// CheckBolt verifies that bbolt can safely walk a file and add to it. No write may be under way.
func CheckBolt(db *bolt.DB) error {
	file, err := os.Open(db.Path())
	if err != nil {
		return AsDamage(err)
	}
	defer func() { _ = file.Close() }() // only read
	info, err := file.Stat()
	if err != nil {
		return AsDamage(err)
	}
	return Guard(func() error {
		return db.View(func(tx *bolt.Tx) error {
			// The missing pages would lie past the end of the mapping, in other memory of this process. bbolt would
			// read that memory, and ReleasePages would erase it.
			if tx.Size() > info.Size() {
				return pack.Damaged("the file is cut short")
			}
			return checkPages(file, tx.Size(), uint64(tx.Cursor().Bucket().Root()), int64(tx.ID()%2))
		})
	})
}

func openBolt(path string, options bolt.Options) (db *bolt.DB, err error) {
	var file *os.File
	options.PageSize, options.Timeout, options.NoStatistics = PageSize, time.Second, true
	options.OpenFile = func(path string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(path, flag&^os.O_CREATE|syscall.O_NOFOLLOW, mode)
		return file, err
	}
	err = Guard(func() (err error) {
		db, err = bolt.Open(path, fileMode, &options)
		return err
	})
	if err == nil {
		return db, nil
	}
	if file != nil { // a panic leaves it open, mapped and locked
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}
	var pathError *fs.PathError
	var errno syscall.Errno
	if errors.Is(err, pack.ErrDamaged) || errors.As(err, &pathError) || errors.As(err, &errno) {
		return nil, err
	}
	return nil, pack.Damaged(err.Error())
}

// Guard runs code that reads a bbolt file, which panics or faults on damaged pages.
func Guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = pack.Damaged(fmt.Sprint("a page cannot be read: ", cause))
		}
	}()
	return read()
}

// ReleasePages gives back the mapped pages that tx has touched, which count as resident memory.
func ReleasePages(tx *bolt.Tx) {
	// Only advice: if it fails, the pages go when the file is closed.
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
}
