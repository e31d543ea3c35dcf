package manifest

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"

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

// Marks are a folder's own.
type Marks []mark

type mark struct {
	Digits    string `json:"mark"`
	TakenOver bool   `json:"taken_over,omitempty"` // another folder used it, whose objects this one has taken over
}

// MarkOf gives the mark in an object's name. That of a mark is itself.
func MarkOf(name string) string {
	id := name[max(0, len(name)-idDigits):]
	return id[:min(len(id), markDigits)]
}

// Cover reports whether the object of that name is the folder's own.
func (m Marks) Cover(name string) bool {
	return m.Wrote(name) || slices.Contains(m, mark{MarkOf(name), true})
}

// Wrote reports whether this folder uploaded the object of that name.
func (m Marks) Wrote(name string) bool { return slices.Contains(m, mark{Digits: MarkOf(name)}) }

func (m Marks) firstUsed() string {
	if at := slices.IndexFunc(m, func(known mark) bool { return !known.TakenOver }); at >= 0 {
		return m[at].Digits
	}
	return ""
}

// Marks reads the folder's own. If they are lost there are none, and its objects are only kept for longer.
func (m *Manifest) Marks() (Marks, error) {
	marks, err := readList(m.options.FS, m.path(marksName), format1Marks)
	if errors.Is(err, pack.ErrDamaged) {
		return nil, nil
	}
	return marks, err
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
			marks = append(marks, mark{Digits: MarkOf(name)})
		}
	}
	for _, name := range e.takenOver {
		if !marks.Cover(name) {
			marks = append(marks, mark{Digits: MarkOf(name), TakenOver: true})
		}
	}
	if err != nil || len(marks) == known {
		return false, err
	}
	if err := m.upgradeCatalog(); err != nil {
		return false, err
	}
	return false, writeList(m.options.FS, m.path(marksName), marks)
}
