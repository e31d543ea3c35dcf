package cold

import (
	"context"
	"os"

	"edgelog/store"
	"edgelog/store/segment"
)

// A file is an open object of a folder tier. It is read in place: no cache, and no download.
type file struct {
	*os.File
	object store.Object
}

func (t *Tiers) openFile(ctx context.Context, object store.Object) (store.Remote, error) {
	tier, err := t.tier(object.Tier)
	if err != nil {
		return nil, err
	}
	opened, err := tier.bucket.(*folderBucket).open(ctx, object.Name)
	if err != nil {
		return nil, err
	}
	return file{opened, object}, nil
}

func (f file) Index() ([]byte, error)       { return readIndex(f, f.object) }
func (file) Fetch([]segment.Extent) error   { return nil }
func (file) Missing([]segment.Extent) int64 { return 0 }
func (file) Downloaded() int64              { return 0 }
func (file) Forget()                        {}
