package feed

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"edgelog/internal/api"
)

const (
	// warnEvery keeps a bad sender from flooding our log, which may itself be one of the sources.
	warnEvery = time.Minute
	// maxProblems bounds what status lists for one source.
	maxProblems = 20
	// lossListed is how long status lists a loss, which nothing can put right.
	lossListed = 24 * time.Hour

	aboutLink  = "" // the subjects of the problems that decide the state
	aboutWrite = "\x00write"
	aboutSync  = "\x00sync"
)

// A Meter keeps a source's state and counts.
type Meter struct {
	log     *slog.Logger
	settled chan struct{}
	settle  func()

	mu       sync.Mutex
	status   api.Source
	problems map[string]string // by subject
	losses   []loss            // oldest first
	last     time.Time         // of the latest record
	warned   time.Time
}

type loss struct {
	text string
	at   time.Time
}

// NewMeter returns the meter of a source that is starting.
func NewMeter(kind, name string, log *slog.Logger) *Meter {
	m := &Meter{log: log.With("source", name), settled: make(chan struct{}), problems: map[string]string{},
		status: api.Source{Name: name, Kind: kind, State: api.SourceStarting}}
	m.settle = sync.OnceFunc(func() { close(m.settled) })
	return m
}

// Settled is closed once the source has first run or failed.
func (m *Meter) Settled() <-chan struct{} { return m.settled }

// Restart forgets the state of the last run, and keeps its counts.
func (m *Meter) Restart() {
	m.Count(func(s *api.Source) {
		s.State, s.Detail = api.SourceStarting, ""
		clear(m.problems)
	})
}

// Running says that the source is connected or listening.
func (m *Meter) Running(detail string) {
	m.Count(func(s *api.Source) {
		if s.State != api.SourceRunning {
			m.log.Info("source running", "detail", detail)
		}
		s.State, s.Detail = api.SourceRunning, detail
		delete(m.problems, aboutLink)
	})
	m.settle()
}

// Down says why the source cannot connect or listen.
func (m *Meter) Down(err error) {
	err = withAdvice(err)
	m.Count(func(s *api.Source) {
		if m.problems[aboutLink] != err.Error() {
			m.log.Error("source not running; retrying", "error", err)
		}
		if s.State != api.SourceRetrying {
			s.DownSince = time.Now().UTC()
		}
		s.State, s.Detail, m.problems[aboutLink] = api.SourceRetrying, "", err.Error()
	})
	m.settle()
}

// Problem says what is wrong with a part of the source, such as a file. A nil error clears it.
func (m *Meter) Problem(subject string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before, known := m.problems[subject]
	switch {
	case err == nil:
		delete(m.problems, subject)
	case before != err.Error() && (known || len(m.problems) < maxProblems || subject == aboutWrite || subject == aboutSync):
		m.problems[subject] = err.Error()
		m.log.Warn(err.Error())
	}
}

// Loss says that a broker has lost records before we could take them. It is a problem for a day,
// even if the source restarts.
func (m *Meter) Loss(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	latest := loss{err.Error(), time.Now()}
	same := slices.IndexFunc(m.losses, func(l loss) bool { return l.text == latest.text })
	if same >= 0 && latest.at.Sub(m.losses[same].at) < warnEvery {
		return
	} else if same >= 0 {
		m.losses = slices.Delete(m.losses, same, same+1)
	}
	m.losses = append(m.losses[max(len(m.losses)+1-maxProblems, 0):], latest)
	m.log.Error(latest.text)
}

// Warn notes a mishap that needs no clearing.
func (m *Meter) Warn(format string, args ...any) {
	text, now := fmt.Sprintf(format, args...), time.Now()
	m.Count(func(s *api.Source) {
		s.Warning = now.UTC().Format(time.RFC3339) + " " + text
		if m.warned.IsZero() || now.Sub(m.warned) >= warnEvery {
			m.warned = now
			m.log.Warn(text)
		}
	})
}

// Refuse counts a record that is past a limit.
func (m *Meter) Refuse(from, reason string) {
	m.Count(func(s *api.Source) { s.Refused++ })
	m.Warn("refused a record from %.100s: %s", from, reason)
}

// Count changes the counts.
func (m *Meter) Count(change func(*api.Source)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.status)
}

// Status returns a copy.
func (m *Meter) Status() api.Source {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := m.status
	status.Problems = slices.Compact(slices.Sorted(maps.Values(m.problems)))
	for _, l := range m.losses {
		if time.Since(l.at) < lossListed {
			status.Problems = append(status.Problems, "at "+l.at.UTC().Format(time.RFC3339)+", "+l.text)
		}
	}
	if m.problems[aboutWrite] != "" || m.problems[aboutSync] != "" {
		status.State = api.SourceWaiting
	}
	if status.State != api.SourceRetrying {
		status.DownSince = time.Time{}
	}
	if !m.last.IsZero() {
		status.LastRecord = m.last.UTC().Format(time.RFC3339)
	}
	return status
}
