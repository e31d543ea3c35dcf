// Package devicelist sums up directories of devices in little memory. It merges them as they are added,
// and gives a fleet that is too large to hold in pages, each of which takes a pass over the directories.
package devicelist

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

const (
	// Directories are merged once there are this many, or this many bytes have been added since the last merge.
	maxDirectories, maxUnmergedBytes = 16, 3 << 20
	// maxCopiedBytes is the largest directory that AddFrom reads whole.
	maxCopiedBytes = 1 << 20
)

// A List holds the sums of the devices in a range of ids. The zero value is empty, and takes every id.
type List struct {
	packer        pack.Packer
	directories   []segment.Directory
	unmergedBytes int

	pageBytes int    // 0 is no limit
	first     []byte // the least id of the page
	end       []byte // the least id of the next page; nil if there is none
}

// FirstPage starts a list that keeps only the least ids, as many as fit in about that many bytes.
func FirstPage(bytes int) *List { return &List{pageBytes: bytes} }

// NextPage starts an empty list for the ids that this one left out, or gives nil if there are none.
func (l *List) NextPage() *List {
	if l.end == nil {
		return nil
	}
	return &List{pageBytes: l.pageBytes, first: l.end}
}

// Add verifies a directory, and keeps it.
func (l *List) Add(directory segment.Directory) error {
	if err := directory.Verify(); err != nil {
		return err
	}
	if len(l.directories) == maxDirectories || l.unmergedBytes > maxUnmergedBytes {
		if err := l.merge(nil); err != nil {
			return err
		}
	}
	l.directories, l.unmergedBytes = append(l.directories, directory), l.unmergedBytes+len(directory)
	return nil
}

// AddFrom is Add for a directory of that many bytes that has yet to be read. If it fails, the list is as it was.
func (l *List) AddFrom(source io.Reader, size int64) error {
	if size > maxCopiedBytes {
		return l.merge(nil, segment.NewDirectoryReader(source))
	}
	directory := make(segment.Directory, size)
	if _, err := io.ReadFull(source, directory); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return pack.Damaged("a directory of devices is cut short")
	} else if err != nil {
		return err
	}
	return l.Add(directory)
}

var errEndOfPage = errors.New("the page ends here")

// merge makes one directory of the list's and some more. It keeps the wanted devices, or all if that is nil.
func (l *List) merge(isWanted func(id string) bool, more ...*segment.DirectoryReader) error {
	writer, end := segment.DirectoryWriter{Packer: &l.packer}, l.end
	err := l.each(more, func(d *segment.Device) error {
		if l.pageBytes > 0 && writer.Len() >= l.pageBytes {
			end = slices.Clone(d.ID)
			return errEndOfPage
		}
		if isWanted == nil || isWanted(string(d.ID)) {
			writer.Add(d)
		}
		return nil
	})
	if err == nil {
		l.directories, l.unmergedBytes, l.end = []segment.Directory{writer.Finish()}, 0, end
	}
	return err
}

func (l *List) each(more []*segment.DirectoryReader, visit func(*segment.Device) error) error {
	err := segment.Combine(append(segment.Readers(l.directories...), more...), func(d *segment.Device) error {
		switch {
		case l.end != nil && bytes.Compare(d.ID, l.end) >= 0:
			return errEndOfPage
		case bytes.Compare(d.ID, l.first) < 0:
			return nil
		}
		return visit(d)
	})
	if errors.Is(err, errEndOfPage) {
		return nil
	}
	return err
}

// AddBlocks sums up blocks that are in no order.
func (l *List) AddBlocks(blocks []*block.Block) error {
	const maxDevices = 8192
	var frame block.Frame
	devices := map[string]*segment.Device{}
	for i, b := range blocks {
		frame.Reset(b)
		segment.SumDevices(&frame, func(d *segment.Device) {
			sum := devices[string(d.ID)]
			if sum == nil {
				sum = new(segment.Device)
				devices[string(d.ID)] = sum
			}
			sum.Add(d)
		})
		if err := frame.Err(); err != nil {
			return err
		}
		if len(devices) < maxDevices && i < len(blocks)-1 {
			continue
		}
		writer := segment.DirectoryWriter{Packer: &l.packer}
		for _, d := range slices.SortedFunc(maps.Values(devices), func(a, b *segment.Device) int { return bytes.Compare(a.ID, b.ID) }) {
			writer.Add(d)
		}
		clear(devices)
		if err := l.Add(writer.Finish()); err != nil {
			return err
		}
	}
	return nil
}

// Keep takes out the devices that are not wanted.
func (l *List) Keep(isWanted func(id string) bool) error { return l.merge(isWanted) }

// Each visits the sum of each device, in order of id. The Device is reused.
func (l *List) Each(visit func(*segment.Device) error) error { return l.each(nil, visit) }

// ReleaseEncoder lets go of the compressor, which is far larger than most directories.
func (l *List) ReleaseEncoder() { l.packer = pack.Packer{} }
