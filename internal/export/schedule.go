package export

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"edgelog/internal/config"
)

const (
	// firstPause comes before a new job's first run, whatever its period: a gateway may restart more often than that.
	firstPause = 15 * time.Second
	// retryPause follows a failure, unless the period is shorter.
	retryPause = 15 * time.Minute
)

// A Schedule runs the configured exports. It goes by the monotonic clock, and with none it has no timer.
type Schedule struct {
	exporter *Exporter
	log      *slog.Logger
	changed  chan struct{}

	mutex   sync.Mutex
	gateway string
	jobs    map[config.Export]*job
}

type job struct {
	due     time.Time
	head    uint32 // the newest that is known to be exported
	problem string
}

// NewSchedule starts nothing.
func NewSchedule(exporter *Exporter, log *slog.Logger) *Schedule {
	return &Schedule{exporter: exporter, log: log, changed: make(chan struct{}, 1)}
}

// Set replaces the exports. Those that are unchanged keep their time.
func (s *Schedule) Set(gateway string, exports []config.Export) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	jobs := map[config.Export]*job{}
	for _, e := range exports {
		if jobs[e] = s.jobs[e]; jobs[e] == nil || jobs[e].problem != "" {
			jobs[e] = &job{due: time.Now().Add(firstPause)}
		}
	}
	s.gateway, s.jobs = gateway, jobs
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
		jobs, gateway := s.jobs, s.gateway
		s.mutex.Unlock()
		var due <-chan time.Time
		if len(exports) > 0 {
			due = time.After(time.Until(jobs[exports[0]].due))
		}
		select {
		case <-due:
			s.runJob(ctx, exports[0], jobs[exports[0]], gateway)
		case <-s.changed:
		case <-ctx.Done():
		}
	}
}

func (s *Schedule) runJob(ctx context.Context, e config.Export, j *job, gateway string) {
	j.due = time.Now().Add(e.Every.Span)
	if unsealed := s.exporter.db.Internals().Folder.Unsealed().Records(); unsealed == 0 && s.exporter.sealedHead() <= j.head {
		return // an idle gateway leaves the uplink alone
	}
	result, head, err := s.exporter.run(ctx, e.Request(), gateway)
	problem := ""
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		problem, j.due = fmt.Sprintf("the export to %s failed: %v", e.To, err), time.Now().Add(min(retryPause, e.Every.Span))
	case result.Stopped:
		problem = fmt.Sprintf("the export to %s is held up: %s", e.To, result.Incomplete[len(result.Incomplete)-1])
	default:
		j.head = head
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
