package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	peer "github.com/parquet-go/parquet-go"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/query/filters"
	"edgelog/internal/storage"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit/parts"
)

var monday = time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)

var formats = []Format{Parquet, JSON}

// A gateway is a data folder, and another folder to export it to.
type gateway struct {
	testing.TB
	*Exporter
	db         *parts.DB
	name, lake string
	sent       int
}

func newGateway(t testing.TB, keys cold.Keys) *gateway {
	return openGateway(t, parts.Options{Tiers: cold.Options{Keys: keys}})
}

// openGateway gives the tiers no cache, so that every read of an object is seen.
func openGateway(t testing.TB, options parts.Options) *gateway {
	options.ReadFilter = filters.Read
	db, err := parts.Open(t.TempDir(), options)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return &gateway{TB: t, Exporter: New(db.Folder, db.Reader, db.Tiers, db.Compactor.Pacer(), storage.DefaultMemory), db: db, name: "plant-7", lake: t.TempDir()}
}

func filterOf(name string, q scan.Query) Filter {
	return Filter{Name: name, Query: func(time.Time) (scan.Query, error) { return q, nil }}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (g *gateway) ingest(stream string, lines ...string) {
	g.Helper()
	result, err := g.db.Append(g.Context(), strings.NewReader(strings.Join(lines, "\n")), ingest.AppendOptions{Stream: stream})
	if must(g, err); result.Accepted != len(lines) || result.Unparsed > 0 {
		g.Fatalf("of %d lines: %+v", len(lines), result)
	}
}

// send stores records whose seq counts all that were sent, a step apart.
func (g *gateway) send(stream string, count int, from time.Time, step time.Duration) {
	g.Helper()
	var lines []string
	for i := range count {
		lines = append(lines, fmt.Sprintf(`{"ts":%q,"device":"pump-%d","type":"t%d","seq":%d,"level":%q,"msg":"took %d ms","temp":%g,"net":{"ip":"10.0.0.%d"}}`,
			from.Add(time.Duration(i)*step).Format(time.RFC3339Nano), i%7, i%3, g.sent, []string{"info", "WARNING", "error"}[i%5%3], i%90, float64(i%41)/4, i%9))
		g.sent++
	}
	g.ingest(stream, lines...)
}

func (g *gateway) flush(url string) {
	g.Helper()
	g.db.Compactor.SetOptions(compact.Options{Gateway: g.name, OnDemand: true})
	_, err := g.db.Compactor.Flush(g.Context(), compact.FlushOptions{ColdURL: url, OlderThan: new(time.Duration)})
	must(g, err)
}

func (g *gateway) try(request Options) (Result, error) {
	request.To = cmp.Or(request.To, "file://"+g.lake)
	return g.Run(g.Context(), request, g.name)
}

func (g *gateway) export(request Options, want int) Result {
	g.Helper()
	result, err := g.try(request)
	if must(g, err); result.Records != int64(want) || len(result.Incomplete) > 0 {
		g.Fatalf("%+v; want %d records", result, want)
	}
	return result
}

// A row has the columns that are not NULL, and its partition's stream and date.
type row map[string]any

// rows reads the files that a query engine would.
func (g *gateway) rows() (rows []row) {
	g.Helper()
	must(g, filepath.WalkDir(g.lake, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(entry.Name(), "part-") {
			return err
		}
		read := readLines
		if filepath.Ext(path) == ".parquet" {
			read = readParquet
		}
		file, err := os.Open(path)
		must(g, err)
		for _, r := range read(g, file) {
			r["date"] = strings.TrimPrefix(filepath.Base(filepath.Dir(path)), "date=")
			r["stream"] = strings.TrimPrefix(filepath.Base(filepath.Dir(filepath.Dir(path))), "stream=")
			rows = append(rows, r)
		}
		return file.Close()
	}))
	return rows
}

func readLines(t testing.TB, file *os.File) (rows []row) {
	for decoder := json.NewDecoder(file); decoder.More(); {
		var r struct {
			TS  time.Time
			Seq int64
		}
		must(t, decoder.Decode(&r))
		rows = append(rows, row{"ts": r.TS.UnixMicro(), "seq": r.Seq})
	}
	return rows
}

func readParquet(t testing.TB, file *os.File) (rows []row) {
	reader, values := peer.NewReader(file), make([]peer.Row, 1)
	names := reader.Schema().Columns()
	for range reader.NumRows() {
		if _, err := reader.ReadRows(values); !errors.Is(err, io.EOF) {
			must(t, err)
		}
		r := row{}
		for _, value := range values[0] {
			switch name := names[value.Column()][0]; {
			case value.IsNull():
			case value.Kind() == peer.Int64:
				r[name] = value.Int64()
			case value.Kind() == peer.Double:
				r[name] = value.Double()
			case value.Kind() == peer.Boolean:
				r[name] = value.Boolean()
			default:
				r[name] = string(value.ByteArray())
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// checkEachOnce demands every record that was sent, once and under its own date.
func (g *gateway) checkEachOnce() {
	g.Helper()
	counts := make([]int, g.sent)
	for _, r := range g.rows() {
		if counts[r["seq"].(int64)]++; time.UnixMicro(r["ts"].(int64)).UTC().Format(time.DateOnly) != r["date"] {
			g.Fatalf("in the wrong partition: %v", r)
		}
	}
	for seq, count := range counts {
		if count != 1 {
			g.Fatalf("record %d of %d is there %d times", seq, g.sent, count)
		}
	}
}
