package manifest

import (
	"encoding/json"
	"errors"
	"io/fs"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// The manifest's files. All but the catalog are side files, which outlive a lost catalog.
const (
	CatalogName    = "catalog.db"
	homesName      = "tiers"
	marksName      = "marks"
	deletionsName  = "doomed"
	tombstonesName = "erasures"
)

var fileNames = []string{CatalogName, homesName, marksName, deletionsName, tombstonesName}

// The catalog's values and the side files are JSON in a pack, which gives them a checksum.
type packable interface {
	catalogState | savedCounters | Segment | []Deletion | []*Tombstone
}

func packJSON[T packable](value *T) []byte {
	text, _ := json.Marshal(value) // none of these types can fail
	return pack.AppendStored(nil, text)
}

func unpackJSON[T packable](packed []byte, value *T) error {
	text, err := pack.Unpack(nil, packed)
	if err == nil && json.Unmarshal(text, value) != nil {
		return pack.Damaged("a stored list is not JSON")
	}
	return err
}

// readList takes a missing file for an empty list.
func readList[T []Deletion | []*Tombstone](fsys vfs.FS, path string) (list T, err error) {
	data, _, err := fsys.ReadFile(path)
	if err == nil {
		err = unpackJSON(data, &list)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return list, nil
	}
	return nil, err
}

// writeList removes the file of an empty list.
func writeList[T []Deletion | []*Tombstone](fsys vfs.FS, path string, list T) error {
	if len(list) == 0 {
		return fsys.Remove(path)
	}
	return fsys.WriteFile(path, packJSON(&list))
}
