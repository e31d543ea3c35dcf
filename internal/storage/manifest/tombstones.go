package manifest

import (
	"errors"
	"slices"

	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// A Tombstone deletes the records that match a filter from some segments. From the moment that it is
// stored, no query returns them and no merge copies them. Their bytes stay until those segments have
// been rewritten, and then the tombstone goes. It is never changed, only replaced.
type Tombstone struct {
	Filter   string       `json:"filter"`
	Head     uint32       `json:"head"`              // the newest that it applies to
	Segments []segment.ID `json:"segments"`          // that may have matching records, ascending
	Notices  []Object     `json:"notices,omitempty"` // the copies of it that may be in the tiers
}

// AppliesTo reports whether a segment is among the tombstone's.
func (t *Tombstone) AppliesTo(id segment.ID) bool {
	_, found := slices.BinarySearch(t.Segments, id)
	return found
}

// AppliesToChunk reports whether any of a chunk's segments is among the tombstone's.
func (t *Tombstone) AppliesToChunk(chunk *Chunk) bool {
	return slices.ContainsFunc(chunk.ids, t.AppliesTo)
}

// IsBorrowed reports that the tombstone is another folder's, whose objects this one has not taken over.
func (t *Tombstone) IsBorrowed() bool { return len(t.Notices) == 1 && t.Notices[0].Borrowed }

// MayBeOlderThan reports that the tombstone may be older than some of a segment's records, which it then does not
// delete. A restored segment has another folder's head numbers, so it counts as newer unless the tombstone lists it.
func (t *Tombstone) MayBeOlderThan(seg *Segment) bool {
	return seg.Head > t.Head || seg.Origin != 0 && !t.AppliesTo(seg.ID)
}

// TombstoneFilters has the filters of some tombstones, ready for one query or merge.
type TombstoneFilters map[*Tombstone]*scan.Query

// TombstoneFilters reads the filters of the version's tombstones.
func (v *Version) TombstoneFilters() (deleted TombstoneFilters, err error) {
	for _, t := range v.Tombstones {
		q, err := v.ReadFilter(t.Filter)
		if err != nil {
			return nil, err
		}
		if deleted == nil {
			deleted = TombstoneFilters{}
		}
		deleted[t] = &q
	}
	return deleted, nil
}

// ReadFilter reads what is to be the filter of a tombstone.
func (v *Version) ReadFilter(filter string) (scan.Query, error) { return v.readFilter(filter) }

// For gives the queries whose matches are deleted from a segment.
func (d TombstoneFilters) For(id segment.ID) (queries []*scan.Query) {
	for t, q := range d {
		if t.AppliesTo(id) {
			queries = append(queries, q)
		}
	}
	return queries
}

func (m *Manifest) storeTombstones(e *Edit, next *Version) (stored bool, err error) {
	if slices.Equal(e.Tombstones, next.Tombstones) {
		return false, nil
	}
	err = writeList(m.options.FS, m.path(tombstonesName), e.Tombstones)
	if err == nil && len(e.Tombstones) == 0 {
		err = m.options.FS.SyncFolder(m.options.Dir)
	}
	if err != nil && !errors.Is(err, vfs.ErrUnsynced) {
		return false, err
	}
	next.Tombstones = e.Tombstones // even if it is not synced: the next start may obey that list, so obey it now
	return true, err
}
