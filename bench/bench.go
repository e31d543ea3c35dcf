// Package bench is 'edgelog bench': the standard workloads on this machine and its storage, sized to take about a minute at most.
package bench

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
	"edgelog/internal/text/units"
)

const (
	// A probe of probeRecords sizes the run to loadSeconds of ingest; merging and the queries take the rest.
	probeRecords     = 10_000
	loadSeconds      = 12
	fewestRecords    = 20_000
	mostRecords      = 2_000_000
	recordsPerDevice = 2000

	// Wide records cost three times as much each, so a sixth as many take half as long.
	recordsPerWideRecord = 6

	trickleRequests = 200
)

// Options say what to measure.
type Options struct {
	Edgelog  *drive.Edgelog
	Data     string // the folder whose storage is measured; it need not exist, and its contents are left alone
	Records  int    // 0 sizes the run to the machine
	Card     Card
	Progress func(step string)
}

// Run measures a server of its own in a scratch folder, and removes both however it ends.
func Run(ctx context.Context, o Options) (report Report, err error) {
	report = Report{Machine: ThisMachine(), Storage: nearestFolder(o.Data), Card: o.Card}
	scratch, err := os.MkdirTemp(report.Storage, "edgelog-bench-")
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	if o.Records == 0 {
		o.Progress("Sizing the run to this machine")
		probe, err := drive.Trial{Store: o.Edgelog, Workload: sized(workload.Gateway(), probeRecords), Scratch: scratch}.Run(ctx)
		if err != nil {
			return report, err
		}
		o.Records = min(max(int(probe.RecordsPerSecond*loadSeconds), fewestRecords), mostRecords) / recordsPerDevice * recordsPerDevice
	}
	w := sized(workload.Gateway(), o.Records)
	report.Records, report.Devices, report.BatchSize, report.Connections = w.Records, w.Devices, w.BatchSize, w.Connections

	o.Progress("Storing, merging and querying " + units.Count(w.Records, "record"))
	run := func(w workload.Workload) (drive.Result, error) {
		return drive.Trial{Store: o.Edgelog, Workload: w, Queries: workload.Standard(w.Queries()), Scratch: scratch}.Run(ctx)
	}
	if report.Result, err = run(w); err != nil {
		return report, err
	}
	report.Wide.Records = max(o.Records/recordsPerWideRecord, 1)
	o.Progress("The same with " + units.Count(report.Wide.Records, "wide record"))
	if report.Wide.Result, err = run(sized(workload.Uplinks(), report.Wide.Records)); err != nil {
		return report, err
	}
	o.Progress("Storing one record a request")
	if report.Trickle, err = trickle(ctx, o.Edgelog, filepath.Join(scratch, "trickle")); err != nil {
		return report, err
	}
	report.CardLife = o.Card.project(report)
	return report, nil
}

// sized keeps a device's share of the records the same, so that the queries find as much in a small run.
func sized(w workload.Workload, records int) workload.Workload {
	w.Records, w.Devices = records, max(10, records/recordsPerDevice)
	return w
}

// nearestFolder is path if it exists, since it may be a mount point, and otherwise the folder that it would be made in.
func nearestFolder(path string) string {
	for {
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

// A Trickle is the cost of records that arrive one at a time, so that no two share a sync.
type Trickle struct {
	AckMedianMS  float64 `json:"ack_median_ms"`
	WrittenBytes float64 `json:"written_bytes_per_record,omitempty"` // that reach the device, before any sealing
}

func trickle(ctx context.Context, server *drive.Edgelog, dir string) (t Trickle, err error) {
	w := sized(workload.Gateway(), trickleRequests)
	w.BatchSize = 1
	err = drive.With(ctx, server, dir, func() error {
		written := func() int64 {
			onDevice, err := drive.DeviceWritten(dir)
			if err != nil { // the process's count is the next best, though it lacks the journal
				return server.Usage().Written
			}
			return onDevice
		}
		before := written()
		acks, err := drive.Each(ctx, w.Batches(), 1, server.Send)
		t = Trickle{acks.Quantile(0.5), float64(written()-before) / trickleRequests}
		return err
	})
	return t, err
}
