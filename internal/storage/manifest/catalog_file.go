package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/pack"
	"edgelog/internal/text/remedy"
	"edgelog/internal/vfs"
)

// catalogGrowth is how far the file grows past what it needs. Left to itself, bbolt would double it.
const catalogGrowth = 64 << 10

// A catalogFile is open for reading only, until there is something to write. So a store starts on a
// disk that is read-only or full, even with no catalog, and the first save that can mends it.
//
// Anyone may call view. All else needs the manifest's mutex.
type catalogFile struct {
	fs       vfs.FS
	path     string
	evidence *evidence.Folder
	lost     bool // missing or damaged, and not yet made again
	format1  bool // all that it holds is in memory, and the first save replaces it

	mutex  sync.Mutex // guards what follows; it is not held during a transaction
	db     *bolt.DB
	closed bool
}

func (c *catalogFile) mustCreate() bool { return c.lost || c.format1 }

func (c *catalogFile) view(read func(*bolt.Tx) error) error {
	tx, err := c.beginRead()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return vfs.Guard(func() error { return read(tx) })
}

func (c *catalogFile) beginRead() (*bolt.Tx, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := c.open(true); err != nil {
		return nil, err
	}
	return c.db.Begin(false)
}

func (c *catalogFile) openToWrite() (*bolt.DB, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	err := c.open(false)
	return c.db, err
}

func (c *catalogFile) open(readOnly bool) (err error) {
	if c.closed {
		return fault.ErrClosed
	}
	if c.db != nil && (readOnly || !c.db.IsReadOnly()) {
		return nil
	}
	if c.db != nil {
		_ = c.db.Close() // only read
	}
	if c.db, err = vfs.OpenBolt(c.path, bolt.Options{ReadOnly: readOnly}); err == nil {
		c.db.AllocSize = catalogGrowth
	}
	return err
}

// update runs one transaction.
func (c *catalogFile) update(change func(*bolt.Tx) error) error {
	if c.mustCreate() && !c.closed {
		return c.create(change)
	}
	err := c.fs.Do(vfs.OpCommit, c.path, func() error {
		db, err := c.openToWrite()
		if err != nil {
			return err
		}
		return vfs.Guard(func() error { return db.Update(change) })
	})
	if errors.Is(err, pack.ErrDamaged) {
		return fmt.Errorf("%w; %s", err, remedy.RebuildCatalog)
	}
	return err
}

// create publishes a catalog whole: a power cut can corrupt one that bbolt is creating, and an empty
// one would disown every segment.
func (c *catalogFile) create(fill func(*bolt.Tx) error) error {
	if _, err := os.Lstat(c.path); err == nil && c.lost {
		if err := c.evidence.Keep(c.path); err != nil {
			return err
		}
	}
	if err := c.fs.SyncPath(filepath.Dir(c.path)); err != nil {
		return err
	}
	err := c.fs.Publish(c.path, func(file *os.File) error {
		db, err := vfs.OpenBolt(file.Name(), bolt.Options{NoSync: true})
		if err != nil {
			return err
		}
		db.AllocSize = catalogGrowth
		return errors.Join(c.fs.Do(vfs.OpWrite, file.Name(), func() error {
			return db.Update(func(tx *bolt.Tx) error {
				for _, name := range [][]byte{segmentsBucket, valuesBucket, stateBucket} {
					if _, err := tx.CreateBucket(name); err != nil {
						return err
					}
				}
				return fill(tx)
			})
		}), db.Close())
	})
	if err == nil {
		c.lost, c.format1 = false, false
	}
	_ = c.release() // of the file that was replaced, which was only read
	return err
}

// release closes the file until it is next needed.
func (c *catalogFile) release() (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.db != nil {
		err, c.db = c.db.Close(), nil
	}
	return err
}

func (c *catalogFile) close() error {
	c.mutex.Lock()
	c.closed = true
	c.mutex.Unlock()
	return c.release()
}
