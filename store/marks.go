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

// takenOver starts the line of a mark that another folder used, whose objects this one has taken over.
const takenOver = "taken over "

// Mark is what the ids of new objects are to start with. It changes with the boot and the folder's
// path, so no copy of the folder goes on using it. A folder's first mark is random and goes into the
// others, so a new folder in the place of an old one does not either.
func (s *Store) Mark() uint32 {
	known, _ := s.readMarks() // a random mark will always do
	path, err := filepath.Abs(s.dir)
	if err != nil || s.clock.Start().Boot == 0 || known.firstUsed() == "" {
		return rand.Uint32()
	}
	return uint32(xxh3.HashStringSeed(known.firstUsed()+path, s.clock.Start().Boot))
}

// marks are the lines of their file.
type marks []byte

func markOf(name string) []byte {
	return fmt.Appendf(nil, "%.*s\n", markDigits, name[max(0, len(name)-idDigits):])
}

func takenOverMarkOf(name string) []byte { return append([]byte(takenOver), markOf(name)...) }

// cover reports that an object is this folder's to delete.
func (m marks) cover(name string) bool { return bytes.Contains(m, markOf(name)) }

// wrote reports that this folder uploaded an object.
func (m marks) wrote(name string) bool {
	return m.cover(name) && !bytes.Contains(m, takenOverMarkOf(name))
}

func (m marks) firstUsed() string {
	for line := range bytes.Lines(m) {
		if !bytes.HasPrefix(line, []byte(takenOver)) {
			return string(line)
		}
	}
	return ""
}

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
