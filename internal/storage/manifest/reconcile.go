package manifest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A reconciliation decides which segments are live, from what the catalog lists and which files there are.
//
// The files that a seal or merge wrote count only once some of its input is gone, since until then
// there may have been more to write.
type reconciliation struct {
	live    map[segment.ID]*Segment
	present map[segment.ID]bool // as a file
	state   catalogState

	unlisted   []*Segment           // the files that the catalog does not list
	unreadable map[segment.ID]error // more of those

	// upToDate says that the catalog missed no change, so what it does not list was meant to be deleted.
	upToDate bool
}

// reconcile adds the live segments to a version that has the side files' contents, and makes it current.
func (m *Manifest) reconcile(v *Version, listed *catalogContents, logs []uint32) error {
	v.cold = &listed.cold
	v, err := v.withEntries(listed.segments, listed.format1Directories)
	if err != nil {
		return err
	}
	m.versions.set(v)
	r := reconciliation{state: listed.catalogState, present: map[segment.ID]bool{}, unreadable: map[segment.ID]error{}}
	entries, err := os.ReadDir(m.options.Files.Dir())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if id, ok := segment.ParseName(entry.Name()); ok {
			r.present[id] = true
		}
	}
	_, err = os.Lstat(m.catalog.file.path)
	isNewFolder := err != nil && len(logs)+len(r.present) == 0
	discarded := r.takeOut(v.Discarded())
	if err := r.describeUnlisted(v, m.options.Files.Dir()); err != nil {
		return err
	}
	known := r.entriesInQuestion(v)
	r.live = maps.Clone(known)
	for id := range v.Discarded() {
		delete(r.live, id)
	}

	// A catalog that missed a seal may have missed merges and uploads too, so it is as good as lost.
	missedSeal := len(logs) > 0 && logs[0] > r.state.Sealed+1
	if missedSeal {
		r.state.Sealed = logs[0] - 1
	}
	if missedSeal || m.catalog.file.lost {
		r.state.NeedsListing = r.state.NeedsListing || len(v.Homes) > 0 || !m.homesSaved && !isNewFolder
	}
	r.upToDate = !missedSeal && !m.catalog.file.lost && len(logs) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(known)), r.isGone)
	strays := r.admitFinished(logs)
	m.removeDrafts()
	m.options.Problems.Set("discard", m.deleteReplacedObjects(v, known, r.live))
	m.settleMissing(&r, missedSeal)

	changes := differences(known, r.live)
	after, failure := v.withEntries(changes, nil)
	after.Sealed, after.sealedAtOpen, after.NeedsListing = r.state.Sealed, r.state.Sealed, r.state.NeedsListing
	if !m.homesSaved {
		m.restoreHomes(after)
	}
	if m.catalog.file.lost || r.state != listed.catalogState || len(changes) > 0 {
		m.options.Problems.Set("catalog", errors.Join(failure, m.saveCatalog(after, changes)))
	}
	m.versions.set(after)
	m.options.Problems.Set("remove", m.removeLeftovers(&r, discarded, strays))
	return nil
}

// differences gives the entries that turn one set of segments into another.
func differences(before, after map[segment.ID]*Segment) map[segment.ID]*Segment {
	entries := maps.Clone(after)
	for id, seg := range before {
		if after[id] == seg {
			delete(entries, id)
		} else {
			entries[id] = after[id]
		}
	}
	return entries
}

// entriesInQuestion gives the local entries, and the cold ones that an interrupted edit may concern. The
// other cold entries stay as they are, so that a start does not hold them all.
func (r *reconciliation) entriesInQuestion(v *Version) map[segment.ID]*Segment {
	mayLeave := v.Discarded()
	for _, seg := range slices.Concat(v.local, r.unlisted) {
		for _, id := range seg.Replaces {
			mayLeave[id] = true
		}
	}
	hasFile := func(id segment.ID) bool { return r.present[id] }
	entries := map[segment.ID]*Segment{}
	for seg := range v.All() {
		if seg.IsLocal() || mayLeave[seg.ID] || hasFile(seg.ID) || slices.ContainsFunc(seg.Replaces, hasFile) {
			entries[seg.ID] = seg
		}
	}
	return entries
}

// takeOut passes over the files of the segments that were discarded, and returns those that are still there.
func (r *reconciliation) takeOut(discarded map[segment.ID]bool) (files []segment.ID) {
	for id := range discarded {
		if r.present[id] {
			files = append(files, id)
			delete(r.present, id)
		}
	}
	return files
}

