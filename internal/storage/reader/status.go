package reader

import (
	"context"
	"fmt"
	"math"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// Status sums up the records. A segment that is in both tiers counts in both, but its records once.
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
	unsealed := snap.Heads.Records()
	status := Status{Records: unsealed, HeadRecords: unsealed, HotBytes: r.folder.Commits.LogBytes(), Problems: r.folder.Problems.All()}
	for seg := range snap.Version.All() {
		status.Records += seg.Records
		if seg.IsUploaded() {
			status.ColdSegments, status.ColdBytes = status.ColdSegments+1, status.ColdBytes+seg.Object.Size
		}
	}
	for _, seg := range snap.Version.Local() {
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

// Holdings lists all the records at one moment. Each stream's part of a head comes as a local segment
// with no ID, whose FileBytes is its share of the logs.
func (r *Reader) Holdings(ctx context.Context) (holdings []*manifest.Segment, err error) {
	snap := r.folder.Snapshot()
	defer snap.Release()
	logBytesEach := float64(r.folder.Commits.LogBytes()) / float64(max(snap.Heads.Records(), 1))
	var frame block.Frame
	for _, part := range snap.Heads.Parts {
		var meter segment.Meter
		for _, b := range part.Blocks {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			frame.Reset(b)
			meter.Add(&frame, b.Retained())
		}
		holdings = append(holdings, &manifest.Segment{FileBytes: max(1, int64(math.Round(logBytesEach*float64(part.Records)))),
			Info: segment.Info{Stream: part.Stream, Records: part.Records, Oldest: part.Oldest, Newest: part.Newest, Head: part.Head, Makeup: meter.Makeup()}})
	}
	return append(holdings, snap.Version.Sorted()...), nil
}
