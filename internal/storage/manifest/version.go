package manifest

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"edgelog/internal/storage/retention"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A Version is the manifest at one moment. Neither it nor anything that it points to ever changes.
type Version struct {
	local []*Segment // those with a file, in the order of compareSegments
	cold  *coldList  // the others

	Tombstones       []*Tombstone
	PendingDeletions []PendingDeletion // segments and objects whose removal is not finished
	Homes            []Home            // all that were ever uploaded to, the latest last

	Retentions retention.Rules // as they were last set
	Expiries   Expiries

	// Sealed is the serial number of the newest head whose records are all in segments.
	Sealed uint32
	// NeedsListing says that the catalog was rebuilt, and that the homes have not all been listed since.
	// Until they are, answers are incomplete.
	NeedsListing bool

	readFilter   func(string) (scan.Query, error)
	sealedAtOpen uint32
}

// ErrNoSegment is for an id that the version does not have, usually because it was merged or has expired.
var ErrNoSegment = errors.New("there is no segment")

// Local lists the segments that have a file, by stream and then by oldest time. The caller must not change the slice.
func (v *Version) Local() []*Segment { return v.local }

// Chunks lists the groups of segments that have no file. The caller must not change the slice.
func (v *Version) Chunks() []*Chunk { return v.cold.chunks }

// ColdOnly lists the segments that have no file.
func (v *Version) ColdOnly() iter.Seq[*Segment] {
	return (&Version{cold: v.cold}).All()
}

// All lists every segment, those that are only cold first. That takes time in an old folder: see Within.
func (v *Version) All() iter.Seq[*Segment] { return v.Within(func(*Chunk) bool { return true }) }

// Within lists the segments of the wanted chunks, and then all the local ones.
func (v *Version) Within(isWanted func(*Chunk) bool) iter.Seq[*Segment] {
	return func(yield func(*Segment) bool) {
		for _, chunk := range v.cold.chunks {
			if !isWanted(chunk) {
				continue
			}
			for _, seg := range chunk.Segments() {
				if !yield(seg) {
					return
				}
			}
		}
		slices.Values(v.local)(yield)
	}
}

// WithMakeups is Chunk.Segments with the Makeup of each. The version must be one that was acquired.
func (v *Version) WithMakeups(chunk *Chunk) ([]*Segment, error) {
	return v.cold.catalog.withMakeups(chunk)
}

// Sorted lists every segment by stream and then by oldest time. It holds them all, at 400 bytes each.
func (v *Version) Sorted() []*Segment { return slices.SortedFunc(v.All(), compareSegments) }

// Len counts the segments.
func (v *Version) Len() int { return len(v.local) + v.cold.len() }

// Find returns a segment, or ErrNoSegment.
func (v *Version) Find(id segment.ID) (*Segment, error) {
	if seg := v.FindLocal(id); seg != nil {
		return seg, nil
	}
	for _, chunk := range v.cold.chunks {
		if at := slices.Index(chunk.ids, id); at >= 0 {
			return chunk.Segment(at), nil
		}
	}
	return nil, fmt.Errorf("%w %s", ErrNoSegment, id)
}

// FindLocal returns a segment that has a file, or nil.
func (v *Version) FindLocal(id segment.ID) *Segment {
	if at := slices.IndexFunc(v.local, func(seg *Segment) bool { return seg.ID == id }); at >= 0 {
		return v.local[at]
	}
	return nil
}

// Has reports whether a segment is in the version.
func (v *Version) Has(id segment.ID) bool {
	_, err := v.Find(id)
	return err == nil
}

// Streams lists, in order, the streams that have segments.
func (v *Version) Streams() []string {
	names := map[string]bool{}
	for _, chunk := range v.cold.chunks {
		names[chunk.Stream] = true
	}
	for _, seg := range v.local {
		names[seg.Stream] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// Tiers lists, in order, the tiers that segments have objects in.
func (v *Version) Tiers() []string {
	urls := map[string]bool{}
	for _, chunk := range v.cold.chunks {
		for _, url := range chunk.tiers {
			urls[url] = true
		}
	}
	for _, seg := range v.local {
		if seg.Object != nil {
			urls[seg.Object.Tier] = true
		}
	}
	return slices.Sorted(maps.Keys(urls))
}

// MayHaveObject reports that a segment is from before the catalog was lost, and that its object, if
// it has one, is yet to be found. Merging it would double its records.
func (v *Version) MayHaveObject(seg *Segment) bool { return v.MayLackHead(seg.Head) }

// MayLackHead reports that records of a head may be in objects which are yet to be found.
func (v *Version) MayLackHead(serial uint32) bool { return v.NeedsListing && serial <= v.sealedAtOpen }

// HomesLost reports that the homes must be listed, but that nobody knows any more which they are.
func (v *Version) HomesLost() bool { return v.NeedsListing && len(v.Homes) == 0 }

// withEntries returns a copy in which each of the given ids has the given entry, or none for nil. The
// directories are those of the cold entries that are newly counted. For the error, see coldList.with.
func (v *Version) withEntries(entries map[segment.ID]*Segment, added directories) (_ *Version, err error) {
	next, mayBeCold := *v, maps.Clone(entries)
	next.local = nil
	for _, seg := range v.local {
		if entry, isEdited := entries[seg.ID]; !isEdited {
			next.local = append(next.local, seg)
		} else if !isColdOnly(entry) {
			delete(mayBeCold, seg.ID)
		}
	}
	for _, seg := range entries {
		if seg != nil && seg.IsLocal() {
			next.local = append(next.local, seg)
		}
	}
	slices.SortFunc(next.local, compareSegments)
	next.cold, err = v.cold.with(mayBeCold, added)
	return &next, err
}
