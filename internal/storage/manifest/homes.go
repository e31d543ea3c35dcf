package manifest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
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

// A homesFile lets a lost catalog be rebuilt. Every folder has one from the start, so that without
// it nobody concludes that nothing was uploaded.
type homesFile struct {
	Homes    []Home `json:"homes"`
	Checksum uint32 `json:"checksum"` // listing a wrong prefix would find nothing, and say nothing
}

func checksumOf(homes []Home) uint32 {
	text := "homes"
	for _, home := range homes {
		text += "\x00" + home.Tier + "\x00" + home.Prefix
	}
	return pack.Checksum([]byte(text))
}

// readHomes reports whether their file is there and sound.
func readHomes(fsys vfs.FS, path string) (homes []Home, sound bool, err error) {
	data, _, err := fsys.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, pack.ErrDamaged) {
		return nil, false, err
	}
	var file homesFile
	if json.Unmarshal(data, &file) != nil || file.Checksum != checksumOf(file.Homes) {
		return nil, false, nil
	}
	return file.Homes, true, nil
}

// storeHomes also writes a lost file again when an upload starts, or when the lost homes are given up.
func (m *Manifest) storeHomes(e *Edit, next *Version) (stored bool, err error) {
	mustMend := !m.homesSaved && (len(e.ownedNames) > 0 || next.NeedsListing && !e.NeedsListing)
	if slices.Equal(e.Homes, next.Homes) && !mustMend {
		return false, nil
	}
	if err := m.saveHomes(e.Homes); err != nil {
		return false, err
	}
	next.Homes = e.Homes
	return true, nil
}

func (m *Manifest) saveHomes(homes []Home) error {
	data, err := json.MarshalIndent(homesFile{append([]Home{}, homes...), checksumOf(homes)}, "", "\t")
	if err == nil {
		err = m.options.FS.WriteFile(m.path(homesName), append(data, '\n'))
	}
	m.homesSaved = m.homesSaved || err == nil
	return err
}
