package manifest

import (
	"slices"
	"time"

	"edgelog/internal/storage/retention"
	"edgelog/internal/storage/segment"
)

// An Edit is the difference between one version and the next. Its exported fields start as copies of
// the base's, and may be changed. Segments are changed through its methods.
type Edit struct {
	Base *Version

	Tombstones       []*Tombstone
	PendingDeletions []PendingDeletion
	Homes            []Home
	Retentions       retention.Rules // replace it rather than change it
	Sealed           uint32
	NeedsListing     bool

	now              time.Duration           // running time
	entries          map[segment.ID]*Segment // nil for one that leaves
	directories      directories
	takenOver        []string // names of objects
	ownedNames       []string
	needsCatalog     bool // nothing else would record the edit
	expired, dropped Removal
	expiries         []Expiry
}

func newEdit(base *Version, now time.Duration) *Edit {
	return &Edit{
		Base: base, now: now, entries: map[segment.ID]*Segment{},
		Tombstones: slices.Clone(base.Tombstones), PendingDeletions: slices.Clone(base.PendingDeletions), Homes: slices.Clone(base.Homes),
		Retentions: base.Retentions, Sealed: base.Sealed, NeedsListing: base.NeedsListing,
	}
}

// AddFiles enters new local segments, whose files are durable. An edit that does no more cannot fail
// to be stored, since the files themselves record it.
func (e *Edit) AddFiles(files []segment.File) {
	for _, file := range files {
		e.entries[file.ID] = segmentOf(file).clampArrival(e.now)
	}
}

// Put enters a segment, in place of any with its id.
func (e *Edit) Put(seg *Segment) {
	e.entries[seg.ID], e.needsCatalog = seg.clampArrival(e.now), true
}

// Forget takes out a segment that is only cold, and leaves its object alone.
func (e *Edit) Forget(seg *Segment) { e.entries[seg.ID], e.needsCatalog = nil, true }

// A Reason says why a segment is discarded.
type Reason int

// The reasons. The first two are counted: see Manifest.Removed.
const (
	Expired Reason = iota // it has outlived its retention
	Dropped               // to make room on the disk
	Erased                // a user asked for that
)

// Discard takes a segment out of every answer, and deletes its file. Its object, if it has one,
// becomes a pending deletion.
func (e *Edit) Discard(seg *Segment, reason Reason) {
	e.entries[seg.ID] = nil
	e.PendingDeletions = append(e.PendingDeletions, PendingDeletionOf(seg))
	if reason != Erased && seg.Origin == 0 {
		e.expiries = append(e.expiries, Expiry{Stream: seg.Stream, Head: seg.Head, Records: seg.Records, Merged: len(seg.Replaces) > 0})
	}
	switch reason {
	case Expired:
		e.expired.Add(seg)
	case Dropped:
		e.dropped.Add(seg)
	}
}

// touches reports whether the edit changes a segment, or deletes records from it.
func (e *Edit) touches(id segment.ID) bool {
	_, isEdited := e.entries[id]
	return isEdited || slices.ContainsFunc(e.Tombstones, func(t *Tombstone) bool {
		return t.AppliesTo(id) && !slices.Contains(e.Base.Tombstones, t)
	})
}

// removedFiles lists the files that the base has and next does not.
func (e *Edit) removedFiles(next *Version) (ids []segment.ID) {
	for _, seg := range e.Base.local {
		if _, isEdited := e.entries[seg.ID]; isEdited && next.FindLocal(seg.ID) == nil {
			ids = append(ids, seg.ID)
		}
	}
	return ids
}

// clampArrival keeps a segment's arrival from being ahead of the running clock, which goes back if its readings are lost.
func (s *Segment) clampArrival(now time.Duration) *Segment {
	if s.Arrived <= now {
		return s
	}
	clamped := *s
	clamped.Arrived = now
	return &clamped
}
