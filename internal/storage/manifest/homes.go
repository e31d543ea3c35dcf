package manifest

import (
	"errors"
	"io/fs"
	"slices"

	"edgelog/internal/storage/pack"
)

// A Home is where a gateway's objects go: the tier's URL and the "<gateway>/" that starts their names.
type Home struct {
	Tier   string `json:"tier"`
	Prefix string `json:"prefix"`
}

// Has reports whether an object is in the home.
func (h Home) Has(object Object) bool { return object.Home() == h }

// UseHome makes a home the latest.
func (e *Edit) UseHome(home Home) {
	e.Homes = append(slices.DeleteFunc(e.Homes, func(known Home) bool { return known == home }), home)
}

// readHomes reports whether their file is there and sound. It lets a lost catalog be rebuilt. Every folder
// has one from the start, so that without it nobody concludes that nothing was uploaded.
func (m *Manifest) readHomes() (homes []Home, sound bool, err error) {
	homes, err = readSideFile(m.options.FS, m.path(homesName), format1Homes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, pack.ErrDamaged) {
		return nil, false, nil
	}
	return homes, err == nil, err
}

// storeHomes also writes a lost file again when an upload starts, or when the lost homes are given up.
func (m *Manifest) storeHomes(e *Edit, next *Version) (stored bool, err error) {
	mustMend := !m.homesSaved && (len(e.ownedNames) > 0 || next.NeedsListing && !e.NeedsListing)
	if slices.Equal(e.Homes, next.Homes) && !mustMend {
		return false, nil
	}
	if err := m.upgradeCatalog(); err != nil {
		return false, err
	}
	if err := m.saveHomes(e.Homes); err != nil {
		return false, err
	}
	next.Homes = e.Homes
	return true, nil
}

func (m *Manifest) saveHomes(homes []Home) error {
	err := m.options.FS.WriteFile(m.path(homesName), packJSON(&homes))
	m.homesSaved = m.homesSaved || err == nil
	return err
}
