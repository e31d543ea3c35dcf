package reader

import (
	"context"
	"io"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// Cold is how the reader gets at objects.
type Cold interface {
	// Open starts one query's use of an object. The context governs all reads of the result.
	// An error wraps ErrUnreachable if the whole tier is out of reach. A query goes on to other
	// objects, so a tier that is down should keep it waiting only once.
	Open(ctx context.Context, object manifest.Object) (Remote, error)
}

// A Remote is an open object. Its methods are safe for concurrent use.
type Remote interface {
	// ReadAt reads from the cache, and downloads exactly the range if it is not there.
	io.ReaderAt
	io.Closer
	// Index returns the index at the end of the object.
	Index() ([]byte, error)
	// IsEncrypted reports whether the object is, once Index has been read.
	IsEncrypted() bool
	// Fetch brings ascending extents into the cache in few requests. Those it has cost nothing.
	Fetch(extents []segment.Extent) error
	// Missing counts the bytes that Fetch would download.
	Missing(extents []segment.Extent) int64
	// IsCaching reports whether all that was fetched is in the local cache.
	IsCaching() bool
	// Downloaded counts the bytes that this Remote took from the tier.
	Downloaded() int64
	// Forget drops what is cached of the object, after a checksum failed.
	Forget()
}

type downloadKey struct{}

// BeforeDownload gives a context whose queries call before whenever they are about to wait for the
// cold tier, at which they hold nothing that other queries need. If it fails, the answer is incomplete.
func BeforeDownload(ctx context.Context, before func() error) context.Context {
	return context.WithValue(ctx, downloadKey{}, before)
}
