// Package cold keeps segments as objects in S3, OSS or a folder, and reads them back in ranges.
//
// [Tiers] reaches any tier by its URL, and is how queries read objects. An [Uploader] copies segments to a tier,
// and a [Destination] takes exported files, which are for other programs.
//
// A URL (url.go) picks one of two backends:
//
//   - A bucket (s3.go). Its requests have time-outs (link.go), and replies that cannot be the bucket's are refused
//     (screen.go). Queries read it through a cache on disk (remote.go, cache.go).
//   - A folder (folder.go). Its calls have time-outs too (watchdog.go), and it knows which disk took each object
//     (disk.go). Queries read its files in place (file.go).
//
// A tier may be encrypted (encryption.go). Each object then has a key of its own (cipher.go), in an envelope that the
// gateway and its recovery keys can open (envelope.go, unlock.go). Queries decrypt what they read (decrypt.go).
// The gateway's own keys are in its folder (keyring.go), with a backup in the tier (keybackup.go).
package cold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/vfs"
)

// DefaultCacheBytes bounds the disk cache unless Options say otherwise.
const DefaultCacheBytes = 256 << 20

// Keys sign the requests to S3 and OSS. Only temporary keys have a Token.
type Keys struct{ ID, Secret, Token string }

// Access is how one tier is used.
type Access struct {
	Keys         Keys
	StorageClass string // of new objects; the bucket's own if empty

	// EncryptTo are the age recipients of the recovery keys. If empty, those of the options count.
	EncryptTo []string
	// AllowPlain leaves new objects plain if EncryptTo is empty, also in a tier that was encrypted before.
	AllowPlain bool
}

// Options configure the tiers.
type Options struct {
	FS         vfs.FS            // of the cache and of folder tiers; the real one unless a test replaces it
	CacheDir   string            // made when first needed; if empty, nothing is cached
	CacheBytes int64             // DefaultCacheBytes if 0
	Keys       Keys              // for the tiers that Access does not name
	Access     map[string]Access // by canonical URL
	BeforeTLS  func()            // if set, called before a tier that speaks TLS is first used

	KeysDir   string   // for the gateway's own encryption keys; made when first needed
	EncryptTo []string // for the tiers whose Access has none
	Identity  string   // recovery keys to read with, as in an age identity file

	Reserve      func(bytes int64) (done func(), ok bool) // if set, the cache asks it for room on the disk
	CountTraffic func(manifest.Traffic)                   // if set, is told of each request
}

// Tiers reaches any cold tier by its URL. It implements reader.Cold and is safe for concurrent use.
type Tiers struct {
	fs        vfs.FS
	transport *http.Transport // each bucket gets a copy
	timeouts  timeouts
	mountInfo string // the path of the kernel's list of mounts
	beforeTLS func()
	cache     *cache
	overflow  overflow
	flights   flights
	meter     meter
	keyring   keyring
	makingKey *semaphore.Weighted // so that two uploads do not each make one
	unlocker  atomic.Pointer[unlocker]

	mu        sync.Mutex
	encryptTo []string
	keys      Keys
	access    map[string]Access
	byURL     map[string]*tier
}

// New does no I/O.
func New(opts Options) *Tiers {
	t := &Tiers{fs: opts.FS, transport: newTransport(), timeouts: defaultTimeouts, mountInfo: "/proc/self/mountinfo", beforeTLS: opts.BeforeTLS}
	t.meter.reserveDisk, t.meter.countTraffic = opts.Reserve, opts.CountTraffic
	t.cache = newCache(opts.FS, opts.CacheDir, cmp.Or(opts.CacheBytes, DefaultCacheBytes), &t.meter)
	t.keyring.fs, t.keyring.dir, t.makingKey = opts.FS, opts.KeysDir, semaphore.NewWeighted(1)
	t.SetAccess(opts)
	return t
}

// SetAccess replaces the options Keys, Access, EncryptTo and Identity. Requests that are under way finish with the old ones.
func (t *Tiers) SetAccess(opts Options) {
	recovery, _ := parseIdentities(opts.Identity) // see CheckIdentities
	t.unlocker.Store(&unlocker{recovery: recovery})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keys, t.access, t.encryptTo = opts.Keys, opts.Access, opts.EncryptTo
	folders := map[string]*tier{} // they need no keys, and know which of their calls are stuck
	for url, known := range t.byURL {
		if known.folder != nil {
			folders[url] = known
		}
		known.closeIdle()
	}
	t.byURL = folders
}

