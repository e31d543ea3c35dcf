package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/wal"
	"edgelog/internal/vfs"
)

// recover brings the catalog, the segment files and the logs into agreement. After a clean close it
// writes nothing. It also writes nothing before it knows that no file is of a newer format, and no
// write that fails stops it.
func (s *Store) recover() error {
	logs, err := wal.List(s.path(logsName))
	for _, serial := range logs {
		err = errors.Join(err, wal.CheckVersion(wal.Path(s.path(logsName), serial)))
	}
	if err != nil {
		return err
	}
	s.evidence = evidence.Open(s.path(DamagedFolder), s.options.Log)
	if err := errors.Join(s.loadErasures(), s.loadCatalog()); err != nil {
		return err
	}
	if err := s.reconcile(logs); err != nil {
		return err
	}
	for _, serial := range logs {
		if err := s.replay(serial); err != nil {
			return err
		}
	}
	// Only the last head can go on, and only if its log is whole and its records are safe.
	if last := len(s.heads) - 1; last < 0 {
		s.heads = []*head{{serial: s.catalog.Sealed + 1}}
	} else if s.heads[last].unsafe {
		s.heads = append(s.heads, &head{serial: s.heads[last].serial + 1})
	}
	// Finish a seal. Left in place, its log would double the records if they went cold and the catalog was lost.
	if len(logs) > 0 && logs[0] <= s.catalog.Sealed && (logs[len(logs)-1] > s.catalog.Sealed || s.openLog(s.active()) == nil) {
		s.problems.set("log", s.removeLogsUpTo(s.catalog.Sealed))
	}
	// From the first seal on there is always a log.
	if len(logs) == 0 && s.catalog.Sealed > 0 {
		path := wal.Path(s.path(logsName), s.active().serial)
		if s.evidence.Note(path, fmt.Sprintf("the records that arrived last, of any device, may be lost: %s is missing", path)) == nil {
			_ = s.openLog(s.active()) // so that the next start finds one
		}
	}
	return nil
}

func (s *Store) loadCatalog() (err error) {
	if s.catalog, err = openCatalog(catalogFile{path: s.path(catalogName), evidence: s.evidence}, s.options.Log); err != nil {
		return err
	}
	s.catalog.clock = &s.clock
	if s.catalog.homes, s.catalog.homesSaved, err = readHomes(s.path(homesName)); err != nil {
		return err
	}
	return s.loadDoomed()
}

// sweep deletes the files that were half written or retired. They only take room.
func (s *Store) sweep() {
	for _, folder := range []string{s.dir, s.path(logsName), s.path(segmentsName), s.path(DamagedFolder)} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, vfs.TempSuffix) && (folder != s.dir || isOwnDraft(name)) ||
				strings.HasSuffix(name, retiredSuffix) && folder == s.files.dir {
				_ = vfs.Remove(filepath.Join(folder, name))
			}
		}
	}
}

// isOwnDraft spares what the user keeps in the data folder.
func isOwnDraft(name string) bool {
	name = strings.TrimSuffix(name, vfs.TempSuffix)
	return name == catalogName || name == homesName || name == doomedName || name == marksName || name == erasuresName
}
