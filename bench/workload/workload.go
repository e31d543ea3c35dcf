// Package workload makes seeded IoT logs, and the questions to ask about them.
// The same shape, size and seed always give the same bytes.
//
// A Workload is for 'edgelog bench'. A Site, for 'edgelog demo', gives the same devices a story.
package workload

import (
	"iter"
	"time"
)

const day = 24 * time.Hour

// end is in the past, so that no store takes the stamps for a wrong clock.
var end = time.Date(2025, time.December, 1, 0, 0, 0, 0, time.UTC)

// A Batch is the body of one request.
type Batch struct {
	Lines   []byte
	Records int
	Sender  string // the device of plain text, whose lines name none; empty for JSON lines
}

// A Workload is some records and the way they arrive. Its exported fields may be changed before use.
type Workload struct {
	Name, About string
	Records     int
	Devices     int
	Span        time.Duration // the time that the records cover
	End         time.Time
	BatchSize   int
	Connections int
	Seed        uint64
	TimeKey     string // the key of a JSON record's stamp
	// Foreign says that stores may differ on a record's time, so that answers hold only devices and counts.
	Foreign bool

	batches func(Workload) iter.Seq[Batch]
	queries func(Workload) []Query
}

// Batches makes the records as they are asked for, and keeps none.
func (w Workload) Batches() iter.Seq[Batch] { return w.batches(w) }

// Queries are those that suit the records. For Gateway the first StandardQueries are the standard ones.
func (w Workload) Queries() []Query { return w.queries(w) }

// Gateway is the standard workload: a site's devices logging JSON for three days.
func Gateway() Workload {
	return Workload{
		Name: "gateway", About: "JSON logs of a site's devices",
		Records: 2_000_000, Devices: 1000, Span: 3 * day, End: end,
		BatchSize: 500, Connections: 4, Seed: 1, TimeKey: "ts",
		batches: jsonLines((*fleet).appendRecord), queries: fleetQueries,
	}
}

// Uplinks is the standard workload of wide records.
func Uplinks() Workload {
	w := Gateway()
	w.Name, w.About = "uplinks", "1.2 kB events of a LoRaWAN network server"
	w.Records, w.Devices, w.batches = 600_000, 2000, jsonLines((*fleet).appendUplink)
	return w
}

// Shapes lists the built-in workloads, Gateway first.
func Shapes() []Workload {
	shape := func(name, about string, change func(*Workload)) Workload {
		w := Gateway()
		w.Name, w.About = name, about
		change(&w)
		return w
	}
	return []Workload{
		Gateway(),
		shape("fleet", "the same logs from very many devices", func(w *Workload) { w.Devices = 100_000 }),
		Uplinks(),
		shape("journal", "1 kB lines of a few hosts' journals, with keys in no fixed order", func(w *Workload) {
			w.Records, w.Devices, w.batches = 600_000, 24, jsonLines((*fleet).appendJournal)
		}),
		shape("nested", "3 KB records with objects and arrays", func(w *Workload) {
			w.Records, w.BatchSize, w.batches = 200_000, 100, jsonLines((*fleet).appendNested)
		}),
		shape("text", "plain text, one device a request", func(w *Workload) {
			w.Foreign, w.batches, w.queries = true, textLines, textQueries
		}),
		shape("reordered", "keys in a new order in each record", func(w *Workload) {
			w.Records, w.batches = 1_000_000, jsonLines((*fleet).appendReordered)
		}),
		shape("single", "one record a request", func(w *Workload) {
			w.Records, w.BatchSize, w.Connections = 200_000, 1, 200
		}),
		shape("late", "shuffled times, a fifth of them up to two days late", func(w *Workload) {
			w.batches = jsonLines((*fleet).appendLate)
		}),
		shape("random", "incompressible values", func(w *Workload) {
			w.Records, w.batches = 500_000, jsonLines((*fleet).appendRandom)
		}),
		shape("year", "a year of history", func(w *Workload) { w.Span = 365 * day }),
		shape("repeat", "one device repeating one message", func(w *Workload) {
			w.Devices, w.batches, w.queries = 1, jsonLines((*fleet).appendRepeat), repeatQueries
		}),
	}
}

// A recordWriter appends one record of d, less its line end.
type recordWriter func(f *fleet, out []byte, d *device, at time.Time) []byte

func jsonLines(write recordWriter) func(Workload) iter.Seq[Batch] {
	return func(w Workload) iter.Seq[Batch] {
		return fleetBatches(w, func(f *fleet, batch *Batch) {
			for range batch.Records {
				batch.Lines = append(write(f, batch.Lines, f.anyDevice(), f.tick()), '\n')
			}
		})
	}
}

func textLines(w Workload) iter.Seq[Batch] {
	return fleetBatches(w, func(f *fleet, batch *Batch) {
		d := f.anyDevice()
		batch.Sender = untypedID(d.number)
		for range batch.Records {
			batch.Lines = append(f.appendText(batch.Lines, d, f.tick()), '\n')
		}
	})
}

func fleetBatches(w Workload, fill func(*fleet, *Batch)) iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		f := newFleet(w)
		for left, size := w.Records, 0; left > 0; left -= w.BatchSize {
			batch := Batch{Lines: make([]byte, 0, size+size/16), Records: min(left, w.BatchSize)}
			fill(f, &batch)
			if size = len(batch.Lines); !yield(batch) {
				return
			}
		}
	}
}
