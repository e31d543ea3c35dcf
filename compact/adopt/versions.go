package adopt

import (
	"cmp"
	"slices"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// A deletion or a repair writes a new version of an uploaded segment, which names the older ones in
// its Formerly. When another folder did that, a listing can bring two versions together in this one.

// keepOneVersion picks one version of each segment to stay, and returns deletions for the older ones that
// do not. The newest wins, except that another folder's work never costs this one a record that it
// took itself and still has. In a restore, a local segment stays beside its newer version, for dropShared to compare.
func keepOneVersion(segments []*manifest.Segment, listed []manifest.Object, isRestore bool) (stays map[segment.ID]bool, replaced []manifest.PendingDeletion) {
	isListed, isListedHome := map[manifest.Address]bool{}, map[manifest.Home]bool{}
	for _, object := range listed {
		isListed[object.Address()], isListedHome[object.Home()] = true, true
	}
	slices.SortFunc(segments, func(a, b *manifest.Segment) int { return cmp.Compare(a.ID, b.ID) }) // so that each run decides alike
	newer := map[segment.ID]*manifest.Segment{}
	for _, seg := range segments {
		for _, id := range seg.Formerly {
			newer[id] = seg
		}
	}
	givesWay := func(old *manifest.Segment) bool {
		if newer[old.ID] == nil || old.IsLocal() {
			return false
		}
		isGone := isListedHome[old.Object.Home()] && !isListed[old.Object.Address()]
		return isGone || old.Origin != 0 || newer[old.ID].Origin == 0
	}
	isKept, keepsOutNewer := map[segment.ID]bool{}, map[segment.ID]bool{}
	for _, seg := range segments {
		if givesWay(seg) {
			replaced = append(replaced, manifest.PendingDeletionOf(seg))
		} else {
			isKept[seg.ID] = true
			keepsOutNewer[seg.ID] = !isRestore || !seg.IsLocal() || seg.Origin != 0 || seg.Object != nil && isListed[seg.Object.Address()]
		}
	}
	stays = map[segment.ID]bool{}
	for _, seg := range segments {
		hasKeptFormer := slices.ContainsFunc(seg.Formerly, func(id segment.ID) bool { return keepsOutNewer[id] })
		stays[seg.ID] = isKept[seg.ID] && (seg.IsLocal() || !hasKeptFormer)
	}
	return stays, replaced
}

// extendTombstones applies each of this folder's tombstones to the new versions of its segments, whose
// writer knew nothing of it.
func extendTombstones(e *manifest.Edit, added []*manifest.Segment) {
	for i, t := range e.Tombstones {
		var more []segment.ID
		for _, seg := range added {
			if !t.IsBorrowed() && !t.AppliesTo(seg.ID) && slices.ContainsFunc(seg.Formerly, t.AppliesTo) {
				more = append(more, seg.ID)
			}
		}
		if more != nil {
			e.Tombstones[i] = new(*t)
			e.Tombstones[i].Segments = slices.Sorted(slices.Values(append(more, t.Segments...)))
		}
	}
}
