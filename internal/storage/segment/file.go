package segment

import (
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// A File is a segment in the hot tier.
type File struct {
	Info
	Size  int64
	Index Extent
}

const fileSuffix = ".seg"

// Path is where the segment is in a folder of segments.
func (id ID) Path(dir string) string { return filepath.Join(dir, id.String()+fileSuffix) }

// ParseName reads the id in a segment's file name.
func ParseName(name string) (ID, bool) {
	hex, ok := strings.CutSuffix(name, fileSuffix)
	id, err := strconv.ParseUint(hex, 16, 64)
	return ID(id), ok && err == nil
}

var (
	devicesBucket = []byte("devices")
	metaBucket    = []byte("meta")
	partsBucket   = []byte("parts") // in meta
	versionKey    = []byte("version")
	indexKey      = []byte("index")
)

// Describe reads what a segment file says of itself, for a catalog that does not know it.
func Describe(path string) (file File, err error) {
	err = viewFile(path, func(tx *bolt.Tx) error {
		file, _, err = describe(tx)
		return err
	})
	if !errors.Is(err, pack.ErrDamaged) {
		return file, err
	}
	damaged, err := os.Open(path)
	if err != nil {
		return File{}, vfs.AsDamage(err)
	}
	defer func() { _ = damaged.Close() }() // only read
	info, err := damaged.Stat()
	if err != nil {
		return File{}, vfs.AsDamage(err)
	}
	return findIndex(vfs.Reader{File: damaged}, info.Size())
}

func describe(tx *bolt.Tx) (File, *Index, error) {
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return File{}, nil, pack.Damaged("the segment has no index")
	}
	packed := meta.Get(indexKey)
	index, err := ParseIndex(packed)
	if err != nil {
		return File{}, nil, err
	}
	return File{index.Info, tx.Size(), Extent{offsetOf(tx, packed), int64(len(packed))}}, index, nil
}

// CheckTree verifies that a segment file's buckets lead to the same blocks as its index.
func CheckTree(path string) error {
	return viewFile(path, func(tx *bolt.Tx) error {
		_, index, err := describe(tx)
		if err != nil {
			return err
		}
		return locateBlocks(tx, index.Blocks, func(entry *Entry, offset int64) error {
			if offset != entry.Offset {
				return pack.Damaged("the buckets and the index disagree")
			}
			return nil
		})
	})
}

func viewFile(path string, read func(*bolt.Tx) error) error {
	db, err := vfs.OpenBolt(path, bolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	return errors.Join(vfs.Guard(func() error { return db.View(read) }), db.Close())
}

// locateBlocks finds each block through its device's bucket.
func locateBlocks(tx *bolt.Tx, entries []Entry, found func(entry *Entry, offset int64) error) error {
	const blocksMapped = 8
	for number := range entries {
		entry := &entries[number]
		var value []byte
		if bucket := tx.Bucket(devicesBucket).Bucket(entry.bucket()); bucket != nil {
			value = bucket.Get(entry.key(number))
		}
		if int64(len(value)) < entry.Length {
			return pack.Damaged("a block is not in its device's bucket")
		}
		if err := found(entry, offsetOf(tx, value)); err != nil {
			return err
		}
		if number%blocksMapped == blocksMapped-1 {
			vfs.ReleasePages(tx)
		}
	}
	return nil
}

// bucket is the first device's id. bbolt takes no empty name, so records with no device go under a zero byte.
func (e *Entry) bucket() []byte {
	if e.First == "" {
		return []byte{0}
	}
	return []byte(e.First)
}

const blockKeyBytes = 8 + 4

// key sorts the newest block first, and blocks of equal time by their number.
func (e *Entry) key(number int) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, uint64(math.MaxInt64-e.Newest)), uint32(number))
}

// offsetOf gives the place in the file of a value that a read-only transaction returned.
func offsetOf(tx *bolt.Tx, value []byte) int64 {
	return int64(uintptr(unsafe.Pointer(unsafe.SliceData(value))) - tx.DB().Info().Data)
}
