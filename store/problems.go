package store

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"edgelog/store/disk"
)

// problems are what Status reports.
type problems struct {
	mutex    sync.Mutex
	current  map[string]string // by the work that failed
	setAside []string          // paths of damaged files whose records are lost
}

// set records how some work last went.
func (p *problems) set(work string, err error, log *slog.Logger) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err == nil {
		delete(p.current, work)
		return
	}
	if p.current == nil {
		p.current = map[string]string{}
	}
	if _, known := p.current[work]; !known {
		log.Error(err.Error())
	}
	p.current[work] = err.Error()
}

func (p *problems) all() []string {
	losses := p.losses()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return append(losses, slices.Sorted(maps.Values(p.current))...)
}

// losses names the damaged files whose records no answer can include. Deleting one accepts the loss.
func (p *problems) losses() []string {
	lines := []string{}
	for _, path := range p.setAside { // not changed after Open
		if _, err := os.Stat(path); err == nil {
			lines = append(lines, fmt.Sprintf("records were lost to damage in %s; delete that file to accept the loss", path))
		}
	}
	return lines
}

// setAside moves a damaged file to where it is kept as evidence.
func (s *Store) setAside(path string) error {
	if err := disk.MakeFolder(s.path(damagedName)); err != nil {
		return err
	}
	s.options.Log.Error("set a damaged file aside", "file", path)
	return os.Rename(path, s.path(damagedName, filepath.Base(path)))
}

// copyAside is setAside for a file that is still of use.
func (s *Store) copyAside(path string) error {
	data, err := os.ReadFile(path)
	if err == nil {
		err = disk.MakeFolder(s.path(damagedName))
	}
	if err != nil {
		return err
	}
	s.options.Log.Error("kept a copy of a damaged file", "file", path)
	return disk.WriteFile(s.path(damagedName, filepath.Base(path)), data)
}

func (s *Store) findLosses() {
	entries, _ := os.ReadDir(s.path(damagedName)) // most folders have none
	for _, entry := range entries {
		if entry.Name() != catalogName { // which holds no records
			s.problems.setAside = append(s.problems.setAside, s.path(damagedName, entry.Name()))
		}
	}
}
