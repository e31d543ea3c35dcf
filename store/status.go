package store

import (
	"context"
	"fmt"
	"slices"

	"edgelog/internal/storage/segment"
)

// Status sums up the store. A segment that is in both tiers counts in both, but its records once.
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
func (s *Store) Status(ctx context.Context) (Status, error) {
	var devices int64
	incomplete, err := s.combineDevices(ctx, "", func(d *segment.Device) error {
		if len(d.ID) > 0 {
			devices++
		}
		return nil
	})
	if err != nil {
		return Status{}, err
	}
	status := s.Totals()
	status.Devices = devices
	for _, gap := range incomplete {
		if !slices.Contains(status.Problems, gap.String()) {
			status.Problems = append(status.Problems, gap.String())
		}
	}
	return status, nil
}

// Totals is Status without the count of devices, for which every segment must be opened.
func (s *Store) Totals() (status Status) {
	s.view.Lock()
	segments := s.segments
	for _, h := range s.heads {
		status.HeadRecords, status.HotBytes = status.HeadRecords+int64(h.rows), status.HotBytes+h.logBytes()
	}
	s.view.Unlock()
	status.Records, status.Problems = status.HeadRecords, s.problems.all()
	for _, seg := range segments {
		if status.Records += seg.Records; seg.isUploaded() {
			status.ColdSegments, status.ColdBytes = status.ColdSegments+1, status.ColdBytes+seg.Object.Size
		}
		if !seg.isLocal() {
			continue
		}
		status.HotSegments, status.HotBytes = status.HotSegments+1, status.HotBytes+seg.FileBytes
		if err := s.files.damage(seg.ID); err != nil {
			status.Problems = append(status.Problems, fmt.Sprintf("%v; it has %s", err, seg.describe()))
		}
	}
	return status
}
