package fleet

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/vfs"
)

const (
	// A listing is used again for this many times as long as it took, so a small bucket is always listed afresh.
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

// Uploads lists a gateway's objects in the bucket. The caller must not change the result.
func (f *Fleet) Uploads(ctx context.Context, gateway string) ([]reader.Listed, error) {
	bucket := f.gateways.Bucket()
	if bucket == "" {
		return nil, nil
	}
	if err := f.listers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.listers.Release(1)
	return f.listings.get(bucket+" "+gateway, func() ([]reader.Listed, error) {
		f.prepareBucket(ctx, bucket)
		objects, err := f.tiers.ListGateways(ctx, bucket, gateway)
		objects = slices.DeleteFunc(objects, func(o reader.Listed) bool { return o.Gateway != gateway })
		setOrigins(objects)
		var streams []string
		for i := range objects {
			if i == 0 || objects[i].Stream != objects[i-1].Stream {
				streams = append(streams, objects[i].Stream)
			}
		}
		f.noteStreams(gateway, streams)
		return objects, err
	})
}

// setOrigins keeps apart the places of records from different data folders that uploaded under one name. The folder
// that uploaded last is taken for the gateway's present one, whose records so have the places that it would give them.
func setOrigins(objects []reader.Listed) {
	if len(objects) == 0 {
		return
	}
	present := markOf(slices.MaxFunc(objects, func(a, b reader.Listed) int { return a.Uploaded.Compare(b.Uploaded) }))
	for i, o := range objects {
		objects[i].Origin = originOf(o.Gateway, (markOf(o)^present)<<32)
	}
}

// markOf gives the first half of the id that ends an object's name.
func markOf(o reader.Listed) uint64 {
	mark, _ := strconv.ParseUint(o.Name[len(o.Name)-16:][:8], 16, 32) // a listing has checked the name
	return mark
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

// known gives nil if the hub has no bucket.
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

// tryTiers looks in the hub's bucket for an object of each of a gateway's tiers. No two objects anywhere have one name.
// The hub never goes to a URL that a gateway gives.
func (f *Fleet) tryTiers(ctx context.Context, gateway, bucket string, samples []manifest.Object) {
	for _, sample := range samples {
		if len(sample.Tier) > maxNameBytes {
			continue
		}
		listed, isThere := cold.ReadName(manifest.Object{Tier: bucket, Name: sample.Name, Size: sample.Size})
		if isThere = isThere && listed.Gateway == gateway; isThere {
			_, err := f.reader.Describe(ctx, listed.Object)
			isThere = err == nil
		}
		f.tierBook.note(gateway, bucket, sample.Tier, isThere)
	}
}
