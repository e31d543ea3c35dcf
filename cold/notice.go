package cold

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"io/fs"
	"time"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
)

// PutNotice stores a notice, in place of any of its name.
func (t *Tiers) PutNotice(ctx context.Context, notice manifest.Notice) error {
	tier, err := t.tier(notice.Tier)
	if err != nil {
		return err
	}
	sum := md5.Sum(notice.Content)
	return tier.bucket.Put(ctx, notice.Name, bytes.NewReader(notice.Content), int64(len(notice.Content)), sum[:])
}

// Notices reads those of a home. One too long to be a notice gets no content, and one that is refused, as when
// it is archived, gets an Err.
func (t *Tiers) Notices(ctx context.Context, home manifest.Home) (notices []manifest.Notice, err error) {
	tier, err := t.tier(home.Tier)
	if err != nil {
		return nil, err
	}
	var objects []manifest.Object
	err = tier.bucket.List(ctx, home.Prefix+manifest.NoticeFolder, func(name string, size int64, _ time.Time) {
		objects = append(objects, manifest.Object{Tier: home.Tier, Name: name, Size: size})
	})
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		notice := manifest.Notice{Object: object}
		if notice.Size > 0 && notice.Size <= maxObjectBytes {
			notice.Content = make([]byte, notice.Size)
			_, notice.Err = tier.bucket.Read(patiently(ctx), notice.Name, notice.Size, notice.Content, 0)
		}
		switch {
		case errors.Is(notice.Err, fs.ErrNotExist): // its erasure has just ended
		case errors.Is(notice.Err, fault.ErrUnreachable):
			return nil, notice.Err
		default:
			notices = append(notices, notice)
		}
	}
	return notices, context.Cause(ctx)
}
