package follow

import (
	"bytes"
	"os"
	"slices"
	"time"

	"edgelog/store"
)

const (
	// A file that rotation has renamed or deleted is read until it has been silent this long, since
	// its writer may still have it open. A deleted one holds its space meanwhile.
	renamedSilence = 5 * time.Minute
	deletedSilence = 5 * time.Second

	// A file that looks like a copy in the making waits for the original's truncation, until it has
	// been still for copyStill, or for copyPatience in all.
	copyStill    = 2 * time.Second
	copyPatience = time.Minute
)

// A move is a position, and the file in which it was found again.
type move struct {
	from place
	to   sighting
}

// locate finds out what has become of an open file.
func (s *scan) locate(f *file) {
	if f.wasTruncated() {
		s.orphans = append(s.orphans, f.place)
		f.startOver()
	}
	wasMatched := f.retire == 0
	f.due, f.retire = time.Now(), renamedSilence
	if path := s.matched[f.identity]; path != "" {
		f.path = path
		return
	}
	for _, other := range s.neighbours(f.path) {
		if identify(other) == f.identity {
			if wasMatched {
				s.moves = append(s.moves, move{f.place, other})
			}
			f.path = other.path
			return
		}
	}
	f.retire = deletedSilence
	// rsync, for one, replaces a file with a longer version of it.
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() || f.offset == 0 || s.held[identify(info)] {
		return
	}
	if longer, err := openFile(f.path); err == nil && longer.resume(&place{point: f.point, name: f.name, origin: f.origin}) {
		at := slices.Index(s.files, f)
		s.drop(f)
		s.hold(longer, at)
	} else if err == nil {
		_ = longer.Close()
	}
}

// settle looks for the file that holds a position's bytes: it has its old name, or rotation has
// renamed or copied it. It reports false if the file may yet turn up.
func (s *scan) settle(p place) bool {
	all := s.neighbours(p.path)
	if len(all) == 0 && len(s.orphans) <= maxFiles {
		return false // its disk may not be mounted yet
	}
	if p.offset == 0 {
		s.holdUnread(p)
		s.unsaved = append(s.unsaved, store.Position{Name: p.name}) // each of those gets a mark of its own
		return true
	}
	var candidates []sighting
	for _, found := range slices.Backward(all) {
		switch {
		case s.held[identify(found)]:
		case identify(found).inode == p.inode:
			candidates = slices.Insert(candidates, 0, found)
		case found.path == p.path, isRotationOf(p.path, found.path), isRotationOf(p.origin, found.path):
			candidates = append(candidates, found)
		}
	}
	unreadable := false
	for _, found := range candidates {
		if f := s.open(found); f == nil {
			unreadable = true
		} else if !f.resume(&p) {
			_ = f.Close()
		} else {
			if s.holdBeforeSuccessor(f); p.owner != f.owner { // another source may take it over too
				f.name, f.replaces = newName(), p.name
			}
			s.moves = append(s.moves, move{p, found})
			return true
		}
	}
	if !unreadable {
		s.unsaved = append(s.unsaved, store.Position{Name: p.name})
	}
	return !unreadable
}

// holdMissedRotations takes the files that were both begun and rotated while we were away or held back.
func (s *scan) holdMissedRotations(m move) {
	if m.to.path == m.from.path {
		return
	}
	for _, later := range s.neighbours(m.from.path) {
		if !isRotationOf(m.from.path, later.path) || shape(later.path) != shape(m.to.path) || !later.ModTime().After(m.to.ModTime()) ||
			s.held[identify(later)] {
			continue
		}
		if f := s.open(later); f != nil {
			f.origin = m.from.origin
			s.holdBeforeSuccessor(f)
		}
	}
}

// holdBeforeSuccessor has a rotated file read before the one that now has its name.
func (s *scan) holdBeforeSuccessor(f *file) {
	at := slices.IndexFunc(s.files, func(other *file) bool { return other.origin == f.origin && s.matched[other.identity] != "" })
	if at < 0 {
		at = len(s.files)
	}
	f.retire = renamedSilence
	s.hold(f, at)
}

// mayBeCopy is for logrotate's copytruncate, where the glob also matches the copy.
func (s *scan) mayBeCopy(found sighting) bool {
	since, seen := s.copies[identify(found)]
	if time.Since(found.ModTime()).Abs() > copyStill || seen && time.Since(since) > copyPatience {
		return false
	}
	return slices.ContainsFunc(s.files, func(original *file) bool {
		if original.offset == 0 || !isRotationOf(original.path, found.path) {
			return false
		}
		f, err := openFile(found.path)
		if err != nil {
			return false
		}
		defer func() { _ = f.Close() }()
		return bytes.HasPrefix(original.head, f.peek(0, int64(len(original.head))))
	})
}