// Close ends the connections that are kept for later requests.
func (t *Tiers) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, known := range t.byURL {
		known.closeIdle()
	}
}

// Delete removes an object from the cache and, unless it is Borrowed, from its tier.
func (t *Tiers) Delete(ctx context.Context, object manifest.Object) error {
	if object.Borrowed {
		return t.Uncache(object)
	}
	return errors.Join(t.deleteFromTier(ctx, object), t.Uncache(object))
}

func (t *Tiers) deleteFromTier(ctx context.Context, object manifest.Object) error {
	tier, err := t.tier(object.Tier)
	if err != nil {
		return err
	}
	if err := tier.checkDisk(ctx, object); err != nil {
		return err
	}
	return tier.bucket.Delete(ctx, object.Name)
}

// Uncache deletes what the cache has of an object, durably.
func (t *Tiers) Uncache(object manifest.Object) error { return t.cache.drop(object) }

// ShrinkCache frees that many bytes of the cache, or all that no query is reading.
func (t *Tiers) ShrinkCache(bytes int64) { t.cache.shrink(bytes) }

// Open starts a query's use of an object. It makes no request, so what is cached can be read
// while the tier is down.
func (t *Tiers) Open(ctx context.Context, object manifest.Object) (reader.Remote, error) {
	if !strings.HasPrefix(object.Tier, "file:") {
		return t.newOpenObject(ctx, object, &remote{ctx: ctx, tiers: t, object: object, cached: t.cache.acquire(object)}), nil
	}
	file, err := t.openFile(ctx, object)
	if err != nil {
		return nil, err
	}
	return t.newOpenObject(ctx, object, file), nil
}

// Probe reports whether a gateway's part of a tier can be reached.
func (t *Tiers) Probe(ctx context.Context, home manifest.Home) error {
	tier, err := t.tier(home.Tier)
	if err != nil {
		return err
	}
	return tier.bucket.Probe(ctx, home.Prefix)
}

// List finds a home's objects, and passes over files that are not named like one.
func (t *Tiers) List(ctx context.Context, home manifest.Home) (objects []manifest.Object, err error) {
	err = t.list(ctx, home, func(object manifest.Object, _ time.Time) { objects = append(objects, object) })
	return objects, err
}

func (t *Tiers) list(ctx context.Context, home manifest.Home, visit func(object manifest.Object, uploaded time.Time)) error {
	tier, err := t.tier(home.Tier)
	if err != nil {
		return err
	}
	if err := tier.bucket.Probe(ctx, home.Prefix); err != nil { // it gives up sooner than a listing
		return err
	}
	disk, err := tier.diskID(ctx)
	if err != nil {
		return err
	}
	return tier.bucket.List(ctx, home.Prefix, func(name string, size int64, uploaded time.Time) {
		if namePattern.MatchString(name) {
			visit(manifest.Object{Tier: home.Tier, Name: name, Size: size, Disk: disk}, uploaded)
		}
	})
}

func (t *Tiers) tier(url string) (*tier, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.byURL[url]; known != nil {
		return known, nil
	}
	place, err := parseLocation(url)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fault.ErrInvalid, err)
	}
	opened := &tier{url: place.String(), slots: semaphore.NewWeighted(maxDownloads)}
	var bucket backend
	if place.scheme == "file" {
		if err := t.checkLasting(place.path); err != nil {
			return nil, err
		}
		opened.folder = newWatchedFolder(t.fs, place, t.timeouts)
		bucket = countedFolder{opened.folder, t.meter.counter(opened.url)}
	} else {
		s3, err := t.openS3(place)
		if err != nil {
			return nil, unreachable(opened.url, err)
		}
		bucket, opened.link = s3, s3.link
	}
	opened.bucket, t.byURL[url] = bucket, opened
	return opened, nil
}

func (t *Tiers) openS3(place location) (*s3Bucket, error) {
	if t.beforeTLS != nil && strings.HasPrefix(place.server(), "https:") {
		t.beforeTLS()
	}
	access, named := t.access[place.String()]
	if !named {
		access = Access{Keys: t.keys}
	}
	count := t.meter.counter(place.String())
	return newS3Bucket(place, access, &link{transport: countBytes(t.transport, count), timeouts: t.timeouts, count: count})
}
