// Compare measures edgelog beside VictoriaLogs and SQLite, and fails if their answers differ.
//
//	go run ./bench/compare
//	go run ./bench/compare -shape all -records 200000
//	go run ./bench/compare -replay device.log
//	go run ./bench/compare -shape gateway,fleet -markdown table.md -svg chart.svg
//	go run ./bench/compare -service
//
// The peers run as programs of their own, so they are not in go.mod.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"edgelog/bench"
	"edgelog/bench/workload"
	"edgelog/internal/backoff"
)

type options struct {
	shapes, peers                 string
	replays                       []string
	records, devices              int
	seed                          uint64
	queries, stream, service      bool
	edgelog, victoriaLogs, sqlite string
	serveFlags                    string
	dir, markdown, svg            string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.shapes, "shape", "", "the `NAMES` of workloads, with commas, or all (default gateway):"+shapeHelp())
	flag.Func("replay", "also send this `FILE` of JSON lines or text under many device ids; repeatable",
		func(path string) error { o.replays = append(o.replays, path); return nil })
	flag.IntVar(&o.records, "records", 0, "send this many records (default the shape's own)")
	flag.IntVar(&o.devices, "devices", 0, "from this many devices (default the shape's own)")
	flag.Uint64Var(&o.seed, "seed", 1, "of the generator")
	flag.StringVar(&o.peers, "peers", "victorialogs,sqlite", "the `NAMES` of peers, or none; SQLite runs only gateway and fleet")
	flag.BoolVar(&o.queries, "queries", true, "time the queries and compare their answers")
	flag.BoolVar(&o.stream, "stream", false, "make the records while sending, for runs too large to hold in memory")
	flag.BoolVar(&o.service, "service", false, "measure edgelog alone as a service: fresh queries, queries under load, restart, idling")
	flag.StringVar(&o.edgelog, "edgelog", "", "the `PATH` of the binary (default: build this module)")
	flag.StringVar(&o.serveFlags, "serve-flags", "", "more `FLAGS` for edgelog serve")
	flag.StringVar(&o.victoriaLogs, "victorialogs", "", "the `PATH` of victoria-logs (default: go install "+victoriaLogsVersion+" into your cache folder)")
	flag.StringVar(&o.sqlite, "sqlite", "sqlite3", "the `PATH` of sqlite3, 3.38 or later")
	flag.StringVar(&o.dir, "dir", os.TempDir(), "make the scratch folder in this `DIR`, which should not be in RAM")
	flag.StringVar(&o.markdown, "markdown", "", "also write the tables to this `FILE`")
	flag.StringVar(&o.svg, "svg", "", "draw the first workload's main figures in this `FILE`")
	flag.Parse()
	if flag.NArg() > 0 || o.records < 0 || o.devices < 0 {
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		log.Fatal("compare: ", err)
	}
}

func shapeHelp() (help string) {
	for _, w := range workload.Shapes() {
		help += fmt.Sprintf("\n  %-10s %s", w.Name, w.About)
	}
	return help
}

func run(ctx context.Context, o options) (err error) {
	workloads, err := o.workloads()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(o.dir, "edgelog-compare-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	r, err := newRunner(ctx, o, scratch)
	if err != nil {
		return err
	}
	measure := r.compare
	if o.service {
		measure = r.service
	}

	machine := "Measured on " + bench.ThisMachine().String() + ".\n"
	fmt.Print(machine)
	markdown := machine
	var failures []error
	for _, w := range workloads {
		t, err := measure(ctx, w)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.Name, err))
		}
		if len(t.rows) > 0 {
			failures = append(failures, t.print(os.Stdout))
			markdown += t.markdown()
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err // and figures that go with a wrong answer reach no file
	}
	return errors.Join(writeFile(o.markdown, markdown), writeFile(o.svg, r.chart))
}

func (o options) workloads() (chosen []workload.Workload, err error) {
	shapes := workload.Shapes()
	switch {
	case o.shapes == "all":
		chosen = shapes
	case o.shapes != "":
		for name := range strings.SplitSeq(o.shapes, ",") {
			i := slices.IndexFunc(shapes, func(w workload.Workload) bool { return w.Name == name })
			if i < 0 {
				return nil, fmt.Errorf("there is no shape %q; these are:%s", name, shapeHelp())
			}
			chosen = append(chosen, shapes[i])
		}
	case len(o.replays) == 0:
		chosen = shapes[:1]
	}
	for _, path := range o.replays {
		w, err := workload.Replay(path)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, w)
	}
	for i := range chosen {
		w := &chosen[i]
		w.Records, w.Devices, w.Seed = cmp.Or(o.records, w.Records), cmp.Or(o.devices, w.Devices), o.seed
	}
	return chosen, nil
}

func writeFile(path, content string) error {
	if path == "" {
		return nil
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

func sleep(ctx context.Context, span time.Duration) error {
	backoff.Sleep(ctx, span)
	return ctx.Err()
}
