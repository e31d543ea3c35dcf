package alert_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"edgelog/bench/workload"
	"edgelog/internal/alert"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// manyRules gives rules of every kind that sees records. Most never fire, as on a healthy site.
func manyRules(count int) rules {
	all := rules{}
	for i := range count {
		spec := []alert.Spec{
			{Match: fmt.Sprintf("msg LIKE '%%fault code %dx%%'", i)},
			{Match: fmt.Sprintf("level >= 'fatal' AND module = 'm%d'", i)},
			{Match: fmt.Sprintf("type = 'pump' AND rssi < -%d", 200+i)},
			{Match: fmt.Sprintf("msg ILIKE '%%watchdog%d%%'", i)},
			{When: fmt.Sprintf("temp > %d", 150+i), For: "10m"},
			{When: fmt.Sprintf("battery < -%d", i), For: "10m"},
			{When: fmt.Sprintf("heap_free < %d", i), For: "10m"},
			{When: fmt.Sprintf("temp > %d", 150+i), For: "10m", Where: fmt.Sprintf("site = 'plant-%02d'", i/10)},
			{When: fmt.Sprintf("battery < -%d", i), For: "10m", Where: fmt.Sprintf("site = 'plant-%02d'", i/10)},
			{NewPattern: true, Where: fmt.Sprintf("level >= 'error' AND site = 'plant-%02d'", i/10)},
		}[i%10]
		if i%20 == 9 {
			spec = alert.Spec{Silent: "1h", Where: fmt.Sprintf("type = '%s'", []string{"pump", "thermostat", "door", "meter", "camera"}[i/20%5])}
		}
		spec.MaxAge = "10y" // the workload's records are old, and must count
		all[fmt.Sprint("rule-", i)] = spec
	}
	return all
}

// BenchmarkIngest measures until the rules have seen the last record.
func BenchmarkIngest(b *testing.B) { benchmarkIngest(b, 1000) }

func BenchmarkIngestOfALargeFleet(b *testing.B) { benchmarkIngest(b, 100_000) }

func benchmarkIngest(b *testing.B, devices int) {
	const connections = 4
	var batches [][]byte
	records, fleet := 0, workload.Gateway()
	fleet.Devices = devices
	for batch := range fleet.Batches() {
		batches, records = append(batches, bytes.Clone(batch.Lines)), records+batch.Records
		if records >= 500_000 {
			break
		}
	}
	for _, count := range []int{0, 1, 100} {
		b.Run(fmt.Sprint(count, " rules"), func(b *testing.B) {
			start := cpuTime(b)
			for b.Loop() {
				dir := b.TempDir()
				db := testkit.Must(store.Open(dir, store.Options{}))
				engine := alert.New(db, alert.Options{Dir: filepath.Join(dir, "alerts")})
				testkit.Check(b, engine.Configure(alert.Settings{Rules: manyRules(count)}))
				engine.Start()
				var writers sync.WaitGroup
				for writer := range connections {
					writers.Go(func() {
						for i := writer; i < len(batches); i += connections {
							testkit.Must(db.Append(b.Context(), bytes.NewReader(batches[i]), store.AppendOptions{}))
						}
					})
				}
				writers.Wait()
				testkit.Check(b, engine.CatchUp(b.Context()))
				engine.Close()
				testkit.Check(b, db.Close())
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N*records), "cpu-ns/record")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testkit.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
