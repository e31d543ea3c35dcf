package store

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// Rewriting a home's objects can take days, and the folder may be lost meanwhile. So each erasure
// first leaves a notice there, from which a restore takes it up. It is doomed when the erasure is done.

// NoticeFolder, after a home's prefix, starts the names of its notices. No stream's folder starts with a dot.
const NoticeFolder = ".deleting/"

// A Notice is the object that tells of one erasure in one home.
type Notice struct {
	Object
	Content []byte
	Err     error // why it has none, if its tier would not give it
}

// Notices lists those that should be in the tiers. Call BeginNotice and then put each, while no doomed
// object is being deleted.
func (s *Store) Notices() (notices []Notice) {
	for _, e := range s.currentErasures() {
		byHome := map[Home][]segment.ID{}
		for _, seg := range s.objectsUnder(e) {
			if !seg.Object.Borrowed {
				byHome[seg.Object.home()] = append(byHome[seg.Object.home()], seg.ID)
			}
		}
		for home, ids := range byHome {
			slices.Sort(ids)
			notices = append(notices, Notice{Object: e.noticeIn(home), Content: packJSON(&[]*erasure{{Filter: e.Filter, Segments: ids}})})
		}
	}
	return notices
}

// ErasingObjects reports that objects may still hold deleted records.
func (s *Store) ErasingObjects() bool {
	return slices.ContainsFunc(s.currentErasures(), func(e *erasure) bool { return len(s.objectsUnder(e)) > 0 })
}

func (s *Store) objectsUnder(e *erasure) []*stored {
	return slices.DeleteFunc(slices.Clone(s.currentSegments()), func(seg *stored) bool { return seg.Object == nil || !e.appliesTo(seg.ID) })
}

// isBorrowed reports that the erasure is another folder's, whose objects this one has not taken over.
func (e *erasure) isBorrowed() bool { return len(e.Notices) == 1 && e.Notices[0].Borrowed }

func (e *erasure) noticeIn(home Home) Object {
	return Object{Tier: home.Tier, Name: fmt.Sprintf("%s%s%016x", home.Prefix, NoticeFolder, xxh3.HashString(e.Filter))}
}

// BeginNotice records that a notice may be in its tier. It reports false if its erasure is done.
func (s *Store) BeginNotice(notice Object) (isWanted bool, err error) {
	s.merging.Lock()
	defer s.merging.Unlock()
	erasures := slices.Clone(s.currentErasures())
	i := slices.IndexFunc(erasures, func(e *erasure) bool { return e.noticeIn(notice.home()) == notice })
	if i < 0 || slices.Contains(erasures[i].Notices, notice) {
		return i >= 0, nil
	}
	erasures[i] = new(*erasures[i])
	erasures[i].Notices = append(slices.Clip(erasures[i].Notices), notice)
	return true, s.saveErasures(erasures)
}

// TakeUp goes on with the erasure of a notice, once its home is restored. Doing so again changes only
// whether the notice is Borrowed.
func (s *Store) TakeUp(notice Notice) error {
	if notice.Err != nil {
		return notice.Err
	}
	var told []*erasure
	if err := unpackJSON(notice.Content, &told); err != nil {
		return err
	} else if len(told) != 1 || told[0] == nil {
		return pack.Damaged("it is not one deletion")
	}
	e := told[0]
	if _, err := s.readFilter(e.Filter); err != nil {
		return err
	}
	slices.Sort(e.Segments)
	e.Notices = []Object{{Tier: notice.Tier, Name: notice.Name, Borrowed: notice.Borrowed}}
	s.merging.Lock()
	defer s.merging.Unlock()
	defer signal(s.changed)
	for _, seg := range s.objectsUnder(e) {
		e.Head = max(e.Head, seg.Head)
	}
	others := slices.DeleteFunc(slices.Clone(s.currentErasures()), func(known *erasure) bool {
		return known.isBorrowed() && known.Notices[0].Name == notice.Name
	})
	if slices.ContainsFunc(others, func(known *erasure) bool { return slices.Contains(known.Notices, e.noticeIn(notice.home())) }) {
		return nil // it is this folder's own
	}
	return s.saveErasures(append(others, e))
}

// doomNotices leaves out those in tiers that were forgotten.
func (s *Store) doomNotices(notices []Object) error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	var dooms []doom
	for _, notice := range notices {
		if d := (doom{Object: notice}); slices.Contains(s.catalog.homes, notice.home()) && !slices.Contains(s.catalog.doomed, d) {
			dooms = append(dooms, d)
		}
	}
	return s.addDoomed(dooms...)
}
