package drive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"edgelog/bench/workload"
)

// A Result is what a workload took from a store. A figure that this system cannot give is 0.
type Result struct {
	RecordsPerSecond float64  `json:"records_per_second"`
	AckMedianMS      float64  `json:"ack_median_ms"`
	AckP99MS         float64  `json:"ack_p99_ms"`
	CPUMicros        float64  `json:"cpu_us_per_record,omitempty"`
	PeakMiB          float64  `json:"peak_memory_mib,omitempty"`
	QueryPeakMiB     float64  `json:"query_peak_memory_mib,omitempty"`
	SentBytes        float64  `json:"sent_bytes_per_record"`
	DiskBytes        float64  `json:"disk_bytes_per_record"`
	WrittenBytes     float64  `json:"written_bytes_per_record,omitempty"`
	Queries          []Timing `json:"queries"`
}

// A Trial is one workload on one store, from an empty folder.
type Trial struct {
	Store    Store
	Workload workload.Workload
	Queries  []workload.Query
	Scratch  string // where its folder is made, and removed again
	Ahead    bool   // see Encoded
}

// Run loads and settles the store, then restarts it, so that the queries find no cache that ingest has warmed.
func (t Trial) Run(ctx context.Context) (result Result, err error) {
	dir, err := os.MkdirTemp(t.Scratch, "data")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	batches := Encoded(t.Store, t.Workload, t.Ahead)
	if err := With(ctx, t.Store, dir, func() error { return t.load(ctx, batches, &result) }); err != nil {
		return result, err
	}
	size, err := folderSize(dir)
	if err != nil {
		return result, err
	}
	result.DiskBytes = float64(size) / float64(t.Workload.Records)
	err = With(ctx, t.Store, dir, func() error { return t.ask(ctx, &result) })
	return result, err
}

// With runs use while s serves dir.
func With(ctx context.Context, s Store, dir string, use func() error) error {
	if err := s.Start(ctx, dir); err != nil {
		return err
	}
	err := use()
	return errors.Join(err, s.Stop())
}

func (t Trial) load(ctx context.Context, batches iter.Seq[workload.Batch], result *Result) error {
	sent := 0.0
	counted := func(yield func(workload.Batch) bool) {
		batches(func(batch workload.Batch) bool {
			sent += float64(len(batch.Lines))
			return yield(batch)
		})
	}
	start := time.Now()
	acks, err := Each(ctx, counted, t.Workload.Connections, t.Store.Send)
	if err != nil {
		return err
	}
	if err := t.Store.Drain(ctx); err != nil {
		return err
	}
	took := time.Since(start)
	if err := t.Store.Settle(ctx); err != nil {
		return err
	}
	usage, records := t.Store.Usage(), float64(t.Workload.Records)
	*result = Result{
		RecordsPerSecond: records / took.Seconds(),
		AckMedianMS:      acks.Quantile(0.5),
		AckP99MS:         acks.Quantile(0.99),
		CPUMicros:        float64(usage.CPU.Microseconds()) / records,
		PeakMiB:          MiB(usage.PeakResident),
		SentBytes:        sent / records,
		WrittenBytes:     float64(usage.Written) / records,
	}
	return nil
}

func (t Trial) ask(ctx context.Context, result *Result) (err error) {
	if err := Holds(ctx, t.Store, t.Workload.Records); err != nil || len(t.Queries) == 0 {
		return err
	}
	result.Queries, err = Time(ctx, t.Store, t.Workload, t.Queries)
	result.QueryPeakMiB = MiB(t.Store.Usage().PeakResident)
	return err
}

// Holds fails unless s has exactly that many records.
func Holds(ctx context.Context, s Store, acknowledged int) error {
	stored, err := s.Count(ctx)
	if err == nil && stored != acknowledged {
		return fmt.Errorf("%d records were acknowledged, and %d are stored", acknowledged, stored)
	}
	return err
}

func folderSize(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
