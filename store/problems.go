package store

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
)

// problems are what Status reports.
type problems struct {
	log     *slog.Logger
	mutex   sync.Mutex
	current map[string]string // by the work that failed
}

// set records how some work last went.
func (p *problems) set(work string, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err == nil {
		delete(p.current, work)
		return
	}
	if p.current == nil {
		p.current = map[string]string{}
	}
	if _, known := p.current[work]; !known {
		p.log.Error(err.Error())
	}
	p.current[work] = err.Error()
}

func (p *problems) all() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return append([]string{}, slices.Sorted(maps.Values(p.current))...)
}
