package memory

// A Class is a kind of use of memory.
//
// Work that holds memory of one class may wait only for a class that is further down this list.
// That order, and the rules of Claim.Grow within a class, rule out a deadlock.
type Class uint8

const (
	// Receive is the start of a request's body, while the rest is on its way. Nobody waits for it.
	Receive Class = iota
	// Unpack is the decompressors of requests, and the decoders of shippers' formats.
	Unpack
	// LargeBody is a body of megabytes that must be held whole, or a zstd window.
	LargeBody
	// Broker is the batches that were fetched from a message broker and are not stored yet.
	Broker
	// Piece is the part of a body that has been read and not yet parsed.
	Piece
	// Batch is parsed records that wait for their commit.
	Batch
	// Alerts is what the alert rules remember of each device. Nobody waits for it.
	Alerts
	// Export is the rows that an export has yet to write.
	Export
	// Forward is the records that are on their way to another system. Nobody waits for it, so a dead receiver delays no other.
	Forward
	// Table is the groups and sorted rows of SQL. A statement that needs more than the limit fails.
	Table
	// Answer is what a running query keeps between blocks: its page of records, or its visitors' copies.
	Answer
	// Download is the decoding of a block whose bytes may still have to come from the cold tier.
	Download
	// Snapshot is the heads that are sealed, but that running queries still read.
	Snapshot
	// Head is the records that are not sealed yet. A head is sealed early when memory is short.
	Head
	// Seal is the rows that a seal or a merge gathers at a time.
	Seal
	// Work is the parsing of one batch or the decoding of one block. Its holders wait only for a core.
	Work

	classCount
)

// MinBudget is the smallest budget, in bytes. The program itself takes about half of it.
const MinBudget = 32 << 20

// Shares are given in KiB of a budget of 64 MiB, and scale with the budget.
const (
	wholeShare = 64 << 10

	// programShare is for the program's code, the Go runtime and the garbage between collections.
	// It is more than package resident keeps from the runtime, or the collector would have no room under full load.
	programShare = 27 << 10
	// cacheShare is for the indexes and block headers of open segments, which evict by themselves.
	cacheShare = 6 << 10
	// commonShare is lent to whichever classes need more than their reserves.
	commonShare = 12 << 10
)

// shares has, for each class, the reserve that no other can take, and the limit up to which it may borrow.
// A class whose limit is 0 has one holder at a time.
var shares = [classCount]struct{ reserve, limit int64 }{
	Receive:  {reserve: 512, limit: 3 << 10},
	Unpack:   {reserve: 2 << 10, limit: 6 << 10},
	Piece:    {reserve: 1536, limit: 4 << 10},
	Batch:    {reserve: 1 << 10, limit: 4 << 10},
	Alerts:   {limit: wholeShare / 3},
	Table:    {limit: wholeShare / 3},
	Answer:   {reserve: 3 << 10, limit: 16 << 10},
	Download: {limit: 8 << 10},
	Head:     {reserve: 3 << 10, limit: 16 << 10},
	Seal:     {reserve: 6 << 10, limit: 6 << 10},
	Work:     {reserve: 2 << 10, limit: 12 << 10},
}
