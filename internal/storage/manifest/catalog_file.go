package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// A catalogFile is open for reading only, until there is something to write. So a store starts on a
// disk that is read-only or full, even with no catalog, and the first save that can mends it.
type catalogFile struct {
	fs       vfs.FS
	path     string
	evidence *evidence.Folder
	db       *bolt.DB
	lost     bool // missing or damaged, and not yet made again
	closed   bool
}

// view does not call read while the catalog is lost, and so holds nothing.
func (c *catalogFile) view(read func(*bolt.Tx) error) error {
	if c.lost {
		return nil
	}
	if err := c.open(true); err != nil {
		return err
	}
	return vfs.Guard(func() error { return c.db.View(read) })
}

// begin is view for a transaction that outlasts the manifest's mutex. It gives nil while the catalog is lost.
func (c *catalogFile) begin() (*bolt.Tx, error) {
	if c.lost && !c.closed {
		return nil, nil
	}
	if err := c.open(true); err != nil {
		return nil, err
	}
	return c.db.Begin(false)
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
	c.db, err = vfs.OpenBolt(c.path, bolt.Options{ReadOnly: readOnly})
	return err
}

// update runs one transaction.
func (c *catalogFile) update(change func(*bolt.Tx) error) error {
	if c.lost && !c.closed {
		return c.create(change)
	}
	err := c.fs.Do(vfs.OpCommit, c.path, func() error {
		if err := c.open(false); err != nil {
			return err
		}
		return vfs.Guard(func() error { return c.db.Update(change) })
	})
	if errors.Is(err, pack.ErrDamaged) {
		return fmt.Errorf("%w; restart edgelog to rebuild it", err)
	}
	return err
}

// create publishes a catalog whole: a power cut can corrupt one that bbolt is creating, and an empty
// one would disown every segment.
func (c *catalogFile) create(fill func(*bolt.Tx) error) error {
	if _, err := os.Lstat(c.path); err == nil {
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
		return errors.Join(c.fs.Do(vfs.OpWrite, file.Name(), func() error {
			return db.Update(func(tx *bolt.Tx) error {
				for _, name := range [][]byte{segmentsBucket, devicesBucket, stateBucket} {
					if _, err := tx.CreateBucket(name); err != nil {
						return err
					}
				}
				return fill(tx)
			})
		}), db.Close())
	})
	c.lost = err != nil
	return err
}

func (c *catalogFile) close() error {
	c.closed = true
	if c.db == nil {
		return nil
	}
	return c.db.Close()
}
