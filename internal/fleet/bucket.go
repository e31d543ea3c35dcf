package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/vfs"
)

const (
	// A listing is cached for listingReuse times as long as it took to make. One that was quick is not cached at all.
	listingReuse    = 10
	maxListingReuse = time.Minute
	maxListings     = 16 // at once
	// A tier that did not turn out to be the hub's bucket is tried again after this long.
	tierRetry = time.Minute
)

// recent remembers slow look-ups for a while. The zero value is ready, and it is safe for concurrent use.
type recent[V any] struct {
	mutex  sync.Mutex
	values map[string]*V
}

func (r *recent[V]) get(key string, lookUp func() (V, error)) (V, error) {
	r.mutex.Lock()
	known := r.values[key]
	r.mutex.Unlock()
	if known != nil {
		return *known, nil
	}
	start := time.Now()
	value, err := lookUp()
	if err == nil {
		r.put(key, &value, min(listingReuse*time.Since(start), maxListingReuse))
	}
	return value, err
}

func (r *recent[V]) put(key string, value *V, life time.Duration) {
	const leastLife = 100 * time.Millisecond
	if life < leastLife {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.values == nil {
		r.values = map[string]*V{}
	}
	r.values[key] = value
	time.AfterFunc(life, func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.values[key] == value {
			delete(r.values, key)
		}
	})
}

func (r *recent[V]) clear() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	clear(r.values)
}

// bucketFile, in the hub's data folder, has the URL of the folder tier that it last used.
const bucketFile = "hub-bucket"

// prepareBucket lets a hub start before any gateway has uploaded to a folder. As for a gateway, only a folder that
// it has never used may be empty. If this fails, the listing says why.
func (f *Fleet) prepareBucket(ctx context.Context, bucket string) {
	if !strings.HasPrefix(bucket, "file:") {
		return
	}
	f.preparing.Lock()
	defer f.preparing.Unlock()
	path := f.folder.Path(bucketFile)
	if used, _ := os.ReadFile(path); string(used) != bucket && f.tiers.MakeFolderTier(ctx, bucket) == nil {
		_ = vfs.FS{}.WriteFile(path, []byte(bucket))
	}
}

// withinWait limits a listing to the scope's wait, but to no less than DefaultWait. Outside a scope there is no limit.
func withinWait(ctx context.Context) (context.Context, context.CancelFunc) {
	s := scopeOf(ctx)
	if s == nil {
		return context.WithCancel(ctx)
	}
	wait := max(s.wait, DefaultWait)
	return context.WithTimeoutCause(ctx, wait, fmt.Errorf("it took more than %v", wait))
}

// Uploads lists a gateway's objects in the bucket. The caller must not change the result.
func (f *Fleet) Uploads(ctx context.Context, gateway string) ([]reader.Listed, error) {
	bucket := f.gateways.Bucket()
	if bucket == "" {
		return nil, nil
	}
	ctx, cancel := withinWait(ctx)
	defer cancel()
	if f.listers.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer f.listers.Release(1)
	return f.listings.get(bucket+" "+gateway, func() ([]reader.Listed, error) {
		f.prepareBucket(ctx, bucket)
		objects, err := f.tiers.ListGateways(ctx, bucket, gateway)
		objects = slices.DeleteFunc(objects, func(o reader.Listed) bool { return o.Gateway != gateway })
		var streams []string
		for i := range objects {
			objects[i].Origin = originOf(gateway, 0)
			if i == 0 || objects[i].Stream != objects[i-1].Stream {
				streams = append(streams, objects[i].Stream)
			}
		}
		f.noteStreams(gateway, streams)
		return objects, err
	})
}

// A tierBook remembers which URLs of each gateway's tiers lead to the hub's bucket, since a site may reach the same
// bucket by another address. The zero value is ready, and it is safe for concurrent use.
type tierBook struct {
	mutex   sync.Mutex
	entries map[string]*tierEntry // by gateway
}

type tierEntry struct {
	bucket   string
	isBucket map[string]bool
	tried    time.Time
}

// known says, for each URL that has been tried, whether it leads to the hub's bucket. It gives nil if the hub has no bucket.
func (b *tierBook) known(gateway, bucket string) map[string]bool {
	if bucket == "" {
		return nil
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	tiers := map[string]bool{bucket: true}
	if e := b.entries[gateway]; e != nil && e.bucket == bucket {
		if time.Since(e.tried) > tierRetry {
			maps.DeleteFunc(e.isBucket, func(_ string, is bool) bool { return !is })
		}
		maps.Copy(tiers, e.isBucket)
	}
	return tiers
}

func (b *tierBook) note(gateway, bucket, tier string, isBucket bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.entries == nil {
		b.entries = map[string]*tierEntry{}
	}
	e := b.entries[gateway]
	if e == nil || e.bucket != bucket || len(e.isBucket) > maxReplyTiers {
		e = &tierEntry{bucket: bucket, isBucket: map[string]bool{}}
		b.entries[gateway] = e
	}
	e.isBucket[tier], e.tried = isBucket, time.Now()
}

// tryTiers finds out which of a gateway's tiers are the hub's bucket, by looking there for a sample object of each.
// Names of objects are unique, so finding the sample is proof.
// The hub never goes to a URL that a gateway gives.
func (f *Fleet) tryTiers(ctx context.Context, gateway, bucket string, samples []manifest.Object) {
	for _, sample := range samples {
		if len(sample.Tier) > maxNameBytes {
			continue
		}
		listed, isThere := cold.ReadName(manifest.Object{Tier: bucket, Name: sample.Name, Size: sample.Size})
		if isThere = isThere && listed.Gateway == gateway; isThere {
			_, err := f.reader.Describe(ctx, listed.Object)
			isThere = err == nil || errors.Is(err, fault.ErrNoKey) // it is there even if the hub cannot decrypt it; otherwise the gateway would download it for the hub
		}
		f.tierBook.note(gateway, bucket, sample.Tier, isThere)
	}
}
