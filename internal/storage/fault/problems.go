package fault

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
)

// Problems has the latest failure of each kind of work that is failing. It is safe for concurrent use.
type Problems struct {
	log *slog.Logger

	mutex   sync.Mutex
	current map[string]string // by the work that failed
}

// NewProblems logs only the first of a series of failures, since the log may be on the flash.
func NewProblems(log *slog.Logger) *Problems {
	return &Problems{log: log, current: map[string]string{}}
}

// Set records how some work last went.
func (p *Problems) Set(work string, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err == nil {
		delete(p.current, work)
		return
	}
	if _, known := p.current[work]; !known {
		p.log.Error(err.Error())
	}
	p.current[work] = err.Error()
}

// Of returns the problem of one kind of work, or "".
func (p *Problems) Of(work string) string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.current[work]
}

// All lists the problems in order. It is never nil.
func (p *Problems) All() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return append([]string{}, slices.Sorted(maps.Values(p.current))...)
}
