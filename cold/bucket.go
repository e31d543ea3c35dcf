package cold

import (
	"context"
	"fmt"
	"io"
	"time"

	"edgelog/internal/storage/fault"
)

// A backend is a bucket or a folder. It holds objects under names with slashes. An error wraps fault.ErrUnreachable when no
// object can be reached, and fs.ErrNotExist when just the one named is missing. Missing, stored and deleted
// are said only when the tier itself has said so: a reply that could be a proxy's, or a bare mount point, is unreachable.
type backend interface {
	// Probe reports quickly whether the bucket can be used below a prefix, which may be all that the keys allow.
	Probe(ctx context.Context, prefix string) error
	// Put stores body durably and whole, if it has that size and MD5 sum, or else not at all.
	Put(ctx context.Context, name string, body io.Reader, size int64, sum []byte) error
	// Size gives an object's length.
	Size(ctx context.Context, name string) (int64, error)
	// Read fills p from an offset in an object of that size, or fails. It counts the bytes that crossed the network.
	Read(ctx context.Context, name string, size int64, p []byte, offset int64) (downloaded int64, err error)
	// List visits the objects below a prefix that ends in a slash.
	List(ctx context.Context, prefix string, visit func(name string, size int64, modified time.Time)) error
	// Folders names the folders at the top.
	Folders(ctx context.Context) ([]string, error)
	// Delete removes an object durably. One that is missing is no error.
	Delete(ctx context.Context, name string) error
}

func unreachable(tier string, cause error) error {
	return fmt.Errorf("%w: %s: %w", fault.ErrUnreachable, tier, cause)
}
