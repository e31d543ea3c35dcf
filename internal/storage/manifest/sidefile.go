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
	deletionsName  = "doomed"   // the pending deletions
	tombstonesName = "erasures" // the tombstones
)

var fileNames = []string{CatalogName, homesName, marksName, deletionsName, tombstonesName}

// The side files, and the catalog's small values, are JSON in a pack, which gives them a checksum.
type packable interface {
	catalogState | savedCounters | coldIndex | Segment | list
}

// A list is what a side file holds.
type list interface {
	[]PendingDeletion | []*Tombstone | []Home | Marks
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

// readSideFile falls back on format1, if the file had another encoding then.
func readSideFile[T list](fsys vfs.FS, path string, format1 func([]byte) (T, bool)) (items T, err error) {
	data, _, err := fsys.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err = unpackJSON(data, &items); err == nil {
		return items, nil
	}
	if format1 != nil {
		if items, isSound := format1(data); isSound {
			return items, nil
		}
	}
	return nil, err
}

// readList takes a missing file for an empty list.
func readList[T list](fsys vfs.FS, path string, format1 func([]byte) (T, bool)) (T, error) {
	items, err := readSideFile(fsys, path, format1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return items, err
}

// writeList removes the file of an empty list.
func writeList[T list](fsys vfs.FS, path string, items T) error {
	if len(items) == 0 {
		return fsys.Remove(path)
	}
	return fsys.WriteFile(path, packJSON(&items))
}
