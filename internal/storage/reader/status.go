package reader

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// Status sums up the records. A segment that is in both tiers counts in both, but its records once.
// Hidden streams count among the bytes and segments, but not among the records and devices.
type Status struct {
	Records      int64    `json:"records"`
	Devices      int64    `json:"devices"`
	HeadRecords  int64    `json:"head_records"`
	HotBytes     int64    `json:"hot_bytes"` // segment files and the log
	ColdBytes    int64    `json:"cold_bytes"`
	HotSegments  int      `json:"hot_segments"`
	ColdSegments int      `json:"cold_segments"`
	Problems     []string `json:"problems"`
}

// Status makes no network call.
func (r *Reader) Status(ctx context.Context) (Status, error) {
	var devices int64
	incomplete, err := r.ownDevices(ctx, "", func(d *segment.Device) error {
		if len(d.ID) > 0 {
			devices++
		}
		return nil
	})
	if err != nil {
		return Status{}, err
	}
	status := r.Totals()
	status.Devices = devices
	for _, problem := range scan.Explain(incomplete) {
		if !slices.Contains(status.Problems, problem) {
			status.Problems = append(status.Problems, problem)
		}
	}
	return status, nil
}

// Totals is Status without the count of devices, for which every local segment must be opened.
func (r *Reader) Totals() Status {
	snap := r.folder.Snapshot()
	defer snap.Release()
	status := Status{HotBytes: r.folder.Commits.LogBytes(), Problems: r.folder.Problems.All()}
	count := func(stream string, records int64) {
		if !record.IsHidden(stream) {
			status.Records += records
		}
	}
	for _, part := range snap.Heads.Parts {
		count(part.Stream, part.Records)
	}
	status.HeadRecords = status.Records
	for _, chunk := range snap.Version.Chunks() {
		count(chunk.Stream, chunk.Records)
		status.ColdSegments, status.ColdBytes = status.ColdSegments+chunk.Len(), status.ColdBytes+chunk.ObjectBytes
	}
	for _, seg := range snap.Version.Local() {
		count(seg.Stream, seg.Records)
		if seg.IsUploaded() {
			status.ColdSegments, status.ColdBytes = status.ColdSegments+1, status.ColdBytes+seg.Object.Size
		}
		status.HotSegments, status.HotBytes = status.HotSegments+1, status.HotBytes+seg.FileBytes
		if err := r.folder.Files.Damage(seg.ID); err != nil {
			status.Problems = append(status.Problems, fmt.Sprintf("%v; it has %s", err, seg.Describe()))
		}
	}
	return status
}

// Streams lists, in order, the streams that have records.
func (r *Reader) Streams() []string {
	names := r.folder.Streams()
	for _, object := range r.fleet.Objects() {
		if at, isKnown := slices.BinarySearch(names, object.Stream); !isKnown {
			names = slices.Insert(names, at, object.Stream)
		}
	}
	return names
}

// Holdings visits all the records at one moment, of one stream or of all if that is empty: first the
// segments, roughly from the newest, and each with its Makeup. Then each stream's part of a head comes
// as a local segment with no ID, whose FileBytes is its share of the logs.
func (r *Reader) Holdings(ctx context.Context, stream string, visit func(*manifest.Segment)) error {
	snap := r.folder.Snapshot()
	defer snap.Release()
	visitAll := func(segments []*manifest.Segment) {
		for _, seg := range slices.Backward(segments) {
			if isOf(stream, seg.Stream) {
				visit(seg)
			}
		}
	}
	visitAll(snap.Version.Local())
	for _, chunk := range slices.Backward(snap.Version.Chunks()) {
		if !isOf(stream, chunk.Stream) {
			continue
		}
		segments, err := snap.Version.WithMakeups(chunk)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		visitAll(segments)
	}
	logBytesEach := float64(r.folder.Commits.LogBytes()) / float64(max(snap.Heads.Records(), 1))
	var frame block.Frame
	for _, part := range snap.Heads.Parts {
		if !isOf(stream, part.Stream) {
			continue
		}
		var meter segment.Meter
		for _, b := range part.Blocks {
			if err := ctx.Err(); err != nil {
				return err
			}
			frame.Reset(b)
			meter.Add(&frame, b.Retained(), nil)
		}
		visit(&manifest.Segment{FileBytes: max(1, int64(math.Round(logBytesEach*float64(part.Records)))),
			Info: segment.Info{Stream: part.Stream, Records: part.Records, Oldest: part.Oldest, Newest: part.Newest, Head: part.Head, Makeup: meter.Makeup()}})
	}
	return nil
}

// isOf reports whether a stream is the wanted one. If that is empty any is, since hidden streams take room too.
func isOf(wanted, stream string) bool { return wanted == "" || stream == wanted }
