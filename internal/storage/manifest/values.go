package manifest

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// What the catalog knows of cold segments is in numbered values: chunks of entries, filters of devices
// and runs of directories. Versions share them, and a value is deleted once no version refers to it.
//
// A value is a series of pieces, so that a large one can be read and written a little at a time. Each
// value is a bucket of its own, since bbolt rewrites a key's neighbours along with it.
type valueID uint64

// indexValue lists the others. It alone is replaced under the same number.
const indexValue valueID = 0

type pieceID struct {
	value  valueID
	number int
}

func keyOf[N valueID | int](number N) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(number))
}

var errNoPiece = pack.Damaged("the catalog lacks a value")

func getPiece(tx *bolt.Tx, id pieceID) ([]byte, error) {
	defer vfs.ReleasePages(tx)
	if value := tx.Bucket(valuesBucket).Bucket(keyOf(id.value)); value != nil {
		if piece := value.Get(keyOf(id.number)); piece != nil {
			return slices.Clone(piece), nil
		}
	}
	return nil, errNoPiece
}

func putPiece(tx *bolt.Tx, id pieceID, piece []byte) error {
	value, err := tx.Bucket(valuesBucket).CreateBucketIfNotExists(keyOf(id.value))
	if err != nil {
		return err
	}
	return value.Put(keyOf(id.number), piece)
}

// newValue gives a number that no value has.
func (c *catalog) newValue() valueID {
	c.lastValue++
	return c.lastValue
}

// put keeps a piece in memory until it can be written.
func (c *catalog) put(id pieceID, piece []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.unwritten[id] = piece
}

// get needs no lock of the manifest's, so a reader never waits for an edit.
func (c *catalog) get(id pieceID) (piece []byte, err error) {
	c.mutex.RLock()
	piece, isUnwritten := c.unwritten[id]
	c.mutex.RUnlock()
	if isUnwritten {
		return piece, nil
	}
	err = c.file.view(func(tx *bolt.Tx) (err error) {
		piece, err = getPiece(tx, id)
		return err
	})
	return piece, err
}

// forgetUnwritten drops the pieces of all values but those to keep.
func (c *catalog) forgetUnwritten(keep map[valueID]bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.unwritten, func(id pieceID, _ []byte) bool { return !keep[id.value] })
}

func (c *catalog) putUnwritten(tx *bolt.Tx) (err error) {
	for id, piece := range c.unwritten { // only the manifest's mutex, which is held, allows a change
		err = errors.Join(err, putPiece(tx, id, piece))
	}
	return err
}

// flushUnwritten frees memory in the middle of a large value. If no save comes to refer to that, the next one deletes it.
func (c *catalog) flushUnwritten() error {
	if c.file.mustCreate() {
		return nil
	}
	err := c.file.update(c.putUnwritten)
	if err == nil {
		c.forgetUnwritten(nil)
	}
	return err
}

func deleteValues(tx *bolt.Tx, keep map[valueID]bool) error {
	bucket, unused := tx.Bucket(valuesBucket), [][]byte{}
	err := bucket.ForEachBucket(func(key []byte) error {
		if !keep[valueID(binary.BigEndian.Uint64(key))] {
			unused = append(unused, slices.Clone(key))
		}
		return nil
	})
	for _, key := range unused {
		err = errors.Join(err, bucket.DeleteBucket(key))
	}
	return err
}

// A pieceReader reads the pieces of a value end to end.
type pieceReader struct {
	get  func(pieceID) ([]byte, error)
	next pieceID
	end  int
	rest []byte
}

func (r *pieceReader) Read(into []byte) (n int, err error) {
	for len(r.rest) == 0 {
		if r.next.number == r.end {
			return 0, io.EOF
		}
		if r.rest, err = r.get(r.next); err != nil {
			return 0, err
		}
		r.next.number++
	}
	n = copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
