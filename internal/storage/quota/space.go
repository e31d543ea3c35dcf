package quota

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"edgelog/internal/text/remedy"
)

const (
	// MinBudget is the smallest in which the largest record can be logged and sealed.
	MinBudget = 8 << 20
	// SegmentOverhead bounds what a segment file's own pages take.
	SegmentOverhead = 64 << 10
	// sealedRowBytes is for filters, the directory, and times that are no longer in order.
	sealedRowBytes = 16
)

// Space is a folder's use of its budget, in bytes.
type Space struct {
	Used   int64 `json:"disk_bytes"`        // by every file in the folder
	Budget int64 `json:"disk_budget_bytes"` // less than was set, if the file system has less to give
	Free   int64 `json:"disk_free_bytes"`   // for records; negative when they have eaten into what is kept for other work

	MergeInputs int64 `json:"-"` // the most that a merge's files may add up to
	Obsolete    int64 `json:"-"` // replaced files that go when the queries that read them end
	Squeezed    bool  `json:"-"` // the file system sets the budget
}

// Problem is nil while there is room for records.
func (s Space) Problem() error {
	if s.Free > 0 {
		return nil
	}
	return s.Full("the folder's files take " + humanize.IBytes(uint64(s.Used)))
}

// Full says that there is no room, why none can be made, and what the user can do.
func (s Space) Full(cause string) error {
	if s.Squeezed {
		return fmt.Errorf("the disk is full but for the system's reserve, and %s; free some space", cause)
	}
	return fmt.Errorf("the disk budget of %s is used up, and %s; %s", humanize.IBytes(uint64(s.Budget)), cause, remedy.RaiseDisk)
}

// SealCost bounds what sealing some blocks writes, in segments of that many streams.
func SealCost(blockBytes int64, rows, streams int) int64 {
	return blockBytes/4*5 + int64(sealedRowBytes*rows+SegmentOverhead*streams)
}

// mergeCost bounds what rewriting files of that size writes.
func mergeCost(fileBytes int64) int64 { return SealCost(fileBytes, 0, 2) }

// Reserve takes room for something else that is kept in the folder, such as a cache.
// If there is room, write, then call done.
func (d *Disk) Reserve(bytes int64) (done func(), ok bool) {
	if !d.Hold(bytes, Ordinary) {
		return nil, false
	}
	return func() { d.Spend(bytes) }, true
}

// ReserveForMerge is Reserve for rewriting segments of that size, which may use the room that is kept from writers.
func (d *Disk) ReserveForMerge(fileBytes int64) (done func(), err error) {
	cost := mergeCost(fileBytes)
	if !d.Hold(cost, Merging) {
		return nil, d.Measure().Full("there is no room to rewrite segments")
	}
	return func() { d.Spend(cost) }, nil
}
