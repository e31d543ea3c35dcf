package vfs

import (
	"os"
	"sync/atomic"
)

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

// A Step is one thing done to a file. All that durability rests on is done in steps.
type Step struct {
	Op       Op
	Path     string
	From, To int64 // the offsets of a write
}

// An Interceptor stands in for each Step, and calls do to let it happen.
type Interceptor func(step Step, do func() error) error

var interceptor atomic.Pointer[Interceptor]

// Intercept lets a test watch or fail every Step of the process.
func Intercept(i Interceptor) { interceptor.Store(&i) }

// Do takes a step.
func Do(op Op, path string, do func() error) error { return Step{Op: op, Path: path}.take(do) }

func (s Step) take(do func() error) error {
	if i := interceptor.Load(); i != nil {
		return (*i)(s, do)
	}
	return do()
}

// A File is an open file whose changes are steps.
type File struct{ *os.File }

// WriteAt is that of os.File.
func (f File) WriteAt(data []byte, offset int64) (n int, err error) {
	err = Step{OpWrite, f.Name(), offset, offset + int64(len(data))}.take(func() (err error) {
		n, err = f.File.WriteAt(data, offset)
		return err
	})
	return n, err
}

// Sync is that of os.File.
func (f File) Sync() error { return Do(OpSync, f.Name(), f.File.Sync) }

// Truncate is that of os.File.
func (f File) Truncate(size int64) error {
	return Do(OpTruncate, f.Name(), func() error { return f.File.Truncate(size) })
}

// Link is os.Link as a step.
func Link(from, to string) error {
	return Do(OpLink, from, func() error { return os.Link(from, to) })
}

// Rename is os.Rename as a step.
func Rename(from, to string) error {
	return Do(OpRename, from, func() error { return os.Rename(from, to) })
}
