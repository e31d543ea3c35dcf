// Package schedule runs the exports of the configuration file, each at its period.
package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"edgelog/internal/config"
	"edgelog/store"
)

const (
	// firstPause comes before a new job's first run, whatever its period: a gateway may restart more often than that.
	firstPause = 15 * time.Second
	// retryPause follows a failure, unless the period is shorter.
	retryPause = 15 * time.Minute
)

// A Schedule runs the configured exports. It goes by the monotonic clock, and with none it has no timer.
type Schedule struct {
	db      *store.Store
	log     *slog.Logger
	changed chan struct{}

	mutex sync.Mutex
	jobs  map[config.Export]*job
}

type job struct {
	due     time.Time
	problem string
}

// New starts nothing.
func New(db *store.Store, log *slog.Logger) *Schedule {
	return &Schedule{db: db, log: log, changed: make(chan struct{}, 1)}
}

// Set replaces the exports. Those that are unchanged keep their time.
func (s *Schedule) Set(exports []config.Export) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	jobs := map[config.Export]*job{}
	for _, e := range exports {
		if jobs[e] = s.jobs[e]; jobs[e] == nil || jobs[e].problem != "" {
			jobs[e] = &job{due: time.Now().Add(firstPause)}
		}
	}
	s.jobs = jobs
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Problems says which exports failed when they last ran.
func (s *Schedule) Problems() (problems []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, j := range s.jobs {
		if j.problem != "" {
			problems = append(problems, j.problem)
		}
	}
	slices.Sort(problems)
	return problems
}

// Run returns when ctx ends.
func (s *Schedule) Run(ctx context.Context) {
	for ctx.Err() == nil {
		s.mutex.Lock()
		exports := slices.SortedFunc(maps.Keys(s.jobs), func(a, b config.Export) int { return s.jobs[a].due.Compare(s.jobs[b].due) })
		jobs := s.jobs
		s.mutex.Unlock()
		var due <-chan time.Time
		if len(exports) > 0 {
			due = time.After(time.Until(jobs[exports[0]].due))
		}
		select {
		case <-due:
			s.runJob(ctx, exports[0], jobs[exports[0]])
		case <-s.changed:
		case <-ctx.Done():
		}
	}
}

func (s *Schedule) runJob(ctx context.Context, e config.Export, j *job) {
	j.due = time.Now().Add(e.Every.Span)
	options := e.Request().Options()
	options.SkipIfIdle = true // an idle gateway leaves the uplink alone
	result, err := s.db.Export(ctx, options)
	problem := ""
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		problem, j.due = fmt.Sprintf("the export to %s failed: %v", e.To, err), time.Now().Add(min(retryPause, e.Every.Span))
	case result.Stopped:
		problem = fmt.Sprintf("the export to %s is held up: %s", e.To, result.Incomplete[len(result.Incomplete)-1])
	}
	if problem != "" {
		s.log.Warn(problem)
	} else if result.Files > 0 {
		s.log.Info("exported", "to", e.To, "records", result.Records, "files", result.Files)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	j.problem = problem
}
