package store

import (
	"time"

	"edgelog/internal/restore"
	"edgelog/internal/storage"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/subscription"
	"edgelog/internal/vfs"
	"edgelog/store/record"
)

const (
	// DefaultStream takes the records that name no stream.
	DefaultStream = record.DefaultStream
	// OwnRetention is how long the streams _alerts and _audit are kept, unless Options say otherwise.
	OwnRetention = 400 * 24 * time.Hour
	// DefaultMemory bounds a process's resident memory unless Options say otherwise.
	DefaultMemory = storage.DefaultMemory
	// MinDisk is the smallest budget in which the largest record can be logged and sealed.
	MinDisk = quota.MinBudget
	// MaxBatchBytes is how much a Batch should hold, unless it is one record.
	MaxBatchBytes = ingest.MaxBatchBytes
)

// Test for these with errors.Is.
var (
	// ErrLocked is Open's answer while another process has the folder.
	ErrLocked = vfs.ErrLocked
	// ErrClosed ends the calls that are running when the store is closed, and those that follow.
	ErrClosed = fault.ErrClosed
	// ErrBusy means that nothing was stored, and that trying again soon should work.
	ErrBusy = fault.ErrBusy
	// ErrUnavailable means that the disk is full or failing. Writes resume by themselves once it is not.
	ErrUnavailable = fault.ErrUnavailable
	// ErrInvalid marks bad options.
	ErrInvalid = fault.ErrInvalid
	// ErrUnreachable means that a whole cold tier is out of reach.
	ErrUnreachable = fault.ErrUnreachable
	// ErrNoKey means that an object is encrypted, and that neither the folder nor Options.Identity has a key for it.
	ErrNoKey = fault.ErrNoKey
	// ErrUnreadable ends a named subscription whose next records cannot be read for now. Subscribe again later.
	ErrUnreadable = subscription.ErrUnreadable
	// ErrNoGateway is Restore's answer when the tier has no gateway of the name, or several and none was named.
	ErrNoGateway = restore.ErrNoGateway
	// ErrMayBeRunning is Restore's refusal to take over from a gateway that has uploaded lately.
	ErrMayBeRunning = restore.ErrMayBeRunning
)

// CheckStreamName says why a name cannot be a stream's.
func CheckStreamName(name string) error { return rules.CheckStreamName(name) }
