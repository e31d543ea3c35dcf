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
	cold  []*Segment // the others, likewise

	Tombstones []*Tombstone
	Deletions  []Deletion // that are pending
	Homes      []Home     // all that were ever uploaded to, the latest last

	Retentions retention.Rules // as they were last set
	Expiries   Expiries

	// Sealed is the serial number of the newest head whose records are all in segments.
	Sealed uint32
	// NeedsListing says that the catalog was rebuilt, and that the homes have not all been listed since.
	// Until they are, answers are incomplete.
	NeedsListing bool

	readFilter       func(string) (scan.Query, error)
	sealedAtOpen     uint32
	directoryChanges int // counts the edits that changed the catalog's directories of devices
}

// ErrNoSegment is for an id that the version does not have, usually because it was merged or has expired.
var ErrNoSegment = errors.New("there is no segment")

// Local lists the segments that have a file, by stream and then by oldest time. The caller must not change the slice.
func (v *Version) Local() []*Segment { return v.local }

// ColdOnly lists the segments that have no file.
func (v *Version) ColdOnly() iter.Seq[*Segment] { return slices.Values(v.cold) }

// All lists every segment, those that are only cold first.
func (v *Version) All() iter.Seq[*Segment] {
	return func(yield func(*Segment) bool) {
		for seg := range v.ColdOnly() {
			if !yield(seg) {
				return
			}
		}
		slices.Values(v.local)(yield)
	}
}

// Sorted lists every segment by stream and then by oldest time.
func (v *Version) Sorted() []*Segment { return slices.SortedFunc(v.All(), compareSegments) }

// Len counts the segments.
func (v *Version) Len() int { return len(v.local) + len(v.cold) }

// Find returns a segment, or ErrNoSegment.
func (v *Version) Find(id segment.ID) (*Segment, error) {
	if seg := v.FindLocal(id); seg != nil {
		return seg, nil
	}
	for seg := range v.ColdOnly() {
		if seg.ID == id {
			return seg, nil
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
	for seg := range v.All() {
		names[seg.Stream] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// MayHaveObject reports that a segment is from before the catalog was lost, and that its object, if
// it has one, is yet to be found. Merging it would double its records.
func (v *Version) MayHaveObject(seg *Segment) bool { return v.MayLackHead(seg.Head) }

// MayLackHead reports that records of a head may be in objects which are yet to be found.
func (v *Version) MayLackHead(serial uint32) bool { return v.NeedsListing && serial <= v.sealedAtOpen }

// HomesLost reports that the homes must be listed, but that nobody knows any more which they are.
func (v *Version) HomesLost() bool { return v.NeedsListing && len(v.Homes) == 0 }

// withEntries returns a copy in which each of the given ids has the given entry, or none for nil.
func (v *Version) withEntries(entries map[segment.ID]*Segment) *Version {
	next := *v
	next.local, next.cold = nil, nil
	add := func(seg *Segment) {
		if seg.IsLocal() {
			next.local = append(next.local, seg)
		} else {
			next.cold = append(next.cold, seg)
		}
	}
	// Nothing can be taken out of a directory of devices. So when one of its segments leaves, it goes too.
	spoilt := map[string]bool{}
	for seg := range v.All() {
		entry, isEdited := entries[seg.ID]
		if !isEdited {
			add(seg)
		} else if entry == nil && seg.CountedIn != "" {
			spoilt[seg.CountedIn] = true
		}
	}
	for _, seg := range entries {
		if seg != nil {
			add(seg)
			if seg.CountedIn != "" {
				next.directoryChanges++
			}
		}
	}
	for i, seg := range next.cold {
		if spoilt[seg.CountedIn] {
			next.cold[i] = new(*seg)
			next.cold[i].CountedIn = ""
		}
	}
	next.directoryChanges += len(spoilt)
	slices.SortFunc(next.local, compareSegments)
	slices.SortFunc(next.cold, compareSegments)
	return &next
}
