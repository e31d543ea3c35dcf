package segment

import (
	"fmt"
	"math/rand/v2"

	"edgelog/internal/bug"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// A writer makes one segment of blocks that come in order. It decodes each to describe it, which
// also proves that the block can be read before its source is deleted.
type writer struct {
	file       *fileWriter
	index      Index
	summariser summariser
	directory  DirectoryWriter
	meter      Meter
	identities filter.Bloom
	buffer     []uint64
}

func newWriter(fsys vfs.FS, dir string, info Info, indexing Indexing, identities int) (w *writer, err error) {
	info.ID = ID(rand.Uint64())
	w = &writer{index: Index{Info: info, version: Version}, summariser: summariser{Indexing: indexing}}
	if identities > 0 {
		w.identities = filter.NewBloom(2 * identities) // twice the usual bits, since each false positive makes ingest read a block
	}
	return w, onDisk(func() (err error) {
		w.file, err = newFileWriter(fsys, info.ID.Path(dir))
		return err
	})
}

// A diskError is a failure to write a segment's file, which says nothing about its records.
type diskError struct{ error }

func (e diskError) Unwrap() error { return e.error }

// onDisk marks the failures of work on a file. Those include panics, which are bbolt's answer to a bad page.
func onDisk(work func() error) error {
	if err := bug.Contain(work); err != nil {
		return diskError{err}
	}
	return nil
}

// fits reports whether the segment has room for a block, and for what that adds to the parts.
func (w *writer) fits(blockBytes int) bool {
	const summaryBytes, directoryGrowth = 256 << 10, 256 << 10
	parts := w.summariser.filterBytes + w.summariser.valueBytes + len(w.directory.done) + summaryBytes + directoryGrowth
	return w.index.Bytes+int64(parts+blockBytes+blockBytes*filterPercent/100) <= MaxBytes
}

func (w *writer) add(encoded []byte, lent *buffers) error {
	f := &lent.frame
	w.directory.Packer = &lent.gatherer.Packer
	b, err := block.Parse(encoded)
	if err != nil {
		return unreadable(err)
	}
	f.Reset(b)
	number := len(w.index.Blocks)
	w.meter.Add(f, int64(len(encoded)), func(c *block.Column) { w.summariser.addColumn(c, number) })
	w.summariser.endBlock(number, len(encoded))
	entry := entryOf(f, len(encoded))
	SumDevices(f, w.directory.Add)
	if w.identities != nil {
		w.buffer = f.AppendIdentities(w.buffer[:0], w.summariser.Key)
		for _, identity := range w.buffer {
			w.identities.Add(identity)
		}
	}
	if err := f.Err(); err != nil {
		return unreadable(err)
	}
	x := &w.index
	if number == 0 {
		x.Oldest, x.Newest = entry.Oldest, entry.Newest
	}
	x.Oldest, x.Newest = min(x.Oldest, entry.Oldest), max(x.Newest, entry.Newest)
	x.Records, x.Bytes, x.Blocks = x.Records+int64(entry.Rows), x.Bytes+entry.Length, append(x.Blocks, entry)
	return onDisk(func() error { return w.file.putBlock(&entry, number, encoded) })
}

// entryOf describes the block in a frame, but for its offset.
func entryOf(f *block.Frame, length int) Entry {
	b, devices := f.Block(), f.Part(block.Device)
	entry := Entry{Extent: Extent{Length: int64(length)}, MetaLength: b.MetaEnd(), Rows: b.Rows(),
		First: string(devices.Text(0)), Last: string(devices.Text(uint32(b.Rows() - 1)))}
	entry.Oldest, entry.Newest = f.Span()
	return entry
}

// unreadable does not wrap its cause, so that nobody concludes that the source segment is damaged.
func unreadable(cause error) error {
	return fmt.Errorf("a block just encoded cannot be decoded: %s", cause.Error())
}

func (w *writer) finish(packer *pack.Packer) (file File, err error) {
	var parts [][]byte
	put := func(name string, data []byte) {
		parts, w.index.parts = append(parts, data), append(w.index.parts, part{name, Extent{Length: int64(len(data))}})
		if name != identitiesPart {
			w.index.Bytes += int64(len(data))
		}
	}
	w.directory.Packer, w.index.Makeup = packer, w.meter.Makeup()
	w.summariser.finish(packer, int(w.index.Bytes), put)
	put(devicesPart, w.directory.Finish())
	w.index.Devices = w.directory.devices
	if w.identities != nil {
		put(identitiesPart, pack.AppendStored(nil, w.identities))
	}
	err = onDisk(func() (err error) {
		file, err = w.file.finish(&w.index, parts, packer)
		return err
	})
	return file, err
}
