package browse

import (
	"context"
	"slices"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/store"
)

// maxDevices bounds the devices that a Fleet lists.
const maxDevices = 2000

// A FleetQuery picks devices: "fleet" in this file does not mean a hub's gateways. Its Silent filters nothing, and
// only says how long a device must be quiet to count as silent.
type FleetQuery struct {
	api.Devices
	Match string // occurs in the id or the type, ignoring case
	ID    string // is the id
	Show  string // "errors", "silent", or all if empty
	Limit int
}

// A Fleet is the first few of the devices that were picked, and counts of those that match.
type Fleet struct {
	Now        time.Time    `json:"now"`
	Devices    []api.Device `json:"devices"`
	First      time.Time    `json:"first,omitzero"` // of the records that are counted
	Picked     int          `json:"picked"`
	Total      int          `json:"total"`
	WithErrors int          `json:"with_errors"`
	Silent     int          `json:"silent"`
	api.Omissions
}

// Survey lists and counts the devices that match. It holds only about twice the limit in memory, however many there are.
func Survey(ctx context.Context, db *store.Store, q FleetQuery, now time.Time) (fleet Fleet, err error) {
	fleet = Fleet{Now: now.UTC(), Devices: []api.Device{}}
	trim := func() {
		slices.SortFunc(fleet.Devices, q.Compare)
		fleet.Devices = fleet.Devices[:min(len(fleet.Devices), q.Limit)]
	}
	match := strings.ToLower(q.Match)
	gaps, err := db.Devices(ctx, q.Stream, func(d store.Device) error {
		if q.ID != "" && d.ID != q.ID || !strings.Contains(strings.ToLower(d.ID), match) && !strings.Contains(strings.ToLower(d.Type), match) {
			return nil
		}
		isSilent := q.Silent != nil && d.IsSilent(now, *q.Silent)
		if fleet.Total++; isSilent {
			fleet.Silent++
		}
		if fleet.First.IsZero() || d.First.Before(fleet.First) {
			fleet.First = d.First
		}
		if d.Errors > 0 {
			fleet.WithErrors++
		}
		if q.Show == "silent" && !isSilent || q.Show == "errors" && d.Errors == 0 {
			return nil
		}
		fleet.Picked++
		if fleet.Devices = append(fleet.Devices, api.Device(d)); len(fleet.Devices) > 2*q.Limit {
			trim()
		}
		return nil
	})
	fleet.Omissions = api.Omitting(gaps)
	trim()
	return fleet, err
}
