package vfs_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/testkit"
	"edgelog/internal/vfs"
)

// sampleBolt has a branch page, an inline bucket, a long value and free pages. It gives the branch's id too.
func sampleBolt(t testing.TB) (data []byte, branch int) {
	path := filepath.Join(t.TempDir(), "db")
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, PageSize: vfs.PageSize})
	if err != nil {
		t.Fatal(err)
	}
	var size int64
	err = errors.Join(db.Update(func(tx *bolt.Tx) error {
		small, _ := tx.CreateBucket([]byte("small"))
		large, _ := tx.CreateBucket([]byte("large"))
		err := errors.Join(small.Put([]byte("key"), []byte("value")), large.Put([]byte("long"), make([]byte, 6000)))
		for n := range 40 {
			err = errors.Join(err, large.Put(fmt.Append(nil, n), make([]byte, 100)))
		}
		return err
	}), db.View(func(tx *bolt.Tx) error {
		size, branch = tx.Size(), int(tx.Bucket([]byte("large")).Root())
		return nil
	}), db.Close())
	data, readErr := os.ReadFile(path)
	if err = errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return data[:size], branch
}

// bbolt would follow this page until the stack or the memory ran out.
func TestPageThatIsItsOwnChildIsDamage(t *testing.T) {
	data, branch := sampleBolt(t)
	const firstChildAt = 16 + 8
	binary.NativeEndian.PutUint64(data[branch*vfs.PageSize+firstChildAt:], uint64(branch))
	path := filepath.Join(t.TempDir(), "db")
	testkit.Check(t, os.WriteFile(path, data, 0o600))
	if _, err := vfs.OpenBolt(path, bolt.Options{}); !errors.Is(err, pack.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	keys := 0
	vfs.Leaves(bytes.NewReader(data), int64(len(data)), func([]byte, int64, int64) { keys++ })
	if keys != 41 {
		t.Errorf("the leaves have %d keys", keys)
	}
}

// A file that opens can be read and written, or else is found damaged. Nothing crashes or hangs.
func FuzzBolt(f *testing.F) {
	sound, _ := sampleBolt(f)
	path := filepath.Join(f.TempDir(), "db")
	for at := 2 * vfs.PageSize; at < len(sound); at += vfs.PageSize {
		for _, field := range []int{0, 8, 10, 12, 16, 20, 24, 28, 53} {
			f.Add(uint32(at+field), []byte{sound[at+field] + 1})
		}
	}
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		data := slices.Clone(sound)
		copy(data[at%uint32(len(data)):], patch)
		vfs.Leaves(bytes.NewReader(data), int64(len(data)), func(_ []byte, offset, length int64) { _ = data[offset:][:length] })
		testkit.Check(t, os.WriteFile(path, data, 0o600))
		db, err := vfs.OpenBolt(path, bolt.Options{NoSync: true, NoGrowSync: true})
		if errors.Is(err, pack.ErrDamaged) {
			return
		}
		testkit.Check(t, err)
		_ = vfs.Guard(func() error { // keys have no checksum, so a bucket may be missing
			return db.Update(func(tx *bolt.Tx) error {
				large := tx.Bucket([]byte("large"))
				return errors.Join(large.ForEach(func(_, _ []byte) error { return nil }), large.Delete([]byte("7")), tx.Bucket([]byte("small")).Put([]byte("more"), nil))
			})
		})
		testkit.Check(t, db.Close())
	})
}
