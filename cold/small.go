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

// Beside its objects, a home has small files that are written and read whole: notices, and backups of keys.

func (t *tier) putSmall(ctx context.Context, name string, content []byte) error {
	sum := md5.Sum(content)
	return t.bucket.Put(ctx, name, bytes.NewReader(content), int64(len(content)), sum[:])
}

// readSmall visits the files in one folder of a home. One that is too long gets no content, and one that is
// refused, as when it is archived, gets an error.
func (t *Tiers) readSmall(ctx context.Context, home manifest.Home, folder string, maxBytes int64, visit func(manifest.Object, []byte, error)) error {
	tier, err := t.tier(home.Tier)
	if err != nil {
		return err
	}
	var files []manifest.Object
	err = tier.bucket.List(ctx, home.Prefix+folder, func(name string, size int64, _ time.Time) {
		files = append(files, manifest.Object{Tier: home.Tier, Name: name, Size: size})
	})
	if err != nil {
		return err
	}
	for _, file := range files {
		var content []byte
		var err error
		if file.Size > 0 && file.Size <= maxBytes {
			content = make([]byte, file.Size)
			_, err = tier.bucket.Read(patiently(ctx), file.Name, file.Size, content, 0)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // it has just been deleted
		case errors.Is(err, fault.ErrUnreachable):
			return err
		default:
			visit(file, content, err)
		}
	}
	return context.Cause(ctx)
}
