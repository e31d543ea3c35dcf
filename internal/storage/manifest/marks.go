package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pack"
)

// Gateways that were cloned from one image share a name, so a listing finds the objects of all. Each
// object's id therefore starts with an owner's mark, and a folder lists the marks that are its own.

// An object's name ends in its id, in hex.
const idDigits, markDigits = 16, 8

// Mark is what the ids of new objects are to start with. It changes with the boot and the folder's
// path, so no copy of the folder goes on using it. A folder's first mark is random and goes into the
// others, so a new folder in the place of an old one does not either.
func (m *Manifest) Mark() uint32 {
	known, _ := m.Marks() // a random mark will always do
	path, err := filepath.Abs(m.options.Dir)
	boot := m.options.Clock.Start().Boot
	if err != nil || boot == 0 || known.firstUsed() == "" {
		return rand.Uint32()
	}
	return uint32(xxh3.HashStringSeed(known.firstUsed()+path, boot))
}

// Marks are a folder's own, a line each.
type Marks []byte

func markOf(name string) []byte {
	return fmt.Appendf(nil, "%.*s\n", markDigits, name[max(0, len(name)-idDigits):])
}

// Cover reports whether the object of that name is the folder's own.
func (m Marks) Cover(name string) bool { return bytes.Contains(m, markOf(name)) }

// takenOver starts the line of a mark that another folder used, whose objects this one has taken over.
const takenOver = "taken over "

// Wrote reports whether this folder uploaded the object of that name.
func (m Marks) Wrote(name string) bool {
	return m.Cover(name) && !bytes.Contains(m, append([]byte(takenOver), markOf(name)...))
}

func (m Marks) firstUsed() string {
	for line := range bytes.Lines(m) {
		if !bytes.HasPrefix(line, []byte(takenOver)) {
			return string(line)
		}
	}
	return ""
}

// Marks reads the folder's own. If they are lost there are none, and its objects are only kept for longer.
func (m *Manifest) Marks() (Marks, error) {
	data, _, err := m.options.FS.ReadFile(m.path(marksName))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, pack.ErrDamaged) {
		return nil, nil
	}
	return data, err
}

// Own records that the object of that name, and any other with its mark, is this folder's to delete.
func (e *Edit) Own(name string) { e.ownedNames = append(e.ownedNames, name) }

// TakeOver is Own for an object that another folder uploaded.
func (e *Edit) TakeOver(name string) { e.takenOver = append(e.takenOver, name) }

func (m *Manifest) storeMarks(e *Edit, _ *Version) (versionChanged bool, err error) {
	if len(e.ownedNames)+len(e.takenOver) == 0 {
		return false, nil
	}
	marks, err := m.Marks()
	known := len(marks)
	for _, name := range e.ownedNames {
		if !marks.Cover(name) {
			marks = append(marks, markOf(name)...)
		}
	}
	for _, name := range e.takenOver {
		if !marks.Cover(name) {
			marks = append(append(marks, takenOver...), markOf(name)...)
		}
	}
	if err != nil || len(marks) == known {
		return false, err
	}
	return false, m.options.FS.WriteFile(m.path(marksName), marks)
}
