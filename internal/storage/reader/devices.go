package reader

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"edgelog/internal/storage/devicelist"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A Device sums up one device's records. Errors counts those of level error or worse.
type Device struct {
	Gateway         string // only when a fleet is read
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

func newDevice(gateway string, d *segment.Device) Device {
	first, last, received := time.Unix(0, d.First).UTC(), time.Unix(0, d.Last).UTC(), time.Unix(d.Received, 0).UTC()
	if d.Received == 0 {
		received = last
	}
	return Device{gateway, string(d.ID), string(d.Type), first, last, d.Records, d.Errors, received}
}

// Devices lists the devices of a stream, or of all if that is empty, in order of id. It covers every
// tier with no network call, and returns what it could not read.
func (r *Reader) Devices(ctx context.Context, stream string, emit func(Device) error) (incomplete []scan.Gap, err error) {
	if r.fleet != nil {
		return r.fleetDevices(ctx, stream, emit)
	}
	return r.ownDevices(ctx, stream, func(d *segment.Device) error { return emit(newDevice("", d)) })
}

func (r *Reader) ownDevices(ctx context.Context, stream string, emit func(*segment.Device) error) (incomplete []scan.Gap, err error) {
	for {
		var devices devicelist.List
		incomplete, err = r.gatherDevices(ctx, stream, &devices)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if errors.Is(err, manifest.ErrOutdated) { // a segment has just moved to the cold tier
			continue
		} else if err != nil {
			return nil, err
		}
		return incomplete, devices.Each(emit)
	}
}

func (r *Reader) gatherDevices(ctx context.Context, stream string, devices *devicelist.List) (incomplete []scan.Gap, err error) {
	snap := r.folder.Snapshot()
	defer snap.Release()
	if incomplete, err = r.gatherColdDevices(snap.Version, stream, devices); err != nil {
		return nil, err
	}
	for _, seg := range snap.Version.Local() {
		if !isOf(stream, seg.Stream) || ctx.Err() != nil {
			continue
		}
		if err := r.addLocalDevices(devices, seg); err != nil {
			incomplete = append(incomplete, scan.Gapf(scan.CauseOf(err), "the devices of %s were not read: %v", seg.Describe(), err))
		}
	}
	for _, part := range snap.Heads.Parts {
		if isOf(stream, part.Stream) {
			err = cmp.Or(err, devices.AddBlocks(part.Blocks))
		}
	}
	return append(r.folder.Gaps(), incomplete...), err
}

// isOf reports whether a stream is the wanted one. If that is empty, any is.
func isOf(wanted, stream string) bool { return wanted == "" || stream == wanted }

func (r *Reader) addLocalDevices(devices *devicelist.List, seg *manifest.Segment) error {
	file, err := r.folder.Files.Open(seg.File())
	if err != nil {
		return err
	}
	defer file.Close()
	directory, err := file.Devices()
	if err == nil {
		err = devices.Add(directory)
	}
	if err != nil {
		return r.folder.Files.NoteFailure(seg.ID, err)
	}
	return nil
}

// gatherColdDevices adds to an empty list the devices of the segments that are only cold, less the deleted ones.
func (r *Reader) gatherColdDevices(v *manifest.Version, stream string, devices *devicelist.List) (incomplete []scan.Gap, err error) {
	failures, err := r.folder.Manifest.ColdDevices(v, stream, devices.Add)
	if err != nil {
		return nil, err
	}
	for _, err := range failures {
		incomplete = append(incomplete, scan.Gapf(scan.CauseOf(err), "some devices of the cold tier were not read: %v", err))
	}
	var uncounted int64
	for _, seg := range v.Uncounted() {
		if isOf(stream, seg.Stream) {
			uncounted += seg.Records
		}
	}
	if uncounted > 0 {
		incomplete = append(incomplete, scan.Gapf(scan.Unlisted, "the devices of %d cold records are left out until the cold tier is reached to count them again", uncounted))
	}

	deleted, err := v.Deleted()
	whole, isExact := deletedDevices(v, stream, deleted)
	if !isExact {
		incomplete = append(incomplete, scan.Gapf(scan.Erasing, "the counts include records that are deleted but not yet erased"))
	}
	if err != nil || len(whole) == 0 {
		return incomplete, err
	}
	return incomplete, devices.Keep(func(id string) bool {
		return !slices.ContainsFunc(whole, func(q *scan.Query) bool { return len(q.Devices) == 0 || scan.MatchesAny(q.Devices, id) })
	})
}

// deletedDevices returns the filters that delete whole devices from all the cold segments, and whether
// those are all that is deleted. Any other tombstone leaves the counts too high until it is erased.
func deletedDevices(v *manifest.Version, stream string, deleted manifest.Deleted) (whole []*scan.Query, isExact bool) {
	isExact = true
	for tombstone, q := range deleted {
		applies, takesWhole := false, true
		for seg := range v.All() {
			if !isOf(stream, seg.Stream) {
				continue
			}
			source := seg.Source()
			applies = applies || tombstone.AppliesTo(seg.ID)
			if seg.IsLocal() {
				isExact = isExact && !tombstone.AppliesTo(seg.ID)
			} else if !q.TakesWhole(&source) || tombstone.Spares(seg) && q.MayMatch(&source) {
				takesWhole = false
			}
		}
		if applies && takesWhole {
			whole = append(whole, q)
		}
		isExact = isExact && (takesWhole || !applies)
	}
	return whole, isExact
}
