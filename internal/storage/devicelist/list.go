// Package devicelist joins directories of devices as they come, so that its memory depends on the devices
// and not on the segments.
package devicelist

import (
	"bytes"
	"maps"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A List is empty at first.
type List struct {
	packer      pack.Packer
	directories []segment.Directory
	bytes       int // added since they were last joined
}

// Add verifies a directory, and keeps it.
func (p *List) Add(directory segment.Directory) error {
	const maxDirectories, maxBytes = 16, 3 << 20
	if err := directory.Verify(); err != nil {
		return err
	}
	if len(p.directories) == maxDirectories || p.bytes > maxBytes {
		joined, err := segment.Join(&p.packer, p.directories...)
		if err != nil {
			return err
		}
		p.directories, p.bytes = []segment.Directory{joined}, 0
	}
	p.directories, p.bytes = append(p.directories, directory), p.bytes+len(directory)
	return nil
}

// AddBlocks sums up blocks that are in no order.
func (p *List) AddBlocks(blocks []*block.Block) error {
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
		writer := segment.DirectoryWriter{Packer: &p.packer}
		for _, d := range slices.SortedFunc(maps.Values(devices), func(a, b *segment.Device) int { return bytes.Compare(a.ID, b.ID) }) {
			writer.Add(d)
		}
		clear(devices)
		if err := p.Add(writer.Finish()); err != nil {
			return err
		}
	}
	return nil
}

// Keep takes out the devices that are not wanted.
func (p *List) Keep(wanted func(id string) bool) error {
	writer := segment.DirectoryWriter{Packer: &p.packer}
	err := p.Each(func(d *segment.Device) error {
		if wanted(string(d.ID)) {
			writer.Add(d)
		}
		return nil
	})
	p.directories = []segment.Directory{writer.Finish()}
	return err
}

// Each visits the sum of each device, in order of id.
func (p *List) Each(visit func(*segment.Device) error) error {
	return segment.Combine(p.directories, visit)
}

// Trim lets go of the encoder, which is far larger than most directories.
func (p *List) Trim() { p.packer = pack.Packer{} }
