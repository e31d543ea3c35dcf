package storage_test

import (
	"bytes"
	"context"
	"sync"

	"edgelog/compact/adopt"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
	"edgelog/store"
)

// A memoryTier is a cold tier that needs no cache.
type memoryTier struct {
	objects sync.Map // memoryObject by name
	onOpen  func()
}

type memoryObject struct {
	*bytes.Reader
	object manifest.Object
	index  []byte
}

func (m *memoryTier) Open(_ context.Context, object manifest.Object) (reader.Remote, error) {
	if m.onOpen != nil {
		m.onOpen()
	}
	if found, ok := m.objects.Load(object.Name); ok {
		return found.(memoryObject), nil
	}
	return nil, store.ErrUnreachable
}

func (m *memoryTier) list() (objects []manifest.Object) {
	for _, found := range m.objects.Range {
		objects = append(objects, found.(memoryObject).object)
	}
	return objects
}

func (o memoryObject) Index() ([]byte, error)       { return o.index, nil }
func (memoryObject) Close() error                   { return nil }
func (memoryObject) Fetch([]segment.Extent) error   { return nil }
func (memoryObject) IsEncrypted() bool              { return false }
func (memoryObject) IsCaching() bool                { return true }
func (memoryObject) Missing([]segment.Extent) int64 { return 0 }
func (memoryObject) Downloaded() int64              { return 0 }
func (memoryObject) Forget()                        {}

// uploadSteps move a segment to the cold tier.
func (f *fixture) uploadSteps(id segment.ID) []func() error {
	object := manifest.Object{Tier: "memory://", Name: "gateway/" + id.String()}
	put := func() error {
		var data bytes.Buffer
		index, err := f.Uploads.Export(f.t.Context(), id, &data)
		object.Size = int64(data.Len())
		f.tier.objects.Store(object.Name, memoryObject{bytes.NewReader(data.Bytes()), object, index})
		return err
	}
	return []func() error{
		func() error { return f.Uploads.Begin(context.Background(), id, object.Tier, object.Name) },
		put,
		func() error { return f.Uploads.Finish(context.Background(), id, object) },
		func() error { return f.Uploads.DropLocal(context.Background(), id) },
	}
}

func (f *fixture) upload(id segment.ID) error {
	for _, step := range f.uploadSteps(id) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (f *fixture) flushAll() {
	f.t.Helper()
	for _, seg := range f.Segments() {
		if seg.FileBytes > 0 {
			f.must(f.upload(seg.ID))
		}
	}
}

// relist does what package compact does for a store that has lost track of its objects.
func (f *fixture) relist() {
	f.t.Helper()
	if f.Version().NeedsListing {
		f.must(adopt.All(f.t.Context(), f.Folder, f.Reader, f.tier.list()))
	}
}
