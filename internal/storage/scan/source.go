package scan

import (
	"context"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/segment"
)

// A Source is a segment of any tier, or one stream's part of a head.
type Source struct {
	Stream         string
	Gateway        string // if it is one of several
	Records        int64  // 0 if unknown
	Oldest, Newest int64
	Devices        filter.Bloom // of DeviceKey; may be empty
	Hidden         []*Query     // the records that match any of these are deleted, and left out of every answer
	Opener

	// Members makes this a group of sources, with no Opener. It is called only once a query reaches the
	// group's times, so a query for the newest records costs the same however many years there are.
	Members func() []Source
}

// An Opener opens a Source, only when a query needs it, and perhaps more than once.
type Opener interface {
	Open(ctx context.Context) (Blocks, error)
}

// Blocks are an open Source. The methods are safe for concurrent use.
type Blocks interface {
	// Entries describes the blocks. Sorted means that they are in order of device.
	Entries() (entries []segment.Entry, sorted bool)
	// Summary gives nil if there is none.
	Summary() *segment.Summary
	// Prefetch downloads the blocks of the given ascending numbers, or just their meta family, so
	// that reading them does not wait on a network.
	Prefetch(numbers []int, metaOnly bool) error
	// MayDownload reports whether reading a block that was prefetched may wait on a network all the same.
	MayDownload(number int) bool
	Block(number int) (*block.Block, error)
	// Failed is told of a block that could not be read, and reports whether a second try may succeed.
	Failed(number int, err error) (retry bool)
	Close()
}
