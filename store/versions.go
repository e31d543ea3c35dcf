package store

import (
	"slices"

	"edgelog/internal/storage/segment"
)

// A deletion or a repair writes a new version of an uploaded segment, which names the older ones in
// its Formerly. When another folder did that, a listing can bring two versions together in this one.

// keepOneVersion leaves one version of each segment, and returns the dooms of the older ones that it
// left out. The newest wins, except that another folder's work never costs this one a record that it
// took itself and still has.
func keepOneVersion(segments []*stored, listed []Object) (kept []*stored, replaced []doom) {
	isListed, isListedHome := map[address]bool{}, map[Home]bool{}
	for _, object := range listed {
		isListed[object.address()], isListedHome[object.home()] = true, true
	}
	newer := map[segment.ID]*stored{}
	for _, seg := range segments {
		for _, id := range seg.Formerly {
			newer[id] = seg
		}
	}
	givesWay := func(old *stored) bool {
		if newer[old.ID] == nil || old.isLocal() {
			return false
		}
		isGone := isListedHome[old.Object.home()] && !isListed[old.Object.address()]
		return isGone || old.Origin != 0 || newer[old.ID].Origin == 0
	}
	stays := map[segment.ID]bool{}
	for _, seg := range segments {
		if givesWay(seg) {
			replaced = append(replaced, doomOf(seg))
		} else {
			kept, stays[seg.ID] = append(kept, seg), true
		}
	}
	return slices.DeleteFunc(kept, func(seg *stored) bool {
		return !seg.isLocal() && slices.ContainsFunc(seg.Formerly, func(id segment.ID) bool { return stays[id] })
	}), replaced
}

// extendErasures applies each of this folder's erasures to the new versions of its segments, whose
// writer knew nothing of it. It needs the merging lock.
func (s *Store) extendErasures(found map[segment.ID]*stored) error {
	erasures := slices.Clone(s.currentErasures())
	for i, e := range erasures {
		var more []segment.ID
		for _, seg := range found {
			if !e.isBorrowed() && !e.appliesTo(seg.ID) && slices.ContainsFunc(seg.Formerly, e.appliesTo) {
				more = append(more, seg.ID)
			}
		}
		if more != nil {
			erasures[i] = new(*e)
			erasures[i].Segments = slices.Sorted(slices.Values(append(more, e.Segments...)))
		}
	}
	if slices.Equal(erasures, s.currentErasures()) {
		return nil
	}
	return s.saveErasures(erasures)
}
