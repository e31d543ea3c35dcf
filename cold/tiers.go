// Package cold keeps segments as objects in S3, OSS or a folder, and reads them back in ranges.
package cold

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"edgelog/store"
)

// DefaultCacheBytes bounds the disk cache unless Options say otherwise.
const DefaultCacheBytes = 256 << 20

// Keys sign the requests to S3 and OSS. Only temporary keys have a Token.
type Keys struct{ ID, Secret, Token string }

// Options configure all tiers alike.
type Options struct {
	CacheDir   string // made when first needed; if empty, nothing is cached
	CacheBytes int64  // DefaultCacheBytes if 0
	Keys       Keys
}

// Tiers reaches any cold tier by its URL. It implements store.Cold and is safe for concurrent use.
type Tiers struct {
	keys      Keys
	transport *http.Transport
	timeouts  timeouts
	cache     *cache
	overflow  overflow

	mu    sync.Mutex
	byURL map[string]*tier
}

// New does no I/O.
func New(opts Options) *Tiers {
	return &Tiers{
		keys:      opts.Keys,
		transport: newTransport(),
		timeouts:  defaultTimeouts,
		cache:     newCache(opts.CacheDir, cmp.Or(opts.CacheBytes, DefaultCacheBytes)),
		byURL:     map[string]*tier{},
	}
}

// Open starts a query's use of an object. It makes no request, so what is cached can be read
// while the tier is down.
func (t *Tiers) Open(ctx context.Context, object store.Object) (store.Remote, error) {
	if strings.HasPrefix(object.Tier, "file:") {
		return t.openFile(ctx, object)
	}
	return &remote{ctx: ctx, tiers: t, object: object, cached: t.cache.acquire(object)}, nil
}

// List finds a home's objects, and passes over files that are not named like one.
func (t *Tiers) List(ctx context.Context, home store.Home) ([]store.Object, error) {
	tier, err := t.tier(home.Tier)
	if err != nil {
		return nil, err
	}
	if err := tier.bucket.Probe(ctx); err != nil { // it gives up sooner than a listing
		return nil, err
	}
	var objects []store.Object
	err = tier.bucket.List(ctx, home.Prefix, func(name string, size int64) {
		if namePattern.MatchString(name) {
			objects = append(objects, store.Object{Tier: home.Tier, Name: name, Size: size})
		}
	})
	return objects, err
}

func (t *Tiers) tier(url string) (*tier, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.byURL[url]; known != nil {
		return known, nil
	}
	place, err := parseLocation(url)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrInvalid, err)
	}
	bucket, err := t.newBucket(place)
	if err != nil {
		return nil, unreachable(place.String(), err)
	}
	t.byURL[url] = &tier{url: place.String(), bucket: bucket, slots: make(chan struct{}, maxDownloads)}
	return t.byURL[url], nil
}

func (t *Tiers) newBucket(place location) (Bucket, error) {
	if place.scheme == "file" {
		return &folderBucket{url: place.String(), root: place.path}, nil
	}
	return newS3Bucket(place, t.keys, &link{transport: t.transport, timeouts: t.timeouts})
}
