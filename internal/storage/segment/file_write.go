package segment

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

const (
	// A transaction holds its pages in memory, so it ends once it has this much.
	transactionBytes = 256 << 10
	// bbolt embeds a smaller bucket in its parent, where the value has no fixed place. Its first value is padded to this.
	minValueBytes = vfs.PageSize/4 + 1
)

// A fileWriter fills a bbolt file under a temporary name. Nothing is synced until it is published.
type fileWriter struct {
	fs      vfs.FS
	draft   *vfs.Draft
	db      *bolt.DB
	tx      *bolt.Tx
	values  []byte // of the blocks in the transaction
	pending int

	lastBucket, lastKey []byte
}

func newFileWriter(fsys vfs.FS, path string) (*fileWriter, error) {
	draft, err := fsys.NewDraft(path)
	if err != nil {
		return nil, err
	}
	// The map is as large as any segment, so it never moves.
	db, err := vfs.OpenBolt(draft.Name(), bolt.Options{NoSync: true, NoGrowSync: true, InitialMmapSize: 2 * MaxBytes})
	if err != nil {
		draft.Discard()
		return nil, err
	}
	return &fileWriter{fs: fsys, draft: draft, db: db}, nil
}

func (w *fileWriter) putBlock(entry *Entry, number int, encoded []byte) error {
	if w.pending >= transactionBytes {
		if err := errors.Join(w.endLeaf(entry.bucket()), w.commit()); err != nil {
			return err
		}
	}
	w.lastBucket, w.lastKey = entry.bucket(), entry.key(number)
	if w.values == nil {
		w.values = make([]byte, 0, transactionBytes+transactionBytes/2)
	}
	w.values = append(w.values, encoded...)
	return w.put(devicesBucket, w.lastBucket, w.lastKey, slices.Clip(w.values[len(w.values)-len(encoded):]))
}

// endLeaf prepares the last bucket to take more blocks, if the next block goes there too. A later
// transaction rewrites a bucket's last leaf, and bbolt splits no leaf of fewer than five keys. So it
// adds empty keys after the last block, which leaves the blocks in leaves that are never moved again.
func (w *fileWriter) endLeaf(next []byte) (err error) {
	const spacers = 4
	for i := byte(0); i < spacers && bytes.Equal(next, w.lastBucket); i++ {
		err = errors.Join(err, w.put(devicesBucket, next, append(slices.Clip(w.lastKey), i), nil))
	}
	return err
}

// put keeps value until the next commit.
func (w *fileWriter) put(outer, inner, key, value []byte) (err error) {
	if w.tx == nil {
		if w.tx, err = w.db.Begin(true); err != nil {
			return err
		}
	}
	bucket, err := w.tx.CreateBucketIfNotExists(outer)
	if err == nil {
		bucket.FillPercent = 1
		bucket, err = bucket.CreateBucketIfNotExists(inner)
	}
	if err != nil {
		return err
	}
	bucket.FillPercent = 1
	if first, _ := bucket.Cursor().First(); first == nil && len(value) < minValueBytes {
		value = append(value, make([]byte, minValueBytes-len(value))...)
	}
	w.pending += len(value)
	return bucket.Put(key, value)
}

func (w *fileWriter) commit() error {
	tx := w.tx
	w.tx, w.values, w.pending = nil, w.values[:0], 0
	if err := w.fs.Do(vfs.OpWrite, w.draft.Name(), tx.Commit); err != nil {
		_ = tx.Rollback()
		return err
	}
	return w.db.View(func(tx *bolt.Tx) error {
		vfs.ReleasePages(tx)
		return nil
	})
}

// finish stores the parts and the index, whose offsets it fills in, and publishes the file.
func (w *fileWriter) finish(index *Index, parts [][]byte, packer *pack.Packer) (file File, err error) {
	for i, data := range parts {
		if err := w.put(metaBucket, partsBucket, []byte(index.parts[i].name), data); err != nil {
			return File{}, err
		}
	}
	if err := w.commit(); err != nil {
		return File{}, err
	}
	if err := w.db.View(func(tx *bolt.Tx) error { return locate(tx, index) }); err != nil {
		return File{}, err
	}
	// This touches no page of a block or a part, so their offsets hold.
	err = w.db.Update(func(tx *bolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		return errors.Join(meta.Put(versionKey, []byte(strconv.Itoa(Version))), meta.Put(indexKey, index.marshal(packer)))
	})
	if err == nil {
		err = w.db.View(func(tx *bolt.Tx) error {
			file, _, err = describe(tx)
			return err
		})
	}
	if err = errors.Join(err, w.db.Close()); err != nil {
		return File{}, err
	}
	if err := w.fs.File(w.draft.File).Truncate(file.Size); err != nil {
		return File{}, err
	}
	return file, w.draft.Publish()
}

func locate(tx *bolt.Tx, index *Index) error {
	parts := tx.Bucket(metaBucket).Bucket(partsBucket)
	for i := range index.parts {
		index.parts[i].Offset = offsetOf(tx, parts.Get([]byte(index.parts[i].name)))
	}
	return locateBlocks(tx, index.Blocks, func(entry *Entry, offset int64) error {
		entry.Offset = offset
		return nil
	})
}

func (w *fileWriter) discard() {
	if w.tx != nil {
		_ = w.tx.Rollback()
	}
	_ = w.db.Close()
	w.draft.Discard()
}
