package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"

	"edgelog/bench"
	"edgelog/bench/drive"
	"edgelog/bench/workload"
)

// A runner has found the programs, and runs workloads on them.
type runner struct {
	options
	scratch                      string
	withVictoriaLogs, withSQLite bool
	chart                        string // of the first comparison
}

// An entrant is a store, in each of the set-ups of which its better result counts.
type entrant struct {
	name   string
	setUps []drive.Store
}

func newRunner(ctx context.Context, o options, scratch string) (r *runner, err error) {
	r = &runner{options: o, scratch: scratch}
	if o.service {
		if o.svg != "" {
			return nil, errors.New("-service has no peers, and so no chart for -svg")
		}
		o.peers = "none"
	}
	for peer := range strings.SplitSeq(o.peers, ",") {
		switch peer {
		case "none":
		case "victorialogs":
			if r.withVictoriaLogs = true; r.victoriaLogs == "" {
				r.victoriaLogs, err = installVictoriaLogs(ctx)
			}
		case "sqlite":
			r.withSQLite = true
			if _, err = exec.LookPath(r.sqlite); err != nil {
				err = fmt.Errorf("%w: install it, or leave it out with -peers victorialogs", err)
			}
		default:
			err = fmt.Errorf("there is no peer %q: choose from victorialogs, sqlite and none", peer)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.edgelog == "" {
		r.edgelog = filepath.Join(scratch, "edgelog")
		err = goTool(ctx, "", "build", "-o", r.edgelog, "edgelog")
	}
	return r, err
}

func installVictoriaLogs(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "edgelog-compare", victoriaLogsVersion)
	binary := filepath.Join(dir, "victoria-logs")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return binary, goTool(ctx, dir, "install", "github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs@"+victoriaLogsVersion)
}

// goTool builds a program as it is released: edgelog with no cgo, and an installed peer with it, for its faster ZSTD.
func goTool(ctx context.Context, installDir string, args ...string) error {
	log.Println("go", strings.Join(args, " "))
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
	if installDir != "" {
		cmd.Env = append(os.Environ(), "GOBIN="+installDir)
	}
	return cmd.Run()
}

func (r *runner) newEdgelog() *drive.Edgelog {
	return &drive.Edgelog{Binary: r.edgelog, Flags: strings.Fields(r.serveFlags)}
}

func (r *runner) entrants(w workload.Workload) []entrant {
	entrants := []entrant{{"edgelog", []drive.Store{r.newEdgelog()}}}
	if r.withVictoriaLogs {
		entrants = append(entrants, entrant{"VictoriaLogs", []drive.Store{
			&victoriaLogs{binary: r.victoriaLogs, stream: "device", timeKey: w.TimeKey},
			&victoriaLogs{binary: r.victoriaLogs, stream: "type", timeKey: w.TimeKey},
		}})
	}
	if r.withSQLite && (w.Name == "gateway" || w.Name == "fleet") {
		entrants = append(entrants, entrant{"SQLite", []drive.Store{&sqlite{binary: r.sqlite}}})
	}
	return entrants
}

// compare runs w on every entrant. If their answers differ it returns both the table and an error.
func (r *runner) compare(ctx context.Context, w workload.Workload) (table, error) {
	trial := drive.Trial{Workload: w, Scratch: r.scratch, Ahead: !r.stream}
	if r.queries {
		trial.Queries = w.Queries()
	}
	var c comparison
	var ours drive.Result
	var differences error
	for i, e := range r.entrants(w) {
		var results []drive.Result
		for _, trial.Store = range e.setUps {
			log.Printf("%s: %s", w.Name, e.name)
			debug.FreeOSMemory() // the last trial's batches, lest they be collected during this one
			result, err := trial.Run(ctx)
			if err != nil {
				return table{}, fmt.Errorf("%s: %w", e.name, err)
			}
			if i == 0 {
				ours = result
			} else if err := drive.Disagreement(ours.Queries, result.Queries); err != nil {
				differences = errors.Join(differences, fmt.Errorf("edgelog and %s differ: %w", e.name, err))
			}
			results = append(results, result)
		}
		c = append(c, column{e.name, bestFigures(results)})
	}

	title := w.Name + ": " + bench.Describe(w, ours.SentBytes)
	if r.chart == "" {
		r.chart = c.chart(title)
	}
	t := c.table(title)
	if differences != nil {
		t.note = "THE ANSWERS DIFFER."
	} else if r.queries && len(c) > 1 {
		t.note = agreement(ours.Queries)
	}
	return t, differences
}
