// Package expire discards whole segments: those that have outlived their retention, and the oldest
// when the disk is full. It needs no network, since their objects only become pending deletions.
package expire

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"edgelog/internal/storage"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/retention"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/units"
)

// SetRetention says how long each stream's records are kept after they arrive, in running time.
// Streams that it does not name are kept for ever. It deletes nothing itself.
//
// For a stream that has records, a retention that is new or shorter than before takes effect a day later.
// Until then PendingRetentions lists it. SetRetention reports whether any differs from what the folder last had.
func SetRetention(folder *storage.Folder, byStream map[string]time.Duration) (changed bool) {
	streams := folder.Streams()
	// It fails only if the folder is closed. If the catalog cannot be written, that is listed as a problem.
	_ = folder.Manifest.Apply(context.Background(), func(e *manifest.Edit) error {
		hasRecords := func(stream string) bool { return e.NeedsListing || slices.Contains(streams, stream) }
		e.Retentions = e.Retentions.ChangedTo(byStream, folder.Clock.Now(), hasRecords)
		changed = !maps.Equal(e.Retentions, e.Base.Retentions)
		return nil
	})
	return changed
}

// Due discards the records that have outlived their retention, in every tier, and says when it will
// next have work unless more records arrive. With nothing to do, it writes nothing.
func Due(ctx context.Context, folder *storage.Folder) (next time.Duration, err error) {
	if untilSeal(folder) <= 0 {
		err = folder.Commits.Seal(ctx) // on a full disk this fails, and then the rest matters most
	}
	expired, next := findExpired(folder.Manifest.Current(), folder.Clock.Now())
	if len(expired) > 0 {
		_, discardErr := folder.Manifest.Discard(ctx, manifest.Expired, func(v *manifest.Version) []*manifest.Segment {
			expired, next = findExpired(v, folder.Clock.Now())
			return expired
		})
		err = cmp.Or(discardErr, err)
	}
	return min(next, untilSeal(folder)), err
}

// untilSeal says when a head must be sealed, if its first records are to expire on time.
func untilSeal(folder *storage.Folder) time.Duration {
	wait, rules, now := retention.Never, folder.Manifest.Current().Retentions, folder.Clock.Now()
	for _, part := range folder.Unsealed().Parts {
		wait = min(wait, rules[part.Stream].UntilSeal(part.Since.Running, now))
	}
	return wait
}

func findExpired(v *manifest.Version, now time.Duration) (expired []*manifest.Segment, next time.Duration) {
	next = v.Retentions.UntilNextChange(now)
	if len(v.Retentions) == 0 {
		return nil, next
	}
	isDue := func(chunk *manifest.Chunk) bool {
		wait := untilFirstExpiry(v, chunk, now)
		if wait > 0 {
			next = min(next, wait)
		}
		return wait <= 0
	}
	for seg := range v.Within(isDue) {
		if wait := untilExpiry(v, seg, now); wait <= 0 {
			expired = append(expired, seg)
		} else {
			next = min(next, wait)
		}
	}
	return expired, next
}

func untilFirstExpiry(v *manifest.Version, chunk *manifest.Chunk, now time.Duration) time.Duration {
	if chunk.Borrowed == chunk.Len() {
		return retention.Never
	}
	return v.Retentions[chunk.Stream].UntilExpiry(chunk.FirstArrival, now)
}

func untilExpiry(v *manifest.Version, seg *manifest.Segment, now time.Duration) time.Duration {
	if seg.Object != nil && seg.Object.Borrowed {
		return retention.Never
	}
	return v.Retentions[seg.Stream].UntilExpiry(seg.Arrived, now)
}

// DropOldest discards the local segments that arrived first and have no verified object, until about
// that many bytes are free, and counts the loss.
func DropOldest(ctx context.Context, folder *storage.Folder, bytes int64) (manifest.Removal, error) {
	return folder.Manifest.Discard(ctx, manifest.Dropped, func(v *manifest.Version) []*manifest.Segment {
		segments := slices.DeleteFunc(slices.Clone(v.Local()), (*manifest.Segment).IsUploaded)
		slices.SortStableFunc(segments, func(a, b *manifest.Segment) int { return cmp.Compare(a.Head, b.Head) })
		var freed int64
		for i, seg := range segments {
			if freed += seg.FileBytes; freed >= bytes {
				return segments[:i+1]
			}
		}
		return segments
	})
}

// A PendingRetention is a new or shorter retention that has not taken effect yet.
type PendingRetention struct {
	Stream    string           `json:"stream"`
	Retention string           `json:"retention"`          // like 30d
	Seconds   int64            `json:"seconds_until_then"` // of running time
	Deletes   manifest.Removal `json:"deletes"`            // those of the stored records that will have expired by then
}

// PendingRetentions lists, by stream, the retentions that are in their day of grace.
func PendingRetentions(folder *storage.Folder) (pending []PendingRetention) {
	snap, now := folder.Snapshot(), folder.Clock.Now()
	defer snap.Release()
	rules := snap.Version.Retentions
	for _, stream := range slices.Sorted(maps.Keys(rules)) {
		if rule := rules[stream]; rule.IsPending(now) {
			pending = append(pending, PendingRetention{Stream: stream, Retention: units.FormatDuration(rule.Wanted),
				Seconds: int64((rule.From - now).Round(time.Second).Seconds()), Deletes: expiredAfterGrace(snap, stream, now)})
		}
	}
	return pending
}

// expiredAfterGrace sums up the records of a stream that its pending rule will delete as it takes effect.
func expiredAfterGrace(snap *storage.Snapshot, stream string, now time.Duration) (expired manifest.Removal) {
	rule := snap.Version.Retentions[stream]
	isDue := func(chunk *manifest.Chunk) bool {
		return chunk.Stream == stream && untilFirstExpiry(snap.Version, chunk, rule.From) <= 0
	}
	for seg := range snap.Version.Within(isDue) {
		if seg.Stream == stream && untilExpiry(snap.Version, seg, rule.From) <= 0 {
			expired.Add(seg)
		}
	}
	for _, part := range snap.Heads.Parts {
		if part.Stream == stream && rule.Wanted <= rule.From-now {
			expired.Add(&manifest.Segment{Info: segment.Info{Records: part.Records, Oldest: part.Oldest, Newest: part.Newest}})
		}
	}
	return expired
}
