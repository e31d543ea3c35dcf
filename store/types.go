package store

import (
	"edgelog/compact"
	"edgelog/internal/storage"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/subscription"
	"edgelog/internal/vfs"
	"edgelog/store/record"
)

const (
	// DefaultStream takes the records that name no stream.
	DefaultStream = record.DefaultStream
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
	// ErrUnreadable ends a named subscription whose next records cannot be read for now. Subscribe again later.
	ErrUnreadable = subscription.ErrUnreadable
)

// For writing.
type (
	// AppendOptions say how to read records, and where to put them.
	AppendOptions = ingest.AppendOptions
	// An AppendResult says what became of the lines.
	AppendResult = ingest.AppendResult
	// A Batch is stored whole or not at all, together with its positions.
	Batch = ingest.Batch
	// A Receipt is for records that queries show, but that may not be on flash until its Sync.
	Receipt = ingest.Receipt
	// A Position says how far a source has been read.
	Position = batch.Position
	// An Expected is a record that Append would store.
	Expected = ingest.Expected
)

// For reading.
type (
	// A Query picks records and says how to return them.
	Query = scan.Query
	// A Result says what a query left out.
	Result = scan.Result
	// A Gap is something that an answer lacks.
	Gap = scan.Gap
	// A Record is one stored log record.
	Record = record.Record
	// A Device sums up one device's records.
	Device = reader.Device
	// A Subscription says which records to follow, and from where.
	Subscription = subscription.Options
	// A Delivery is one step of a subscription. It is valid until the next.
	Delivery = subscription.Delivery
	// A Bookmark says how far a subscription has come. Keep one by its String.
	Bookmark = subscription.Bookmark
)

// For upkeep.
type (
	// FlushOptions override the store's options for one flush.
	FlushOptions = compact.FlushOptions
	// A FlushResult counts what has left the gateway.
	FlushResult = compact.FlushResult
	// A CompactResult counts the local segments before and after.
	CompactResult = compact.CompactResult
	// A Removal sums up records that were deleted.
	Removal = manifest.Removal
	// Traffic is one month's use of one cold tier.
	Traffic = manifest.Traffic
)

// ParseBookmark is the inverse of Bookmark.String.
func ParseBookmark(text string) (*Bookmark, error) { return subscription.ParseBookmark(text) }

// Unsubscribe returns the position that, once written in a Batch, makes the store forget a named subscription.
func Unsubscribe(name string) Position { return subscription.End(name) }

// CheckStreamName says why a name cannot be a stream's.
func CheckStreamName(name string) error { return rules.CheckStreamName(name) }
