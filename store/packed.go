package store

import (
	"encoding/json"
	"errors"
	"io/fs"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// The catalog's values and the lists beside it are JSON in a pack, which gives them a checksum.
type packable interface {
	catalogState | history | stored | []doom | []*erasure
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

// readList gives nothing if the file is missing, and with any error.
func readList[T []doom | []*erasure](path string) (list T, err error) {
	data, _, err := vfs.ReadFile(path)
	if err == nil {
		err = unpackJSON(data, &list)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return list, nil
	}
	return nil, err
}

// writeList removes the file of an empty list.
func writeList[T []doom | []*erasure](path string, list T) error {
	if len(list) == 0 {
		return vfs.Remove(path)
	}
	return vfs.WriteFile(path, packJSON(&list))
}
