package follow

import (
	"os"
	"strings"

	"edgelog/store"
)

// A file of which nothing is stored yet cannot be recognised by a hash of its bytes. So its position is a
// placeholder, with an inode to find it after a rename, and a time to tell its copies from earlier rotations.

// addPlaceholders gives a position to each file that has none.
func (s *scan) addPlaceholders() {
	for _, f := range s.files {
		if f.offset > 0 || f.hasPlaceholder {
			continue
		}
		for _, other := range s.filesBeside(f.path) {
			if other.path == f.path || isRotationOf(f.path, other.path) {
				f.since = max(f.since, other.ModTime().UnixNano())
			}
		}
		s.addPlaceholder(f)
	}
}

func (w *follower) addPlaceholder(f *file) {
	f.hasPlaceholder, w.unsaved = true, append(w.unsaved, f.positionUpdates(f.encode())...)
}

// forget drops the position of a file that was read to its end. It moves the time of its successor's
// placeholder forward, so that the finished file is not taken for a copy of the successor.
func (w *follower) forget(done *file) {
	w.unsaved = append(w.unsaved, done.positionUpdates(nil)...)
	info, err := done.Stat()
	for _, f := range w.files {
		if err == nil && f != done && f.origin == done.origin && f.offset == 0 && info.ModTime().UnixNano() > f.since {
			f.since = info.ModTime().UnixNano()
			w.addPlaceholder(f)
		}
	}
}

// savePositions stores the positions that come with no records. They are synced at once, since only its
// placeholder can find an unread file again after a rotation.
func (w *follower) savePositions() error {
	if len(w.unsaved) == 0 {
		return nil
	}
	batch := store.Batch{Positions: w.unsaved}
	w.unsaved = nil
	defer w.feed.Hurry()
	return w.feed.Write(batch, nil)
}

// trackUnread opens the file of a placeholder, and the copies that rotation has made of it. The test for
// a copy is strict, since app-2.log beside app.log may be another program's.
func (s *scan) trackUnread(placeholder position) {
	current, err := os.Stat(placeholder.path)
	hasChanged := err != nil || current.ModTime().UnixNano() > placeholder.since
	for _, found := range s.filesBeside(placeholder.path) {
		id, isRotation := idOf(found), isRotationOf(placeholder.path, found.path) || isRotationOf(placeholder.origin, found.path)
		isSame := id.inode == placeholder.inode && (isRotation || found.path == placeholder.path)
		isCopy := hasChanged && isRotation && strings.HasPrefix(found.path, placeholder.path) && found.ModTime().UnixNano() > placeholder.since && s.matched[id] == ""
		if s.tracked[id] || !isSame && !isCopy {
			continue
		}
		if f := s.open(found); f != nil {
			f.origin = placeholder.origin
			s.trackBeforeSuccessor(f)
			if isSame {
				s.moves = append(s.moves, move{placeholder, found})
			}
		}
	}
}
