package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// Gateways that were cloned from one image share a name, so a listing finds the objects of all. Each
// object's id therefore starts with a mark, and a folder lists the marks that it has used.
const (
	marksName = "marks"
	// An object's name ends in its id, in hex.
	idDigits, markDigits = 16, 8
)

// Mark is what the ids of new objects are to start with. It changes with the boot and the folder's
// path, so no copy of the folder goes on using it.
func (s *Store) Mark() uint32 {
	path, err := filepath.Abs(s.dir)
	if err != nil || s.clock.Start().Boot == 0 {
		return rand.Uint32()
	}
	return uint32(xxh3.HashStringSeed(path, s.clock.Start().Boot))
}

// marks are the lines of their file.
type marks []byte

func markOf(name string) []byte {
	return fmt.Appendf(nil, "%.*s\n", markDigits, name[max(0, len(name)-idDigits):])
}

func (m marks) cover(name string) bool { return bytes.Contains(m, markOf(name)) }

func (s *Store) readMarks() (marks, error) {
	data, _, err := vfs.ReadFile(s.path(marksName))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, pack.ErrDamaged) { // without its mark an object is only kept for longer
		return nil, nil
	}
	return data, err
}

// rememberMark needs the catalog's lock.
func (s *Store) rememberMark(name string) error {
	known, err := s.readMarks()
	if err != nil || known.cover(name) {
		return err
	}
	return vfs.WriteFile(s.path(marksName), append(known, markOf(name)...))
}
