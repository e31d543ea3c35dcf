package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"edgelog/bench/drive"
	"edgelog/cli"
	"edgelog/internal/testkit"
)

// TestMain puts this test binary on PATH as "edgelog".
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"edgelog": func() { os.Exit(cli.Main()) }})
}

func besideSQLite(t *testing.T) options {
	testkit.Program(t, "sqlite3")
	dir := t.TempDir()
	return options{
		peers: "sqlite", records: 5000, devices: 20, queries: true, edgelog: "edgelog", sqlite: "sqlite3",
		dir: dir, markdown: filepath.Join(dir, "table.md"), svg: filepath.Join(dir, "chart.svg"),
	}
}

func TestAnswersAgreeWithSQLite(t *testing.T) {
	o := besideSQLite(t)
	if err := run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	markdown, _ := os.ReadFile(o.markdown)
	if text := string(markdown); !strings.Contains(text, "| Figure | edgelog | SQLite |") || !strings.Contains(text, "The answers agree") {
		t.Errorf("the table:\n%s", text)
	}
	var chart struct {
		Labels []string `xml:"g>g>text"`
	}
	svg, _ := os.ReadFile(o.svg)
	if err := xml.Unmarshal(svg, &chart); err != nil || len(chart.Labels) < 4 || chart.Labels[2] != "SQLite" {
		t.Errorf("%v in the chart:\n%s", err, svg)
	}
	if left, _ := os.ReadDir(o.dir); len(left) != 2 {
		t.Errorf("it left %v", left)
	}
}

func TestAWrongAnswerFailsAndWritesNothing(t *testing.T) {
	o := besideSQLite(t)
	o.records, o.sqlite = 500, filepath.Join(t.TempDir(), "liar")
	liar := "#!/bin/sh\nsqlite3 \"$@\" | while read -r line; do case $line in warn*) line=warn\\|0; esac; printf '%s\\n' \"$line\"; done\n"
	if err := os.WriteFile(o.sqlite, []byte(liar), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "differ: A day's count by level") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(o.dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestEachFigureComesFromTheBetterSetUp(t *testing.T) {
	best := bestFigures([]drive.Result{
		{RecordsPerSecond: 100, DiskBytes: 30, Queries: []drive.Timing{{Name: "a", MedianMS: 2}, {Name: "b", MedianMS: 50}}},
		{RecordsPerSecond: 200, DiskBytes: 40, Queries: []drive.Timing{{Name: "a", MedianMS: 9}, {Name: "b", MedianMS: 8}}},
	})
	got := map[string]string{}
	for _, figure := range best {
		got[figure.Label] = drive.Spell(figure.Value)
	}
	for label, want := range map[string]string{
		"Records a second": "200", "Disk a record, bytes": "30.0", "a, ms": "2.00", "b, ms": "8.00",
		"First 2 queries, geometric mean, ms": "4.00", "Peak memory, MiB": "not measured",
	} {
		if got[label] != want {
			t.Errorf("%s is %q; want %s", label, got[label], want)
		}
	}
}
