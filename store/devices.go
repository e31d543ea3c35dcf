package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"edgelog/internal/storage/pile"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A Device sums up one device's records. Errors counts those of level error or worse.
type Device struct {
	Gateway         string // only in a store of mounted objects
	ID, Type        string
	First, Last     time.Time
	Records, Errors int64
	// Received is when its latest record arrived, to the second, by the gateway's clock. Segments of
	// format 1 do not say, so for a device that is only in those, it is Last.
	Received time.Time
}

// IsSilent reports that no record of the device has arrived for that long. Its own clock may be wrong.
func (d *Device) IsSilent(now time.Time, silence time.Duration) bool {
	return now.Sub(d.Received) >= silence
}

// Devices lists the devices of a stream, or of all if that is empty, in order of id. It covers every
// tier with no network call, and returns what it could not read.
func (s *Store) Devices(ctx context.Context, stream string, emit func(Device) error) (incomplete []Gap, err error) {
	if s.mounted != nil {
		return s.mountedDevices(ctx, stream, emit)
	}
	return s.combineDevices(ctx, stream, func(d *segment.Device) error { return emit(newDevice("", d)) })
}

func newDevice(gateway string, d *segment.Device) Device {
	first, last, received := time.Unix(0, d.First).UTC(), time.Unix(0, d.Last).UTC(), time.Unix(d.Received, 0).UTC()
	if d.Received == 0 {
		received = last
	}
	return Device{gateway, string(d.ID), string(d.Type), first, last, d.Records, d.Errors, received}
}

func (s *Store) combineDevices(ctx context.Context, stream string, emit func(*segment.Device) error) (incomplete []Gap, err error) {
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
	var devices pile.Pile
	cold := pileCold(&devices, tx, snap.segments)
	deleted, err := s.lift(&devices, snap)
	incomplete = slices.Concat(s.gaps(), cold, deleted)
	for _, seg := range snap.segments {
		if !seg.isLocal() || ctx.Err() != nil {
			continue
		}
		if err := s.pileSegment(&devices, seg); err != nil {
			incomplete = append(incomplete, scan.Gapf(scan.CauseOf(err), "the devices of %s were not read: %v", seg.describe(), err))
		}
	}
	for _, head := range snap.streams {
		if stream == "" || head.name == stream {
			err = cmp.Or(err, devices.AddBlocks(head.blocks))
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	return incomplete, devices.Each(emit)
}

func (s *Store) pileSegment(devices *pile.Pile, seg *stored) error {
	reader, err := s.files.open(seg)
	if err != nil {
		return err
	}
	defer reader.Close()
	directory, err := reader.Devices()
	if err == nil {
		err = devices.Add(directory)
	}
	if err != nil {
		return s.files.noteFailure(seg.ID, err)
	}
	return nil
}
