package follow

import (
	"bytes"
	"os"
	"slices"
	"time"

	"edgelog/store"
)

const (
	// A file that rotation has renamed or deleted is read until it has been idle this long, since its
	// writer may still have it open. A deleted one takes up disk space meanwhile, so it waits less.
	renamedIdleTime = 5 * time.Minute
	deletedIdleTime = 5 * time.Second

	// A file that seems to be a copy in progress is not read until the original is truncated, the copy
	// has been idle for copyIdleTime, or maxCopyWait has passed.
	copyIdleTime = 2 * time.Second
	maxCopyWait  = time.Minute
)

// A move is a position, and the file in which it was found again.
type move struct {
	from position
	to   foundFile
}

// locate finds out what has become of an open file.
func (s *scan) locate(f *file) {
	if f.wasTruncated() {
		s.orphans = append(s.orphans, f.position)
		f.startOver()
	}
	wasMatched := f.closeAfterIdle == 0
	f.due, f.closeAfterIdle = time.Now(), renamedIdleTime
	if path := s.matched[f.fileID]; path != "" {
		f.path = path
		return
	}
	for _, other := range s.filesBeside(f.path) {
		if idOf(other) == f.fileID {
			if wasMatched {
				s.moves = append(s.moves, move{f.position, other})
			}
			f.path = other.path
			return
		}
	}
	f.closeAfterIdle = deletedIdleTime
	// rsync, for one, replaces a file with a longer version of it.
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() || f.offset == 0 || s.tracked[idOf(info)] {
		return
	}
	if longer, err := openFile(f.path); err == nil && longer.resume(&position{checkpoint: f.checkpoint, name: f.name, origin: f.origin}) {
		at := slices.Index(s.files, f)
		s.drop(f)
		s.track(longer, at)
	} else if err == nil {
		_ = longer.Close()
	}
}

// findOrphan looks for the file that a position belongs to, under its old name or under one that
// rotation gave to it or its copy. It reports false if the position must be kept, since the file may yet appear.
func (s *scan) findOrphan(p position) bool {
	all := s.filesBeside(p.path)
	if len(all) == 0 && len(s.orphans) <= maxFiles {
		return false // its disk may not be mounted yet
	}
	if p.offset == 0 {
		s.trackUnread(p)
		s.unsaved = append(s.unsaved, store.Position{Name: p.name}) // each of those files gets its own placeholder
		return true
	}
	var candidates []foundFile
	for _, found := range slices.Backward(all) {
		switch {
		case s.tracked[idOf(found)]:
		case idOf(found).inode == p.inode:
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
			s.trackBeforeSuccessor(f)
			if p.owner != f.owner { // another source may take it over too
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

// trackMissedRotations opens the files that were both created and rotated while the source was stopped or behind.
func (s *scan) trackMissedRotations(m move) {
	if m.to.path == m.from.path {
		return
	}
	for _, later := range s.filesBeside(m.from.path) {
		if !isRotationOf(m.from.path, later.path) || rotationScheme(later.path) != rotationScheme(m.to.path) || !later.ModTime().After(m.to.ModTime()) ||
			s.tracked[idOf(later)] {
			continue
		}
		if f := s.open(later); f != nil {
			f.origin = m.from.origin
			s.trackBeforeSuccessor(f)
		}
	}
}

// trackBeforeSuccessor queues a rotated file to be read before the one that now has its name.
func (s *scan) trackBeforeSuccessor(f *file) {
	at := slices.IndexFunc(s.files, func(other *file) bool { return other.origin == f.origin && s.matched[other.fileID] != "" })
	if at < 0 {
		at = len(s.files)
	}
	f.closeAfterIdle = renamedIdleTime
	s.track(f, at)
}

// mayBeCopy is for logrotate's copytruncate, where the glob also matches the copy.
func (s *scan) mayBeCopy(found foundFile) bool {
	since, seen := s.copies[idOf(found)]
	if time.Since(found.ModTime()).Abs() > copyIdleTime || seen && time.Since(since) > maxCopyWait {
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
