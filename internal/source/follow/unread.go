package follow

import (
	"os"
	"strings"

	"edgelog/store"
)

// A file of which nothing is stored has no bytes to be known by. Its position is a mark: its inode,
// which finds it once it is renamed, and a time, which tells its copies from earlier rotations.

// markUnread gives a position to each file that has none.
func (s *scan) markUnread() {
	for _, f := range s.files {
		if f.offset > 0 || f.marked {
			continue
		}
		for _, other := range s.neighbours(f.path) {
			if other.path == f.path || isRotationOf(f.path, other.path) {
				f.since = max(f.since, other.ModTime().UnixNano())
			}
		}
		s.mark(f)
	}
}

func (w *follower) mark(f *file) {
	f.marked, w.unsaved = true, append(w.unsaved, f.position(f.encode())...)
}

// forget drops the position of a file that is done with. Its successor's mark must not find it again.
func (w *follower) forget(done *file) {
	w.unsaved = append(w.unsaved, done.position(nil)...)
	info, err := done.Stat()
	for _, f := range w.files {
		if err == nil && f != done && f.origin == done.origin && f.offset == 0 && info.ModTime().UnixNano() > f.since {
			f.since = info.ModTime().UnixNano()
			w.mark(f)
		}
	}
}

// savePositions stores those that come with no records. Nothing else would find a marked file
// again, so they are synced at once.
func (w *follower) savePositions() error {
	if len(w.unsaved) == 0 {
		return nil
	}
	batch := store.Batch{Positions: w.unsaved}
	w.unsaved = nil
	defer w.feed.Hurry()
	return w.feed.Write(batch, nil)
}

// holdUnread takes the file of a mark, and the copies that rotation has made of it. The test for a copy
// is strict, since app-2.log beside app.log may be another program's.
func (s *scan) holdUnread(mark place) {
	current, err := os.Stat(mark.path)
	hasChanged := err != nil || current.ModTime().UnixNano() > mark.since
	for _, found := range s.neighbours(mark.path) {
		id, isRotation := identify(found), isRotationOf(mark.path, found.path) || isRotationOf(mark.origin, found.path)
		isSame := id.inode == mark.inode && (isRotation || found.path == mark.path)
		isCopy := hasChanged && isRotation && strings.HasPrefix(found.path, mark.path) && found.ModTime().UnixNano() > mark.since && s.matched[id] == ""
		if s.held[id] || !isSame && !isCopy {
			continue
		}
		if f := s.open(found); f != nil {
			f.origin = mark.origin
			if s.holdBeforeSuccessor(f); isSame {
				s.moves = append(s.moves, move{mark, found})
			}
		}
	}
}
