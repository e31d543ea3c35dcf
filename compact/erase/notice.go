package erase

import (
	"context"
	"iter"
	"slices"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// Rewriting a home's objects can take days, and the folder may be lost meanwhile. So each tombstone is
// first copied there as a notice, from which a restore takes it up. The notice is deleted with the tombstone.

// Notices lists those that should be in the tiers. Call BeginNotice and then put each, while no object
// is being deleted.
func Notices(v *manifest.Version) (notices []manifest.Notice) {
	for _, t := range v.Tombstones {
		byHome := map[manifest.Home][]segment.ID{}
		for seg := range uploadedUnder(v, t) {
			if !seg.Object.Borrowed {
				byHome[seg.Object.Home()] = append(byHome[seg.Object.Home()], seg.ID)
			}
		}
		for home, ids := range byHome {
			notices = append(notices, t.NoticeFor(home, ids))
		}
	}
	return notices
}

// InObjects reports that objects may still hold deleted records.
func InObjects(v *manifest.Version) bool {
	for _, t := range v.Tombstones {
		for range uploadedUnder(v, t) {
			return true
		}
	}
	return false
}

func uploadedUnder(v *manifest.Version, t *manifest.Tombstone) iter.Seq[*manifest.Segment] {
	return func(yield func(*manifest.Segment) bool) {
		for seg := range v.Within(t.AppliesToChunk) {
			if seg.Object != nil && t.AppliesTo(seg.ID) && !yield(seg) {
				return
			}
		}
	}
}

// BeginNotice records that a notice may be in its tier. It reports false if its tombstone has gone.
func BeginNotice(ctx context.Context, m *manifest.Manifest, notice manifest.Object) (isWanted bool, err error) {
	err = m.Apply(ctx, func(e *manifest.Edit) error {
		at := slices.IndexFunc(e.Tombstones, func(t *manifest.Tombstone) bool { return t.NoticeIn(notice.Home()) == notice })
		isWanted = at >= 0
		if isWanted && !slices.Contains(e.Tombstones[at].Notices, notice) {
			t := *e.Tombstones[at]
			t.Notices = append(slices.Clip(t.Notices), notice)
			e.Tombstones[at] = &t
		}
		return nil
	})
	return isWanted, err
}

// TakeUp goes on with the deletion in a notice, once its home is restored. Doing so again changes only
// whether the notice is Borrowed.
func TakeUp(ctx context.Context, m *manifest.Manifest, notice manifest.Notice) error {
	told, err := notice.Tombstone()
	if err != nil {
		return err
	}
	if _, err := m.Current().ReadFilter(told.Filter); err != nil {
		return err
	}
	return m.Apply(ctx, func(e *manifest.Edit) error {
		others := slices.DeleteFunc(slices.Clone(e.Tombstones), func(known *manifest.Tombstone) bool {
			return known.IsBorrowed() && known.Notices[0].Name == notice.Name
		})
		isOwn := slices.ContainsFunc(others, func(known *manifest.Tombstone) bool {
			return slices.Contains(known.Notices, told.NoticeIn(notice.Home()))
		})
		if isOwn {
			return nil
		}
		t := told
		for seg := range uploadedUnder(e.Base, &t) {
			t.Head = max(t.Head, seg.Head)
		}
		e.Tombstones = append(others, &t)
		return nil
	})
}

// deleteNotices leaves out those in tiers that were forgotten.
func deleteNotices(e *manifest.Edit, t *manifest.Tombstone) {
	for _, notice := range t.Notices {
		if d := (manifest.PendingDeletion{Object: notice}); slices.Contains(e.Homes, notice.Home()) && !slices.Contains(e.PendingDeletions, d) {
			e.PendingDeletions = append(e.PendingDeletions, d)
		}
	}
}
