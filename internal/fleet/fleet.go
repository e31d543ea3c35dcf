package fleet

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"edgelog/cold"
	"edgelog/internal/storage"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
)

const (
	// maxDecoders bounds the frames that are inspected at once, each of which may take tens of megabytes.
	maxDecoders = 2
	maxTails    = 8
	// The cache of parts takes this fraction of the memory.
	cacheShare = 8
)

// Gateways are how a hub reaches its fleet. The methods must be safe for concurrent use.
type Gateways interface {
	// Bucket is the canonical URL of the tier that they upload to, or empty.
	Bucket() string
	// Enrolled lists, in order, those that are expected to answer.
	Enrolled() []string
	// Streams lists those that they have said they have.
	Streams() []string
	// Ask has a gateway's Share answer a request. It fails at once for one that is away. Errors come from scan.Errorf,
	// and read well after the gateway's name.
	Ask(ctx context.Context, gateway string, request []byte) (reply io.ReadCloser, err error)
}

// A Fleet answers from gateways, their bucket, and the hub's own folder. Its queries take a context from
// Within. It is safe for concurrent use.
type Fleet struct {
	folder   *storage.Folder
	reader   *reader.Reader
	tiers    *cold.Tiers
	gateways Gateways

	spools   spoolFolder
	parts    partCache
	tierBook tierBook
	folders  recent[[]string]
	listings recent[[]reader.Listed]
	streams  sync.Map // the []string of each gateway, as last heard
	surveys  sync.Map // the survey of each gateway

	preparing sync.Mutex // see prepareBucket

	decoders, listers, tails *semaphore.Weighted
}

// New makes a Fleet, which needs no closing. Memory is the hub's whole budget in bytes, of which the cache of parts takes a share.
func New(folder *storage.Folder, reader *reader.Reader, tiers *cold.Tiers, gateways Gateways, memory int64) *Fleet {
	return &Fleet{folder: folder, reader: reader, tiers: tiers, gateways: gateways, spools: spoolFolder{path: folder.Path("")}, parts: partCache{budget: memory / cacheShare},
		decoders: semaphore.NewWeighted(maxDecoders), listers: semaphore.NewWeighted(maxListings), tails: semaphore.NewWeighted(maxTails)}
}

// Names lists, in order, the gateways of the scope that are enrolled or have a folder in the bucket. If the bucket
// cannot be listed, it gives the enrolled ones and the error.
func (f *Fleet) Names(ctx context.Context) (names []string, err error) {
	wanted, bucket := scopeOf(ctx).names, f.gateways.Bucket()
	names = slices.Clone(f.gateways.Enrolled())
	mayBeElsewhere := func(name string) bool { return strings.Contains(name, "*") || !slices.Contains(names, name) }
	if bucket != "" && slices.ContainsFunc(wanted, mayBeElsewhere) {
		ctx, cancel := withinWait(ctx)
		defer cancel()
		var folders []string
		folders, err = f.folders.get(bucket, func() ([]string, error) {
			f.prepareBucket(ctx, bucket)
			return f.tiers.GatewayNames(ctx, bucket)
		})
		names = append(names, folders...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !scan.MatchesAny(wanted, name) }), err
}

// members gives the gateways of the scope that can have records of a query.
func (f *Fleet) members(ctx context.Context, q *scan.Query) (members []*member, gaps []scan.Gap) {
	names, err := f.Names(ctx)
	if err != nil {
		gaps = []scan.Gap{bucketGap(err)}
	}
	enrolled := f.gateways.Enrolled()
	for _, name := range names {
		if scopeOf(ctx).picks(q, name) {
			_, isEnrolled := slices.BinarySearch(enrolled, name)
			members = append(members, &member{name: name, isEnrolled: isEnrolled})
		}
	}
	return members, gaps
}

func bucketGap(err error) scan.Gap {
	return scan.Gap{Cause: scan.Unreachable, Detail: fmt.Sprint("the bucket was not listed, so the answer has only the uploads that connected gateways know of: ", err)}
}

// Streams lists, in order, the streams of the hub's own folder and those that it has heard of from gateways and listings.
func (f *Fleet) Streams() []string {
	names := slices.Concat(f.reader.Streams(), f.gateways.Streams())
	f.streams.Range(func(_, own any) bool {
		names = append(names, own.([]string)...)
		return true
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *Fleet) noteStreams(gateway string, streams []string) {
	if len(streams) > 0 {
		f.streams.Store(gateway, streams[:min(len(streams), maxReplyStreams)])
	}
}

// Forget drops the cached parts, listings of objects and downloads, except those of objects that are being read.
func (f *Fleet) Forget() {
	f.parts.clear()
	f.listings.clear()
	f.tiers.ShrinkCache(math.MaxInt64)
}
