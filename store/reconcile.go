package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// A reconciliation decides which segments are live. The files that a seal or merge wrote count only
// once some of its input is gone, since until then there may have been more to write.
type reconciliation struct {
	live    map[segment.ID]*stored
	present map[segment.ID]bool // as a file
	state   catalogState

	strangers  []*stored            // the files that the catalog does not list
	unreadable map[segment.ID]error // more of those
	// The catalog missed no change, so what it does not list was meant to be deleted.
	upToDate bool
}

func (s *Store) reconcile(logs []uint32) error {
	c := s.catalog
	r := reconciliation{live: maps.Clone(c.saved), state: c.catalogState, present: map[segment.ID]bool{}, unreadable: map[segment.ID]error{}}
	entries, err := os.ReadDir(s.files.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if id, ok := segment.ParseName(entry.Name()); ok {
			r.present[id] = true
		}
	}
	_, err = os.Lstat(c.path)
	isNew := err != nil && len(logs)+len(r.present) == 0
	discarded := s.finishDiscards(&r)
	if err := r.describeStrangers(s.files.dir); err != nil {
		return err
	}
	// A catalog that missed a seal may have missed merges and uploads too, so it is as good as lost.
	outdated := len(logs) > 0 && logs[0] > r.state.Sealed+1
	if outdated {
		r.state.Sealed = logs[0] - 1
	}
	if outdated || c.lost {
		r.state.Unlisted = r.state.Unlisted || len(c.homes) > 0 || !c.homesSaved && !isNew
	}
	r.upToDate = !outdated && !c.lost && len(logs) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(c.saved)), r.isGone)
	disowned := r.admit(logs)

	s.sweep()
	s.problems.set("discard", s.doomReplaced(r.live))
	s.settleMissing(&r, outdated)
	s.segments = sortSegments(uncount(slices.Collect(maps.Values(c.saved)), slices.Collect(maps.Values(r.live))))
	changed := c.lost || r.state != c.catalogState || !maps.Equal(r.live, c.saved)
	if c.catalogState = r.state; !c.homesSaved {
		_ = s.restoreHomes() // or else the next upload or start does
	}
	if changed {
		s.problems.set("catalog", c.save(s.segments, r.state, nil))
	}
	s.problems.set("remove", s.removeLeftovers(&r, discarded, disowned))
	return nil
}

func (r *reconciliation) describeStrangers(dir string) error {
	for id := range r.present {
		if r.live[id] != nil {
			continue
		}
		file, err := segment.Describe(id.Path(dir))
		if err == nil && file.ID != id {
			err = pack.Damaged("the file holds another segment")
		}
		switch {
		case errors.Is(err, pack.ErrDamaged):
			r.unreadable[id] = err
		case err != nil:
			return fmt.Errorf("%s: %w", id.Path(dir), err)
		default:
			r.strangers = append(r.strangers, newStored(file))
		}
	}
	return nil
}

// isGone reports that a segment is neither a file nor listed as only cold.
func (r *reconciliation) isGone(id segment.ID) bool {
	return !r.present[id] && (r.live[id] == nil || r.live[id].isLocal())
}

// admit makes strangers live, and returns those that only the catalog's word keeps out.
func (r *reconciliation) admit(logs []uint32) (disowned []segment.ID) {
	listedHead := r.state.Sealed
	for _, seg := range r.strangers {
		if slices.ContainsFunc(seg.Replaces, r.isGone) || len(seg.Replaces) == 0 && !slices.Contains(logs, seg.Head) {
			r.state.Sealed = max(r.state.Sealed, seg.Head)
		}
	}
	var admitted []*stored
	for _, seg := range r.strangers {
		switch finished := slices.ContainsFunc(seg.Replaces, r.isGone) || len(seg.Replaces) == 0 && seg.Head <= r.state.Sealed; {
		case finished && r.upToDate && seg.Head <= listedHead:
			disowned = append(disowned, seg.ID)
		case finished:
			admitted = append(admitted, seg)
		}
	}
	for _, seg := range admitted {
		r.live[seg.ID] = seg
	}
	for _, seg := range slices.Collect(maps.Values(r.live)) {
		for _, id := range seg.Replaces {
			delete(r.live, id)
			delete(r.unreadable, id)
			disowned = slices.DeleteFunc(disowned, func(other segment.ID) bool { return other == id })
		}
	}
	return disowned
}

// settleMissing deals with the live segments that have no file.
func (s *Store) settleMissing(r *reconciliation, outdated bool) {
	for id, seg := range r.live {
		switch {
		case !seg.isLocal() || r.present[id]:
		case seg.isUploaded(): // the transaction that dropped the local copy was lost; listing finds the object again
			delete(r.live, id)
			r.state.Unlisted = true
		case outdated:
			delete(r.live, id)
		default:
			_ = s.files.noteFailure(id, pack.Damaged("the file is missing"))
		}
	}
}

// removeLeftovers deletes the files that are not live, but keeps as evidence any that may hold
// records of its own.
func (s *Store) removeLeftovers(r *reconciliation, discarded, disowned []segment.ID) (err error) {
	leftovers := discarded
	for id := range r.present {
		if seg := r.live[id]; seg == nil || !seg.isLocal() {
			leftovers = append(leftovers, id)
		}
	}
	for _, id := range leftovers {
		path, failure := id.Path(s.files.dir), error(nil)
		if cause := r.unreadable[id]; cause != nil && !r.upToDate {
			failure = s.evidence.Note(path, fmt.Sprintf("records of unknown devices and times are lost: %s is not in the catalog, and is %v", path, cause))
		}
		if failure == nil && (r.unreadable[id] != nil || slices.Contains(disowned, id)) {
			failure = s.evidence.Keep(path)
		}
		if failure == nil {
			failure = vfs.Remove(path)
		}
		err = errors.Join(err, failure)
	}
	if len(leftovers) > 0 {
		return errors.Join(err, vfs.SyncFolder(s.files.dir))
	}
	return nil
}