func (r *reconciliation) describeUnlisted(v *Version, dir string) error {
	for id := range r.present {
		if v.Has(id) {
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
			r.unlisted = append(r.unlisted, segmentOf(file))
		}
	}
	return nil
}

// isGone reports that a segment is neither a file nor listed as only cold.
func (r *reconciliation) isGone(id segment.ID) bool {
	return !r.present[id] && (r.live[id] == nil || r.live[id].IsLocal())
}

// admitFinished makes the unlisted outputs of finished seals and merges live, in place of their inputs.
// It returns the strays: files that look finished, but that an up-to-date catalog would have listed.
func (r *reconciliation) admitFinished(logs []uint32) (strays []segment.ID) {
	listedHead := r.state.Sealed
	for _, seg := range r.unlisted {
		if slices.ContainsFunc(seg.Replaces, r.isGone) || len(seg.Replaces) == 0 && !slices.Contains(logs, seg.Head) {
			r.state.Sealed = max(r.state.Sealed, seg.Head)
		}
	}
	var admitted []*Segment
	for _, seg := range r.unlisted {
		isFinished := slices.ContainsFunc(seg.Replaces, r.isGone) || len(seg.Replaces) == 0 && seg.Head <= r.state.Sealed
		if isFinished && r.upToDate && seg.Head <= listedHead {
			strays = append(strays, seg.ID)
		} else if isFinished {
			admitted = append(admitted, seg)
		}
	}
	isListed := map[segment.ID]bool{}
	for id := range r.live {
		isListed[id] = true
	}
	for _, seg := range admitted {
		r.live[seg.ID] = seg
	}
	for _, seg := range slices.Collect(maps.Values(r.live)) {
		for _, id := range seg.Replaces {
			// A merge's output and inputs change in one edit. So if the catalog lists both, or the output is
			// another folder's object, that merge was done in a copy of this folder, and may have had other outputs.
			if isListed[seg.ID] && (isListed[id] || !seg.IsLocal() && seg.Origin != 0) {
				continue
			}
			delete(r.live, id)
			delete(r.unreadable, id)
			strays = slices.DeleteFunc(strays, func(stray segment.ID) bool { return stray == id })
		}
	}
	return strays
}

// deleteReplacedObjects adds pending deletions for the objects of segments that were rewritten just before a crash.
func (m *Manifest) deleteReplacedObjects(v *Version, listed, live map[segment.ID]*Segment) error {
	deletions, known := slices.Clone(v.PendingDeletions), v.Discarded()
	for _, seg := range live {
		for _, id := range seg.Replaces {
			if old := listed[id]; old != nil && old.Object != nil && live[id] == nil && !known[id] {
				deletions, known[id] = append(deletions, PendingDeletionOf(old)), true
			}
		}
	}
	_, err := m.storeDeletions(&Edit{PendingDeletions: deletions}, v)
	return err
}

// settleMissing deals with the live segments that have no file.
func (m *Manifest) settleMissing(r *reconciliation, missedSeal bool) {
	for id, seg := range r.live {
		switch {
		case !seg.IsLocal() || r.present[id]:
		case seg.IsUploaded(): // the transaction that dropped the local copy was lost; listing finds the object again
			delete(r.live, id)
			r.state.NeedsListing = true
		case missedSeal:
			delete(r.live, id)
		default:
			_ = m.options.Files.NoteFailure(id, pack.Damaged("the file is missing"))
		}
	}
}

// removeLeftovers deletes the files that are not live, but keeps as evidence any that may hold
// records of its own.
func (m *Manifest) removeLeftovers(r *reconciliation, discarded, strays []segment.ID) (failures error) {
	leftovers := discarded
	for id := range r.present {
		if seg := r.live[id]; seg == nil || !seg.IsLocal() {
			leftovers = append(leftovers, id)
		}
	}
	if len(leftovers) == 0 {
		return nil
	}
	for _, id := range leftovers {
		var err error
		path, damage := m.options.Files.Path(id), r.unreadable[id]
		if damage != nil && !r.upToDate {
			err = m.options.Evidence.Note(path, fmt.Sprintf("records of unknown devices and times are lost: %s is not in the catalog, and is %v", path, damage))
		}
		if err == nil && (damage != nil || slices.Contains(strays, id)) {
			err = m.options.Evidence.Keep(path)
		}
		if err == nil {
			err = m.options.FS.Remove(path)
		}
		failures = errors.Join(failures, err)
	}
	return errors.Join(failures, m.options.FS.SyncFolder(m.options.Files.Dir()))
}
