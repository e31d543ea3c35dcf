package cli_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

// TestDuckDBAgreesWithSQL reads an export of two runs, in which fields come late and vary in type.
func TestDuckDBAgreesWithSQL(t *testing.T) {
	testkit.Program(t, "duckdb")
	dir := t.TempDir()
	run := func(input, program string, args ...string) [][]string {
		t.Helper()
		var stderr bytes.Buffer
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.Env = dir, strings.NewReader(input), &stderr, append(os.Environ(), "EDGELOG_DATA=data", "TZ=UTC")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
		}
		rows, _ := csv.NewReader(bytes.NewReader(out)).ReadAll()
		return rows
	}
	for round := range 2 {
		var lines strings.Builder
		for i := range 20_000 {
			temp, ts := strconv.FormatFloat(float64(i%97)/4, 'f', -1, 64), time.Date(2024, 3, 4-round, 0, 0, 11*i, 0, time.UTC)
			if i%50 == 0 {
				temp = `"n/a"`
			}
			fmt.Fprintf(&lines, `{"ts":%q,"device":"d%d","type":"t%d","seq":%d,"level":%q,"msg":"took %d ms","temp":%s,"ok":%t,"id":%d,"net":{"rssi":%d},"round%d":%d}`+"\n",
				ts.Format(time.RFC3339), i%300, i%4, i, []string{"info", "error"}[i%7%2], i*round, temp, i%3 == 0, int64(i)*7046029254386353131, -i%90, round, i)
		}
		run(lines.String(), "edgelog", "ingest")
		run("", "edgelog", "export", "--to", "lake")
	}

	page, err := os.ReadFile(filepath.Join("..", "docs", "reference", "export.md"))
	if err != nil {
		t.Fatal(err)
	}
	view := string(regexp.MustCompile(`CREATE VIEW logs AS[^;]*;`).Find(page))
	for _, query := range []string{
		string(regexp.MustCompile(`SELECT type, [^;]*`).Find(page)),
		`SELECT level, count(DISTINCT device), count(DISTINCT msg), sum(seq), sum(round0), sum(round1), min(id), max(id) FROM logs GROUP BY level ORDER BY count(*)`,
		`SELECT device, count(*), avg(net.rssi), max(msg) FROM logs WHERE ok AND ts >= '2024-03-04 12:00:00' AND ts < '2024-03-05' GROUP BY device ORDER BY device`,
	} {
		want := run("", "edgelog", "sql", "-o", "csv", query)
		got := run("", "duckdb", "-csv", "-c", "SET autoinstall_known_extensions = false;"+view+strings.ReplaceAll(query, "net.", "net_"))
		if len(got) != len(want) || len(want) < 3 {
			t.Fatalf("%s: DuckDB has %d rows, and edgelog %d", query, len(got), len(want))
		}
		for i, row := range want[1:] {
			for column, cell := range row {
				other := got[i+1][column]
				a, errA := strconv.ParseFloat(cell, 64)
				b, errB := strconv.ParseFloat(other, 64)
				if cell != other && (errA != nil || errB != nil || math.Abs(a-b) > 1e-9) {
					t.Errorf("%s: DuckDB has %v, and edgelog %v", query, got[i+1], row)
				}
			}
		}
	}
}
