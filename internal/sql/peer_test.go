package sql_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/compact"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
)

const (
	peerRecords = 600
	peerQueries = 2000
	peerBatches = 6
)

// TestAgainstSQLite asks seeded random questions of SQLite and of every tier.
func TestAgainstSQLite(t *testing.T) {
	testkit.Slow(t)
	testkit.Program(t, "sqlite3")
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var lines []string
	for id := range peerRecords {
		lines = append(lines, g.record(id))
	}
	var queries []both
	for range peerQueries {
		queries = append(queries, g.query())
	}
	answers := askSQLite(t, lines, queries)
	if empty := len(slices.DeleteFunc(slices.Clone(answers), func(rows []string) bool { return len(rows) > 0 })); empty > peerQueries/3 {
		t.Fatalf("%d answers are empty, which proves little", empty)
	}
	indexed := map[string][]string{"logs": {"temp", "code", "mixed", "big", "net.ip", "day", "ok", "rx.rssi", "tags", "seq"}}
	for _, tier := range []string{"head", "hot", "merged", "cold"} {
		for name, indexes := range map[string]map[string][]string{"plain": nil, "indexed": indexed} {
			t.Run(tier+"/"+name, func(t *testing.T) {
				t.Parallel()
				gateway, wrong := open(t, indexes), 0
				gateway.fill(t, tier, lines)
				for i, q := range queries {
					rows, result, err := gateway.ask(t, q.own)
					if err != nil || result.Incomplete != nil || !slices.EqualFunc(rows, answers[i], sameRow) {
						t.Errorf("%s\n%s\n got %.300q\nwant %.300q\n%v %v", q.own, q.peer, rows[:min(len(rows), 8)], answers[i][:min(len(answers[i]), 8)], err, result.Incomplete)
						if wrong++; wrong == 3 {
							return
						}
					}
				}
			})
		}
	}
}

func (g *gateway) fill(t *testing.T, tier string, lines []string) {
	for batch := range slices.Chunk(lines, len(lines)/peerBatches) {
		if g.write(t, strings.Join(batch, "\n")); tier != "head" {
			testkit.Check(t, g.Seal(t.Context()))
		}
	}
	switch tier {
	case "merged":
		var ids []segment.ID
		for _, s := range g.Segments() {
			ids = append(ids, s.ID)
		}
		testkit.Check(t, g.Merge(t.Context(), ids, time.Time{}))
	case "cold":
		_, err := g.Compactor.Flush(t.Context(),
			compact.FlushOptions{ColdURL: "file://" + t.TempDir(), OlderThan: new(time.Duration)})
		testkit.Check(t, err)
	}
	status, err := g.Status(t.Context())
	if testkit.Check(t, err); status.HeadRecords > 0 != (tier == "head") || status.ColdSegments > 0 != (tier == "cold") || tier == "cold" && status.HotSegments > 0 {
		t.Fatalf("the records are not where they should be: %+v", status)
	}
}

// peerSchema has no types, so that SQLite too keeps each value's own.
const peerSchema = `
PRAGMA case_sensitive_like = true;
CREATE TABLE logs AS SELECT j->>'id' AS id, j->>'ts' AS ts, j->>'device' AS device, j->>'type' AS type, j->>'module' AS module,
	CASE lower(j->>'level') WHEN 'debug' THEN 2 WHEN 'info' THEN 3 WHEN 'warning' THEN 4 WHEN 'w' THEN 4 WHEN 'error' THEN 5 WHEN 'fatal' THEN 6 END AS level,
	j->>'msg' AS msg, j->>'seq' AS seq, j->>'temp' AS temp, j->>'code' AS code, j->>'mixed' AS mixed, j->>'big' AS big, j->>'ok' AS ok,
	j->>'day' AS day, j->>'$.net.ip' AS "net.ip", j->>'rx' AS rx, j->>'tags' AS tags FROM raw;
.mode json
`

func askSQLite(t *testing.T, lines []string, queries []both) (answers [][]string) {
	script := "CREATE TABLE raw(j); INSERT INTO raw VALUES ('" + strings.Join(lines, "'),('") + "');" + peerSchema
	for _, q := range queries {
		script += q.peer + ";\n.print END\n"
	}
	cmd := exec.CommandContext(t.Context(), "sqlite3", "-bail", "-init", os.DevNull)
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), t.Output()
	out, err := cmd.Output()
	testkit.Check(t, err)
	for answer := range strings.SplitSeq(string(out), "END\n") {
		var objects []map[string]json.RawMessage
		if answer != "" {
			testkit.Check(t, json.Unmarshal([]byte(answer), &objects))
		}
		var rows []string
		for _, object := range objects {
			cells := make([]string, len(object))
			for i := range cells {
				cells[i] = string(object[fmt.Sprint("c", i)])
			}
			rows = append(rows, strings.Join(cells, ","))
		}
		answers = append(answers, rows)
	}
	return answers[:len(queries)]
}

var asNumbers = strings.NewReplacer("true", "1", "false", "0", `"debug"`, "2", `"info"`, "3", `"warn"`, "4", `"error"`, "5", `"fatal"`, "6")

// sameRow wants integers exactly, and other numbers but for rounding. No text has a comma.
func sameRow(own, peer string) bool {
	return own == peer || slices.EqualFunc(strings.Split(asNumbers.Replace(own), ","), strings.Split(peer, ","), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && strings.Contains(a+b, ".") && math.Abs(x-y) <= 1e-9*(1+math.Abs(y))
	})
}
