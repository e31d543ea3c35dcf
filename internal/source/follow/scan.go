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
	matched  map[identity]string // the path of each file that a glob matches
	held     map[identity]bool
	listings map[string][]sighting // by folder
	problems map[string]error      // by path
	moves    []move
}

func (w *follower) scan() {
	s := scan{follower: w, matched: map[identity]string{}, held: map[identity]bool{}, listings: map[string][]sighting{}, problems: map[string]error{}}
	w.scanDue = time.Time{}
	sightings := s.sight()
	for _, f := range w.files {
		s.held[f.identity] = true
	}
	for _, f := range slices.Clone(w.files) {
		s.locate(f)
	}
	w.orphans = slices.DeleteFunc(w.orphans, s.settle)
	for _, m := range s.moves { // only now, as a later rotation may have had a position of its own
		s.holdMissedRotations(m)
	}
	s.holdNew(sightings)
	for _, f := range w.files {
		if s.matched[f.identity] != "" {
			f.retire = 0
		}
	}
	s.markUnread()
	s.report()
	w.watch()
}

// sight lists what the globs match, oldest first.
func (s *scan) sight() (sightings []sighting) {
	for _, g := range s.globs {
		paths, _ := filepath.Glob(g.pattern)
		for _, origin := range paths {
			path, err := filepath.EvalSymlinks(origin)
			if err != nil || isExcluded(origin, s.source.Exclude) || strings.HasPrefix(path, s.data+"/") {
				continue
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				sightings, s.matched[identify(info)] = append(sightings, sighting{origin, path, info}), path
			}
		}
	}
	slices.SortStableFunc(sightings, oldestFirst)
	return sightings
}

func (s *scan) neighbours(path string) []sighting {
	folder := filepath.Dir(path)
	if _, listed := s.listings[folder]; !listed {
		s.listings[folder] = plainFiles(folder)
	}
	return s.listings[folder]
}

func (s *scan) holdNew(sightings []sighting) {
	copies := map[identity]time.Time{}
	for _, found := range sightings {
		switch id := identify(found); {
		case !found.Mode().IsRegular():
			s.problems[found.origin] = s.attach(found)
		case s.held[id]:
		case s.mayBeCopy(found):
			if copies[id] = s.copies[id]; copies[id].IsZero() {
				copies[id] = time.Now()
			}
			s.scanWithin(copyStill)
		default:
			if f := s.open(found); f != nil {
				f.origin = found.origin
				s.hold(f, len(s.files))
			}
		}
	}
	s.copies = copies
}

func (s *scan) hold(f *file, at int) {
	f.owner, f.device = s.source.Title(), s.deviceOf(f.origin)
	s.files, s.held[f.identity] = slices.Insert(s.files, at, f), true
}

// open returns nil if it cannot, or if the path has come to name another file since it was sighted.
func (s *scan) open(found sighting) *file {
	if len(s.files) >= maxFiles {
		s.problems["*"] = fmt.Errorf("more than %d files match, and the rest wait: narrow paths, or remove old files", maxFiles)
		return nil
	}
	f, err := openFile(found.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.problems[found.path] = cannotFollow(found.path, err)
	} else if err != nil || f.identity != identify(found) {
		if s.scanWithin(retryAfter); f != nil {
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
