// Package fault has the kinds of error that all parts of the database share, and the list of
// current problems that status reports.
package fault

import (
	"errors"
	"io"
	"io/fs"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/scan"
)

// Test for these with errors.Is.
var (
	// ErrClosed ends the calls that are running when the store is closed, and those that follow.
	ErrClosed = errors.New("the store is closed")
	// ErrBusy means that nothing was stored, and that trying again soon should work.
	ErrBusy = errors.New("the store is busy")
	// ErrUnavailable means that the disk is full or failing. Writes resume by themselves once it is not.
	ErrUnavailable = errors.New("the store cannot write")
	// ErrInvalid marks bad options.
	ErrInvalid = errors.New("invalid request")
	// ErrUnreachable means that a whole cold tier is out of reach.
	ErrUnreachable = scan.Errorf(scan.Unreachable, "the cold tier is unreachable")
	// ErrNoKey means that an object is encrypted for other keys. That is no loss: it may well be sound.
	ErrNoKey = scan.Errorf(scan.NoKey, "it is encrypted, and no key here opens it")
)

// IsLoss reports whether err says that bytes are wrong or gone, rather than out of reach for now.
func IsLoss(err error) bool {
	return !errors.Is(err, ErrUnreachable) && (errors.Is(err, pack.ErrDamaged) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF))
}
