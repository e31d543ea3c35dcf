package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/semaphore"

	"edgelog/cold"
	"edgelog/internal/storage"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/storage/subscription"
	"edgelog/store/record"
)

const (
	maxRequestBytes = 1 << 20
	// maxAnswers are made at once, apart from tails. Each has a compressor and some rows, which take about 4 MiB.
	maxAnswers = 2
	// Each cached part adds its key to later requests. So only a list of this many objects, or a segment of this many records, becomes one.
	minPartObjects, minPartRecords = 8, 1024
	objectsPerNote                 = 128
	// quietTailReport is how often a tail that finds nothing tells the hub how far it has come.
	quietTailReport = 5 * time.Minute
)

// A Share answers a hub's requests from a gateway's folder. It is safe for concurrent use.
type Share struct {
	folder *storage.Folder
	reader *reader.Reader
	tails  *subscription.Service
	turns  *semaphore.Weighted
	run    string
}

// NewShare makes a Share, which needs no closing.
func NewShare(folder *storage.Folder, reader *reader.Reader, tails *subscription.Service) *Share {
	return &Share{folder, reader, tails, semaphore.NewWeighted(maxAnswers), rand.Text()[:10]}
}

// Answer returns an error only if it has written nothing. A later failure is in the reply.
func (s *Share) Answer(ctx context.Context, body io.Reader, reply io.Writer) error {
	var r request
	if err := json.NewDecoder(io.LimitReader(body, maxRequestBytes)).Decode(&r); err != nil {
		return fmt.Errorf("%w: the hub's request cannot be read: %w", fault.ErrInvalid, err)
	}
	q, err := r.query()
	if err != nil {
		return fmt.Errorf("%w: %w", fault.ErrInvalid, err)
	}
	a := answer{Share: s, request: &r, query: q, out: newSender(reply, r.Columns)}
	run := map[kind]func(context.Context) error{kindScan: a.scan, kindPage: a.page, kindFollow: a.follow, kindDevices: a.devices}[r.Kind]
	if run == nil {
		return fmt.Errorf("%w: this release does not know requests of the kind %q: upgrade the gateway", fault.ErrInvalid, r.Kind)
	}
	if err = a.out.sendNow(note{Streams: s.folder.Streams(), Run: s.run}); err == nil && (r.Run == "" || r.Run == s.run) {
		err = run(ctx)
	}
	if err != nil {
		a.end = ending{Error: err.Error()}
	}
	_ = a.out.send(note{End: &a.end}) // it fails only if the hub has left
	return nil
}

// An answer is one request in progress.
type answer struct {
	*Share
	*request
	query scan.Query
	out   *sender
	end   ending

	snapshot *storage.Snapshot
}

// withSnapshot runs read, unless the hub must first find out which of the tiers it can read itself.
func (a *answer) withSnapshot(ctx context.Context, read func(context.Context) error) (err error) {
	if err := a.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.turns.Release(1)
	ctx, leave := a.folder.Scans.Admit(ctx, &a.query)
	defer leave()
	a.end.Gaps = a.folder.Gaps()
	a.snapshot = a.folder.Snapshot()
	defer a.snapshot.Release()
	if samples := a.unknownTiers(); len(samples) > 0 {
		return a.out.send(note{Tiers: samples})
	}
	if a.end.UnknownMarks, err = a.unknownMarks(); err != nil {
		return err
	}
	return read(ctx)
}

func (a *answer) unknownTiers() (samples []manifest.Object) {
	for _, tier := range a.snapshot.Version.Tiers() {
		if _, isKnown := a.Tiers[tier]; isKnown || a.Tiers == nil {
			continue
		}
		for seg := range a.snapshot.Version.All() {
			if seg.IsUploaded() && seg.Object.Tier == tier {
				samples = append(samples, *seg.Object)
				break
			}
		}
	}
	return samples
}

// isInBucket reports that a segment is left for the hub to read from the bucket. The gateway sends the rows of its own
// segments that have a tombstone, since the hub cannot know which records that hides.
func (a *answer) isInBucket(seg *manifest.Segment) bool {
	return seg.IsUploaded() && a.Tiers[seg.Object.Tier] && (!a.hasTombstone(seg) || !a.isOwn(seg))
}

// isOwn is false for an object that was uploaded under another name. A fleet has it under that name, and only there.
func (a *answer) isOwn(seg *manifest.Segment) bool {
	return strings.HasPrefix(seg.Object.Name, cold.HomeOf("", a.Gateway).Prefix)
}

func (a *answer) hasTombstone(seg *manifest.Segment) bool {
	return slices.ContainsFunc(a.snapshot.Version.Tombstones, func(t *manifest.Tombstone) bool { return t.AppliesTo(seg.ID) })
}

func (a *answer) page(ctx context.Context) error {
	return a.withSnapshot(ctx, func(ctx context.Context) error {
		q, snap := a.query, a.snapshot
		q.Write = a.out
		unshared := func(seg *manifest.Segment) bool { return !a.isInBucket(seg) }
		result, err := a.reader.QueryIn(ctx, reader.Selection{Version: snap.Version, Parts: snap.Heads.Parts, Wants: unshared}, q, a.out.emit)
		if err != nil {
			return err
		}
		a.end.Next, a.end.Gaps = result.Next, scan.AddGaps(a.end.Gaps, result.Incomplete...)
		return a.sendObjects(upTo(a.query, result.Next))
	})
}

// upTo ends a query with the time of a place, if there is one.
func upTo(q scan.Query, last *record.Place) scan.Query {
	switch {
	case last == nil:
		return q
	case q.Forward:
		return q.Within(time.Time{}, time.Unix(0, last.Time).Add(1))
	}
	return q.Within(time.Unix(0, last.Time), time.Time{})
}

