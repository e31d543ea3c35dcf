package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"edgelog/bench"
	"edgelog/bench/workload"
	"edgelog/internal/testkit"
)

func (s *site) glob(pattern ...string) []string {
	found, err := filepath.Glob(filepath.Join(pattern...))
	s.must(err)
	return found
}

func TestBenchMeasuresAndLeavesTheFolderAlone(t *testing.T) {
	testkit.Slow(t)
	s := newSite(t)
	s.ingest("mine\n").exits(0)
	cold := filepath.Join(t.TempDir(), "cold")
	s.env = []string{"EDGELOG_COLD=file://" + cold} // the workload is old enough to be uploaded

	var report bench.Report
	s.must(json.Unmarshal([]byte(s.run("bench", "--records", "6000", "--card-size", "8GB", "-o", "json")), &report))
	if report.Records != 6000 || report.Card.Bytes != 8e9 || report.Storage != s.data || len(report.Queries) != workload.StandardQueries {
		t.Errorf("%+v", report)
	}
	if report.DiskBytes <= 0 || report.DiskBytes >= report.SentBytes || runtime.GOOS == "linux" && report.PeakMiB == 0 {
		t.Errorf("unbelievable figures: %+v", report.Result)
	}
	if newest := report.Queries[0]; newest.Rows != 100*newest.Runs {
		t.Errorf("%+v", newest)
	}
	if left := append(s.glob(s.data, "*bench*"), s.glob(cold)...); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
	s.sameLines(s.all(), "mine\n")
}

func TestBenchPrintsATable(t *testing.T) {
	s := newSite(t)
	table := s.run("bench", "--records", "1000")
	for _, want := range []string{runtime.GOARCH, "1,000 records", "Records a second", "Mean temperature by type", "SD-card life"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in:\n%s", want, table)
		}
	}
	if _, err := os.Stat(s.data); err == nil {
		t.Error("it made the data folder")
	}
	for _, wrong := range []string{"--records=-1", "--card-size=0", "--card-cycles=0", "--trickle-rate=NaN", "--server=localhost:1"} {
		s.command("bench", wrong).start().exits(2)
	}
}

func TestInterruptedBenchCleansUp(t *testing.T) {
	s := newSite(t)
	p := s.command("bench", "--records", "5000000").start()
	storage := filepath.Dir(s.data)
	s.eventually("its server", func() bool { return len(s.glob(storage, "*", "*", "socket")) > 0 })
	p.signal(syscall.SIGINT)
	p.exits(1)
	if left := s.glob(storage, "*"); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}
