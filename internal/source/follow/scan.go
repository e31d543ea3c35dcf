package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A scan brings the open files in line with what is on the disk.
type scan struct {
	*follower
	matched  map[fileID]string // the path of each file that a glob matches
	tracked  map[fileID]bool
	listings map[string][]foundFile // by folder
	problems map[string]error       // by path
	moves    []move
}

func (w *follower) scan() {
	s := scan{follower: w, matched: map[fileID]string{}, tracked: map[fileID]bool{}, listings: map[string][]foundFile{}, problems: map[string]error{}}
	w.scanDue = time.Time{}
	matches := s.listMatches()
	for _, f := range w.files {
		s.tracked[f.fileID] = true
	}
	for _, f := range slices.Clone(w.files) {
		s.locate(f)
	}
	w.orphans = slices.DeleteFunc(w.orphans, s.findOrphan)
	for _, m := range s.moves { // only now, as a later rotation may have had a position of its own
		s.trackMissedRotations(m)
	}
	s.trackNew(matches)
	for _, f := range w.files {
		if s.matched[f.fileID] != "" {
			f.closeAfterIdle = 0
		}
	}
	s.addPlaceholders()
	s.report()
	w.watch()
}

// listMatches lists what the globs match, oldest first.
func (s *scan) listMatches() (matches []foundFile) {
	for _, g := range s.globs {
		paths, _ := filepath.Glob(g.pattern)
		for _, origin := range paths {
			path, err := filepath.EvalSymlinks(origin)
			if err != nil || isExcluded(origin, s.source.Exclude) || strings.HasPrefix(path, s.data+"/") {
				continue
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				matches, s.matched[idOf(info)] = append(matches, foundFile{origin, path, info}), path
			}
		}
	}
	slices.SortStableFunc(matches, oldestFirst)
	return matches
}

func (s *scan) filesBeside(path string) []foundFile {
	folder := filepath.Dir(path)
	if _, listed := s.listings[folder]; !listed {
		s.listings[folder] = plainFiles(folder)
	}
	return s.listings[folder]
}

func (s *scan) trackNew(matches []foundFile) {
	copies := map[fileID]time.Time{}
	for _, found := range matches {
		switch id := idOf(found); {
		case !found.Mode().IsRegular():
			s.problems[found.origin] = s.attach(found)
		case s.tracked[id]:
		case s.mayBeCopy(found):
			copies[id] = s.copies[id]
			if copies[id].IsZero() {
				copies[id] = time.Now()
			}
			s.scanWithin(copyIdleTime)
		default:
			if f := s.open(found); f != nil {
				f.origin = found.origin
				s.track(f, len(s.files))
			}
		}
	}
	s.copies = copies
}

func (s *scan) track(f *file, at int) {
	f.owner, f.device = s.source.Title(), s.deviceOf(f.origin)
	s.files, s.tracked[f.fileID] = slices.Insert(s.files, at, f), true
}

// open returns nil if it fails, or if the path names another file than when it was listed.
func (s *scan) open(found foundFile) *file {
	if len(s.files) >= maxFiles {
		s.problems["*"] = fmt.Errorf("more than %d files match, and the rest wait: narrow paths, or remove old files", maxFiles)
		return nil
	}
	f, err := openFile(found.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.problems[found.path] = cannotFollow(found.path, err)
	} else if err != nil || f.fileID != idOf(found) {
		s.scanWithin(retryAfter)
		if f != nil {
			_ = f.Close()
		}
		return nil
	}
	return f
}

func (s *scan) report() {
	for path := range s.reported {
		if s.problems[path] == nil {
			s.feed.Problem(path, nil)
		}
	}
	for path, err := range s.problems {
		s.feed.Problem(path, err)
	}
	s.reported = s.problems
}
