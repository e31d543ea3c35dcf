package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"edgelog/store/block"
	"edgelog/store/pack"
	"edgelog/store/segment"
)

// A Device sums up one device's records. Errors counts those of level error or worse.
type Device struct {
	Gateway         string // only in a store of mounted objects
	ID, Type        string
	First, Last     time.Time
	Records, Errors int64
}

// Devices lists the devices of a stream, or of all if that is empty, in order of id. It covers every
// tier with no network call, and returns what it could not read.
func (s *Store) Devices(ctx context.Context, stream string, emit func(Device) error) (incomplete []string, err error) {
	if s.mounted != nil {
		return s.mountedDevices(ctx, stream, emit)
	}
	return s.combineDevices(ctx, stream, func(d *segment.Device) error { return emit(newDevice("", d)) })
}

func newDevice(gateway string, d *segment.Device) Device {
	return Device{gateway, string(d.ID), string(d.Type), time.Unix(0, d.First).UTC(), time.Unix(0, d.Last).UTC(), d.Records, d.Errors}
}

func (s *Store) combineDevices(ctx context.Context, stream string, emit func(*segment.Device) error) (incomplete []string, err error) {
	ctx, done := s.during(ctx)
	defer done()
	// A segment's devices move to the catalog when it leaves, so both are read under its lock.
	s.catalog.mutex.Lock()
	snap := s.snapshot(inStream(stream))
	tx, err := s.catalog.begin()
	s.catalog.mutex.Unlock()
	defer snap.release()
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	var pile directoryPile
	cold := pileCold(&pile, tx, snap.segments)
	deleted, err := s.lift(&pile, snap)
	incomplete = slices.Concat(s.gaps(), cold, deleted)
	for _, seg := range snap.segments {
		if !seg.isLocal() || ctx.Err() != nil {
			continue
		}
		if err := s.pileSegment(&pile, seg); err != nil {
			incomplete = append(incomplete, fmt.Sprintf("the devices of %s %s were not read: %v", segment.Records(seg.Records), segment.Span(seg.Oldest, seg.Newest), err))
		}
	}
	for _, head := range snap.streams {
		if stream == "" || head.name == stream {
			err = cmp.Or(err, pile.addBlocks(head.blocks))
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	return incomplete, segment.Combine(pile.directories, emit)
}

func (s *Store) pileSegment(pile *directoryPile, seg *stored) error {
	reader, err := s.files.open(seg)
	if err != nil {
		return err
	}
	defer reader.Close()
	directory, err := reader.Devices()
	if err == nil {
		err = pile.add(directory)
	}
	if err != nil {
		return s.files.noteFailure(seg.ID, err)
	}
	return nil
}

// A directoryPile joins directories as they come, so that its memory depends on the devices and not on the segments.
type directoryPile struct {
	packer      pack.Packer
	directories []segment.Directory
	bytes       int // added since they were last joined
}

func (p *directoryPile) add(directory segment.Directory) error {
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

// addBlocks sums up blocks that are in no order.
func (p *directoryPile) addBlocks(blocks []*block.Block) error {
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
		if err := p.add(writer.Finish()); err != nil {
			return err
		}
	}
	return nil
}
