package vfs

import "os"

// An Op is a kind of Step.
type Op string

// The kinds of Step.
const (
	OpCreate     Op = "create" // or open for writing
	OpMakeFolder Op = "mkdir"
	OpWrite      Op = "write"
	OpTruncate   Op = "truncate"
	OpSync       Op = "sync"
	OpSyncFolder Op = "sync folder"
	OpRename     Op = "rename"
	OpLink       Op = "link"
	OpRemove     Op = "remove"
	OpCommit     Op = "commit" // a bbolt transaction, which writes and syncs by itself
	OpRead       Op = "read"   // of a log
	OpMap        Op = "map"    // into memory, to see whether the file system can
)

// A Step is one operation on a file. Every operation that durability depends on is a Step, so that
// tests can fail it or cut the power before it.
type Step struct {
	Op       Op
	Path     string
	From, To int64 // the offsets of a write
}

// An Interceptor stands in for each Step, and calls do to let it happen.
type Interceptor func(step Step, do func() error) error

// An FS is a file system. The zero value is the real one.
type FS struct {
	// Intercept, if set, lets a test watch or fail every Step.
	Intercept Interceptor
}

// Do runs an operation as a Step.
func (fsys FS) Do(op Op, path string, do func() error) error {
	return fsys.take(Step{Op: op, Path: path}, do)
}

func (fsys FS) take(step Step, do func() error) error {
	if fsys.Intercept != nil {
		return fsys.Intercept(step, do)
	}
	return do()
}

// A File is an open file whose changes are steps.
type File struct {
	*os.File
	fs FS
}

// File makes the changes to an open file steps of this file system.
func (fsys FS) File(file *os.File) File { return File{file, fsys} }

// WriteAt wraps the method of os.File.
func (f File) WriteAt(data []byte, offset int64) (n int, err error) {
	err = f.fs.take(Step{OpWrite, f.Name(), offset, offset + int64(len(data))}, func() (err error) {
		n, err = f.File.WriteAt(data, offset)
		return err
	})
	return n, err
}

// Sync wraps the method of os.File.
func (f File) Sync() error { return f.fs.Do(OpSync, f.Name(), f.File.Sync) }

// SyncData is Sync for the file's bytes and length. It leaves out its times, which may take a write to the journal.
func (f File) SyncData() error {
	return f.fs.Do(OpSync, f.Name(), func() error { return syncData(f.File) })
}

// Truncate wraps the method of os.File.
func (f File) Truncate(size int64) error {
	return f.fs.Do(OpTruncate, f.Name(), func() error { return f.File.Truncate(size) })
}

// Link is os.Link as a step.
func (fsys FS) Link(from, to string) error {
	return fsys.Do(OpLink, from, func() error { return os.Link(from, to) })
}

// Rename is os.Rename as a step.
func (fsys FS) Rename(from, to string) error {
	return fsys.Do(OpRename, from, func() error { return os.Rename(from, to) })
}
