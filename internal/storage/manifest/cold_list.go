package manifest

import (
	"cmp"
	"encoding/binary"
	"slices"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
)

// A coldList is a version's segments that are only cold. It never changes, and an edit that leaves
// them alone shares it.
type coldList struct {
	catalog     *catalog
	chunks      []*Chunk         // a stream's are together, and new entries join its last
	directories map[string][]run // by the DirectoryKey of their segments; the oldest run first
}

// A coldIndex is a coldList as the catalog stores it.
type coldIndex struct {
	Chunks      []valueID        `json:"chunks"`
	Directories map[string][]run `json:"directories"`
}

func (l *coldList) len() (segments int) {
	for _, chunk := range l.chunks {
		segments += chunk.Len()
	}
	return segments
}

func (l *coldList) packIndex() []byte {
	index := coldIndex{Directories: l.directories}
	for _, chunk := range l.chunks {
		index.Chunks = append(index.Chunks, chunk.value)
	}
	return packJSON(&index)
}

// addValuesTo adds to a set the values that the list refers to.
func (l *coldList) addValuesTo(values map[valueID]bool) {
	for _, chunk := range l.chunks {
		values[chunk.value] = true
		for _, filter := range chunk.filters {
			values[filter] = true
		}
	}
	for _, runs := range l.directories {
		for _, r := range runs {
			values[r.Value] = true
		}
	}
}

var errNoDirectory = pack.Damaged("the catalog lacks a directory of devices")

// load also verifies what stays on the disk. Only a rebuild mends that, and with a damaged directory
// nothing more of its cohort could leave for the cold tier. Filters are left out, since no answer needs one.
func (l *coldList) load(tx *bolt.Tx) (lastValue valueID, err error) {
	get := func(id pieceID) ([]byte, error) { return getPiece(tx, id) }
	var index coldIndex
	packed, err := get(pieceID{value: indexValue})
	if err = cmp.Or(err, unpackJSON(packed, &index)); err != nil {
		return 0, err
	}
	l.directories = index.Directories
	for _, value := range index.Chunks {
		chunk, err := loadChunk(get, value)
		if err != nil {
			return 0, err
		}
		if slices.ContainsFunc(chunk.directoryKeys, func(key string) bool { return l.directories[key] == nil }) {
			return 0, errNoDirectory
		}
		l.chunks = append(l.chunks, chunk)
	}
	for _, runs := range l.directories {
		for _, r := range runs {
			if err := r.reader(get).Verify(); err != nil {
				return 0, err
			}
		}
	}
	lastKey, _ := tx.Bucket(valuesBucket).Cursor().Last()
	return valueID(binary.BigEndian.Uint64(lastKey)), nil
}

func loadChunk(get func(pieceID) ([]byte, error), value valueID) (*Chunk, error) {
	makeups, err := get(pieceID{value, makeupsPiece})
	if err = cmp.Or(err, pack.Verify(makeups)); err != nil {
		return nil, err
	}
	packed, err := get(pieceID{value, entriesPiece})
	if err != nil {
		return nil, err
	}
	segments, err := unpackEntries(packed)
	if err != nil {
		return nil, err
	}
	return newChunk(value, packed, segments), nil
}
