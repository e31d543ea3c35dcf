package store

import (
	"context"
	"io"

	"edgelog/internal/storage/segment"
)

// An Object is a segment's copy in a cold tier.
type Object struct {
	Tier  string `json:"tier"`  // the tier's URL, which holds no keys
	Name  string `json:"name"`  // within the tier
	Size  int64  `json:"size"`  // 0 until the upload is verified
	Index int64  `json:"index"` // bytes at its end that hold the index, so one request reads it

	// Disk is the id of the disk that took the object, in a folder tier whose marker has one.
	Disk string `json:"disk,omitempty"`

	// Borrowed marks an object that another gateway may still count on, as after a restore that has
	// not taken over. It does not expire, and is never deleted from its tier.
	Borrowed bool `json:"borrowed,omitempty"`
}

// An address is what tells objects apart.
type address struct{ tier, name string }

func (o *Object) address() address { return address{o.Tier, o.Name} }

// Cold is how the store reads objects.
type Cold interface {
	// Open starts one query's use of an object. The context governs all reads of the result.
	// An error wraps ErrUnreachable if the whole tier is out of reach. A query goes on to other
	// objects, so a tier that is down should keep it waiting only once.
	Open(ctx context.Context, object Object) (Remote, error)
}

// A Remote is an open object. Its methods are safe for concurrent use.
type Remote interface {
	// ReadAt reads from the cache, and downloads exactly the range if it is not there.
	io.ReaderAt
	io.Closer
	// Index returns the bytes that Store.Export returned.
	Index() ([]byte, error)
	// Fetch brings ascending extents into the cache in few requests. Those it has cost nothing.
	Fetch(extents []segment.Extent) error
	// Missing counts the bytes that Fetch would download.
	Missing(extents []segment.Extent) int64
	// Downloaded counts the bytes that this Remote took from the tier.
	Downloaded() int64
	// Forget drops what is cached of the object, after a checksum failed.
	Forget()
}

type downloadKey struct{}

// BeforeDownload gives a context whose queries call approach whenever they are about to wait for the
// cold tier, at which they hold nothing that other queries need. If it fails, the answer is incomplete.
func BeforeDownload(ctx context.Context, approach func() error) context.Context {
	return context.WithValue(ctx, downloadKey{}, approach)
}

// Describe reads an object's index.
func (s *Store) Describe(ctx context.Context, object Object) (segment.Info, error) {
	reader, err := s.openObject(ctx, object)
	if err != nil {
		return segment.Info{}, err
	}
	defer reader.Close()
	return reader.Info, nil
}
