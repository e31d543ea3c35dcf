package cold

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"io/fs"
	"time"

	"edgelog/store"
)

// PutNotice stores a notice, in place of any of its name.
func (t *Tiers) PutNotice(ctx context.Context, notice store.Notice) error {
	tier, err := t.tier(notice.Tier)
	if err != nil {
		return err
	}
	sum := md5.Sum(notice.Content)
	return tier.bucket.Put(ctx, notice.Name, bytes.NewReader(notice.Content), int64(len(notice.Content)), sum[:])
}

// Notices reads those of a home. One too long to be a notice gets no content.
func (t *Tiers) Notices(ctx context.Context, home store.Home) (notices []store.Notice, err error) {
	tier, err := t.tier(home.Tier)
	if err != nil {
		return nil, err
	}
	var objects []store.Object
	err = tier.bucket.List(ctx, home.Prefix+store.NoticeFolder, func(name string, size int64, _ time.Time) {
		objects = append(objects, store.Object{Tier: home.Tier, Name: name, Size: size})
	})
	for i := 0; i < len(objects) && err == nil; i++ {
		notice := store.Notice{Object: objects[i]}
		if notice.Size > 0 && notice.Size <= maxObjectBytes {
			notice.Content = make([]byte, notice.Size)
			_, err = tier.bucket.Read(patiently(ctx), notice.Name, notice.Size, notice.Content, 0)
		}
		if errors.Is(err, fs.ErrNotExist) { // its erasure has just ended
			err = nil
		} else {
			notices = append(notices, notice)
		}
	}
	return notices, err
}
