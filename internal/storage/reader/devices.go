package reader

import (
	"cmp"
	"context"
	"slices"
	"time"

	"edgelog/internal/storage/devicelist"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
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

// devicePageBytes bounds the memory of a listing. It is some 300,000 devices.
const devicePageBytes = 3 << 20

// ownDevices goes through a large fleet a page at a time, and holds no snapshot while it emits one.
func (r *Reader) ownDevices(ctx context.Context, stream string, emit func(*segment.Device) error) (incomplete []scan.Gap, err error) {
	for devices := devicelist.FirstPage(devicePageBytes); devices != nil; devices = devices.NextPage() {
		gaps, err := r.gatherDevices(ctx, stream, devices)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return nil, err
		}
		for _, gap := range gaps {
			if !slices.ContainsFunc(incomplete, func(known scan.Gap) bool { return known.String() == gap.String() }) {
				incomplete = append(incomplete, gap)
			}
		}
		if err := devices.Each(emit); err != nil {
			return nil, err
		}
	}
	return incomplete, nil
}

func (r *Reader) gatherDevices(ctx context.Context, stream string, devices *devicelist.List) (incomplete []scan.Gap, err error) {
	snap := r.folder.Snapshot()
	defer snap.Release()
	if incomplete, err = r.gatherColdDevices(snap.Version, stream, devices); err != nil {
		return nil, err
	}
	for _, seg := range snap.Version.Local() {
		if !record.IsAskedFor(seg.Stream, stream) || ctx.Err() != nil {
			continue
		}
		if err := r.addLocalDevices(devices, seg); err != nil {
			incomplete = append(incomplete, scan.Gapf(scan.CauseOf(err), "the devices of %s were not read: %v", seg.Describe(), err))
		}
	}
	for _, part := range snap.Heads.Parts {
		if record.IsAskedFor(part.Stream, stream) {
			err = cmp.Or(err, devices.AddBlocks(part.Blocks))
		}
	}
	return append(r.folder.Gaps(), incomplete...), err
}

func (r *Reader) addLocalDevices(devices *devicelist.List, seg *manifest.Segment) error {
	file, err := r.folder.Files.Open(seg.File())
	if err != nil {
		return err
	}
	defer file.Close()
	directory, err := file.DevicesSection()
	if err == nil {
		err = devices.AddFrom(directory, directory.Size())
	}
	if err != nil {
		return r.folder.Files.NoteFailure(seg.ID, err)
	}
	return nil
}

// gatherColdDevices adds to an empty list the devices of the segments that are only cold, less the deleted ones.
func (r *Reader) gatherColdDevices(v *manifest.Version, stream string, devices *devicelist.List) (incomplete []scan.Gap, err error) {
	for _, err := range v.ColdDevices(stream, devices.AddFrom) {
		incomplete = append(incomplete, scan.Gapf(scan.CauseOf(err), "some devices of the cold tier were not read: %v", err))
	}
	if uncounted := v.UncountedRecords(stream); uncounted > 0 {
		incomplete = append(incomplete, scan.Gapf(scan.Unlisted, "the devices of %d cold records are left out until the cold tier is reached to count them again", uncounted))
	}

	deleted, err := v.TombstoneFilters()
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
func deletedDevices(v *manifest.Version, stream string, deleted manifest.TombstoneFilters) (whole []*scan.Query, isExact bool) {
	isExact = true
	for tombstone, q := range deleted {
		applies, takesWhole, matcher := false, true, v.Matcher(q)
		for seg := range v.All() {
			if !record.IsAskedFor(seg.Stream, stream) {
				continue
			}
			source := seg.Source()
			applies = applies || tombstone.AppliesTo(seg.ID)
			if seg.IsLocal() {
				isExact = isExact && !tombstone.AppliesTo(seg.ID)
			} else if !q.TakesWhole(&source) || tombstone.MayBeOlderThan(seg) && matcher.MayMatch(seg) {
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
