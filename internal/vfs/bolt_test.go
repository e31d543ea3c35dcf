package vfs_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/testkit"
	"edgelog/internal/vfs"
)

var disk vfs.FS

func TestBoltFileCutShortIsDamaged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	testkit.Check(t, disk.WriteFile(path, nil))
	db, err := vfs.OpenBolt(path, bolt.Options{})
	testkit.Check(t, err)
	testkit.Check(t, db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte("bucket"))
		testkit.Check(t, err)
		return bucket.Put([]byte("key"), make([]byte, 1<<20))
	}))
	testkit.Check(t, db.Close())
	testkit.Check(t, os.Truncate(path, 8*vfs.PageSize))
	for _, readOnly := range []bool{true, false} {
		if _, err := vfs.OpenBolt(path, bolt.Options{ReadOnly: readOnly}); !errors.Is(err, pack.ErrDamaged) {
			t.Fatalf("read-only %t: got %v", readOnly, err)
		}
	}
}