func (a *answer) scan(ctx context.Context) error {
	return a.withSnapshot(ctx, func(ctx context.Context) error {
		snap, shape, inParts := a.snapshot, a.shape(), map[segment.ID]bool{}
		for _, seg := range snap.Version.Local() {
			if a.isInBucket(seg) || !a.isWorthCaching(seg) {
				continue
			}
			inParts[seg.ID] = true
			only := reader.Selection{Version: snap.Version, FirstHead: math.MaxUint32, Wants: func(other *manifest.Segment) bool { return other == seg }}
			if err := a.sendPart(partKey(xxh3.HashStringSeed(seg.ID.String(), shape)), func() (bool, error) { return a.sendMatches(ctx, only) }); err != nil {
				return err
			}
		}
		rest := func(seg *manifest.Segment) bool { return !a.isInBucket(seg) && !inParts[seg.ID] }
		if _, err := a.sendMatches(ctx, reader.Selection{Version: snap.Version, Parts: snap.Heads.Parts, Wants: rest}); err != nil {
			return err
		}
		return a.sendObjects(a.query)
	})
}

// isWorthCaching holds for a segment whose matches would be the same with any range of time that covers it.
func (a *answer) isWorthCaching(seg *manifest.Segment) bool {
	source, times := seg.Source(), scan.Query{Stream: a.query.Stream, Since: a.query.Since, Until: a.query.Until}
	return seg.Records >= minPartRecords && a.After == nil && times.TakesWhole(&source) && a.query.MayMatch(&source) && !a.hasTombstone(seg)
}

func (a *answer) sendMatches(ctx context.Context, from reader.Selection) (isWhole bool, err error) {
	result, err := a.reader.ScanIn(ctx, from, a.query, func() scan.Visitor { return a.out.visit })
	a.end.Gaps = scan.AddGaps(a.end.Gaps, result.Incomplete...)
	return len(result.Incomplete) == 0, err
}

// sendPart calls send unless the hub has the part already. One that is not whole gets no end, so the hub does not keep it.
func (a *answer) sendPart(key partKey, send func() (isWhole bool, err error)) error {
	if slices.Contains(a.Cached, key) {
		return a.out.send(note{CachedPart: key})
	}
	if err := a.out.send(note{BeginPart: key}); err != nil {
		return err
	}
	if isWhole, err := send(); err != nil || !isWhole {
		return err
	}
	return a.out.send(note{EndPart: true})
}

// sendObjects names the objects in the hub's bucket that may match.
func (a *answer) sendObjects(q scan.Query) error {
	matcher := a.snapshot.Version.Matcher(&q)
	var objects []object
	add := func(seg *manifest.Segment) {
		if a.isInBucket(seg) && a.isOwn(seg) && matcher.MayMatch(seg) {
			objects = append(objects, object{seg.Object.Name, seg.Object.Size, seg.Object.Index, seg.Origin, seg.Object.Encrypted})
		}
	}
	for _, chunk := range a.snapshot.Version.Chunks() {
		if !matcher.MayMatchChunk(chunk) {
			continue
		}
		for _, seg := range chunk.Segments() {
			add(seg)
		}
		if err := a.sendObjectLists(objects); err != nil {
			return err
		}
		objects = nil
	}
	for _, seg := range a.snapshot.Version.Local() {
		add(seg)
	}
	return a.sendObjectLists(objects)
}

func (a *answer) sendObjectLists(objects []object) (err error) {
	for list := range slices.Chunk(objects, objectsPerNote) {
		send := func() (bool, error) { return true, a.out.send(note{Objects: list}) }
		if len(list) < minPartObjects {
			_, err = send()
		} else {
			err = a.sendPart(partKey(xxh3.HashString(fmt.Sprint(list))), send)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follow ends each delivery of a tail as if it were a reply.
func (a *answer) follow(ctx context.Context) (err error) {
	options := subscription.Options{Query: a.query}
	options.Query.Write = a.out
	if a.Bookmark != "" {
		if options.From, err = subscription.ParseBookmark(a.Bookmark); err != nil {
			return err
		}
	}
	var reported time.Time
	return a.tails.Run(ctx, options, func(d *subscription.Delivery) error {
		if len(d.Records)+len(d.Incomplete) == 0 && time.Since(reported) < quietTailReport {
			return nil
		}
		reported = time.Now()
		for i := range d.Records {
			if err := a.out.emit(&d.Records[i]); err != nil {
				return err
			}
		}
		return a.out.sendNow(note{End: &ending{Bookmark: d.Bookmark.String(), Gaps: d.Incomplete}})
	})
}

// devices covers every tier, since a gateway has the devices of its objects at hand.
func (a *answer) devices(ctx context.Context) (err error) {
	if err := a.withSnapshot(ctx, func(context.Context) error { return nil }); err != nil { // for the marks
		return err
	}
	const rowBytes, maxEscapedBytes = 200, 6
	var devices []reader.Device
	var bytes int
	a.end.Gaps, err = a.reader.Devices(ctx, a.query.Stream, func(d reader.Device) (err error) {
		if devices, bytes = append(devices, d), bytes+rowBytes+maxEscapedBytes*(len(d.ID)+len(d.Type)); bytes > maxNoteBytes/2 {
			err = a.out.send(note{Devices: devices})
			devices, bytes = devices[:0], 0
		}
		return err
	})
	if err != nil {
		return err
	}
	return a.out.send(note{Devices: devices})
}
