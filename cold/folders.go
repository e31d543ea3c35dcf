package cold

import (
	"context"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"

	"edgelog/internal/storage/manifest"
)

// GatewayNames lists the gateways that have a folder in a tier. Its cost does not grow with their objects.
func (t *Tiers) GatewayNames(ctx context.Context, tierURL string) (names []string, err error) {
	tier, err := t.tier(tierURL)
	if err != nil {
		return nil, err
	}
	if err := tier.bucket.Probe(ctx, ""); err != nil { // it gives up sooner than a listing
		return nil, err
	}
	folders, err := tier.bucket.Folders(ctx)
	for _, folder := range folders {
		if name, err := url.PathUnescape(folder); err == nil && EscapeName(name) == folder {
			names = append(names, name)
		}
	}
	return names, err
}

func (b *s3Bucket) Folders(ctx context.Context) (folders []string, err error) {
	for object := range b.client.ListObjectsIter(patiently(ctx), b.bucket, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return nil, b.explain(ctx, listAction, "", object.Err)
		}
		if folder, ok := strings.CutSuffix(strings.TrimPrefix(object.Key, b.prefix), "/"); ok {
			folders = append(folders, folder)
		}
	}
	return folders, ctx.Err() // a cancelled listing just ends
}

func (b *folderBucket) Folders(context.Context) (folders []string, err error) {
	entries, err := os.ReadDir(b.root)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, entry.Name())
		}
	}
	return folders, b.ifStillMounted(err)
}

func (w *watchedFolder) Folders(ctx context.Context) ([]string, error) {
	return watched(ctx, w, w.timeouts.patient, func(ctx context.Context, _ func()) ([]string, error) { return w.folder.Folders(ctx) })
}

func (f countedFolder) Folders(ctx context.Context) ([]string, error) {
	f.count(manifest.Traffic{Lists: 1})
	return f.folder.Folders(ctx)
}

// MakeFolderTier makes a tier of a folder that is new. Call it only for a URL that was never used: later, a folder
// with no marker is a missing disk. It does nothing for a bucket.
func (t *Tiers) MakeFolderTier(ctx context.Context, tierURL string) error {
	tier, err := t.tier(tierURL)
	if err != nil || tier.folder == nil {
		return err
	}
	return tier.folder.create(ctx)
}
