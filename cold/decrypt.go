package cold

import (
	"context"
	"io"
	"sync/atomic"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

var errNotEncrypted = pack.Damaged("it was encrypted, and has been replaced with one that is not")

// storedBytes are an object as its tier has it. The methods are those of reader.Remote.
type storedBytes interface {
	io.ReaderAt
	io.Closer
	Fetch(extents []segment.Extent) error
	Missing(extents []segment.Extent) int64
	IsCaching() bool
	Downloaded() int64
	Forget()
}

// An openObject reads an object by the offsets in its index, whether it is plain or encrypted.
// Decryption comes after the cache, so the cache never holds an encrypted object's plain text.
type openObject struct {
	storedBytes
	ctx    context.Context
	tiers  *Tiers
	object manifest.Object

	encrypted atomic.Bool // by the catalog, or else by the trailer once Index has read it
	key       atomic.Pointer[objectKey]
}

func (t *Tiers) newOpenObject(ctx context.Context, object manifest.Object, stored storedBytes) *openObject {
	o := &openObject{storedBytes: stored, ctx: ctx, tiers: t, object: object}
	o.encrypted.Store(object.Encrypted)
	return o
}

func (o *openObject) IsEncrypted() bool { return o.encrypted.Load() }

func (o *openObject) Index() ([]byte, error) {
	tail, err := readTail(o.storedBytes, o.object)
	if err != nil || !tail.isEncrypted() {
		return tail.content(), err
	}
	o.encrypted.Store(true)
	index, key, err := o.tiers.decryptIndex(o.ctx, tail, o.object)
	o.key.Store(key)
	return index, err
}

func (t *Tiers) decryptIndex(ctx context.Context, tail tail, object manifest.Object) (index []byte, key *objectKey, err error) {
	if key, err = t.readKey(ctx, tail, object); err != nil {
		return nil, nil, err
	}
	at := key.lastPart()
	index = make([]byte, at.Length)
	if _, err := key.readAt(tail, index, at.Offset); err != nil {
		return nil, nil, err
	}
	return index, key, nil
}

// loadKey gives nil for a plain object. It reads the key itself only where Index has failed, as in a repair.
func (o *openObject) loadKey() (key *objectKey, err error) {
	if key = o.key.Load(); key != nil || !o.IsEncrypted() {
		return key, nil
	}
	if key, err = o.tiers.readKey(o.ctx, o.storedBytes, o.object); err == nil {
		o.key.Store(key)
	}
	return key, err
}

func (o *openObject) ReadAt(p []byte, offset int64) (int, error) {
	key, err := o.loadKey()
	if err != nil {
		return 0, err
	}
	if key == nil {
		return o.storedBytes.ReadAt(p, offset)
	}
	return key.readAt(o.storedBytes, p, offset)
}

func (o *openObject) Fetch(extents []segment.Extent) error {
	key, err := o.loadKey()
	if err != nil {
		return err
	}
	return o.storedBytes.Fetch(storedExtents(key, extents))
}

// Missing does not load the key. Until it is loaded, extents are taken as offsets in the stored object, which suits
// the reader: at that point it asks only about the object's tail.
func (o *openObject) Missing(extents []segment.Extent) int64 {
	return o.storedBytes.Missing(storedExtents(o.key.Load(), extents))
}

// storedExtents leaves out any that lie outside the object. Reading one says so.
func storedExtents(key *objectKey, extents []segment.Extent) []segment.Extent {
	if key == nil {
		return extents
	}
	stored := make([]segment.Extent, 0, len(extents))
	for _, extent := range extents {
		if at, ok := key.stored(extent); ok && at.Length > 0 {
			stored = append(stored, at)
		}
	}
	return stored
}

// Forget drops the key too: an object that was lost and uploaded again has its old name and a new key.
func (o *openObject) Forget() {
	o.storedBytes.Forget()
	o.key.Store(nil)
}
