package sql_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/memory"
	"edgelog/internal/sql"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/rules"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

var now = time.Date(2026, 12, 30, 12, 0, 0, 0, time.UTC)

// A gateway is a store and its engine.
type gateway struct {
	*parts.DB
	engine *sql.Engine
	now    time.Time
}

func open(t testing.TB, indexes map[string][]string) *gateway {
	streams := map[string]rules.Stream{}
	for name, fields := range indexes {
		streams[name] = rules.Stream{Index: fields}
	}
	dir := t.TempDir()
	db, err := parts.Open(dir, parts.Options{Streams: streams, Tiers: cold.Options{CacheDir: filepath.Join(dir, "cache")}, Now: func() time.Time { return now }})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, db.Close()) })
	return &gateway{db, sql.New(db, memory.New(store.DefaultMemory), false), now}
}

func (g *gateway) write(t testing.TB, lines string) {
	t.Helper()
	_, err := g.Append(t.Context(), strings.NewReader(lines), store.AppendOptions{})
	testkit.Check(t, err)
}

// ask gives the rows as JSON arrays without their brackets.
func (g *gateway) ask(t testing.TB, text string) (rows []string, result sql.Result, err error) {
	statement, err := g.engine.Prepare(text, sql.Options{Now: g.now})
	if err != nil {
		return nil, result, err
	}
	result, err = statement.Run(t.Context(), func(row []value.Value) error {
		var line []byte
		for _, v := range row {
			line = append(v.AppendJSON(line, g.now.Location()), ',')
		}
		rows = append(rows, string(line[:len(line)-1]))
		return nil
	})
	return rows, result, err
}

// want checks an answer, whose rows have " | " between them.
func (g *gateway) want(t *testing.T, text, want string) sql.Result {
	t.Helper()
	rows, result, err := g.ask(t, text)
	if got := strings.Join(rows, " | "); err != nil || got != want || result.Incomplete != nil {
		t.Errorf("%s\n got %s\nwant %s\n%v %v", text, got, want, err, result.Incomplete)
	}
	return result
}
