package store

import (
	"context"

	"edgelog/store/segment"
)

type downloadKey struct{}

// BeforeDownload gives a context whose queries call approach whenever they are about to wait for the
// cold tier, at which they hold nothing that other queries need. If it fails, the answer is incomplete.
func BeforeDownload(ctx context.Context, approach func() error) context.Context {
	return context.WithValue(ctx, downloadKey{}, approach)
}

// approach precedes the reading of extents that the cache may lack.
func (r *coldReader) approach(extents ...segment.Extent) error {
	if r.beforeDownload == nil || r.remote.Missing(extents) == 0 {
		return nil
	}
	return r.beforeDownload()
}

// ReadAt approaches for the summary and the other parts, which follow the blocks. Those are prefetched.
func (r *coldReader) ReadAt(p []byte, offset int64) (int, error) {
	if last := len(r.Blocks) - 1; last >= 0 && offset >= r.Blocks[last].Offset+r.Blocks[last].Length {
		if err := r.approach(segment.Extent{Offset: offset, Length: int64(len(p))}); err != nil {
			return 0, err
		}
	}
	return r.remote.ReadAt(p, offset)
}
