package store

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// maxPositionBytes bounds a position's name and value, since each new log repeats them all.
const maxPositionBytes = 64 << 10

// A Position says how far a source has been read. It is stored in the same entry of the log as the
// records that it covers, so after any crash the two agree. An empty Value forgets it.
type Position struct {
	Name  string
	Value []byte
}

type positions map[string][]byte

func (p positions) update(changes []Position) {
	for _, change := range changes {
		if len(change.Value) == 0 {
			delete(p, change.Name)
		} else {
			p[change.Name] = bytes.Clone(change.Value)
		}
	}
}

func (p positions) list() (all []Position) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		all = append(all, Position{name, p[name]})
	}
	return all
}

// Positions returns, by name, the latest values of the positions whose names start with prefix.
// They may be ahead of the flash, as the records that they cover may be.
func (s *Store) Positions(prefix string) map[string][]byte {
	s.writing.Lock()
	defer s.writing.Unlock()
	found := map[string][]byte{}
	for name, value := range s.writer.positions {
		if strings.HasPrefix(name, prefix) && name != clockPosition {
			found[name] = bytes.Clone(value)
		}
	}
	return found
}
