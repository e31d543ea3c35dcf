package store

import (
	"log/slog"
	"slices"
	"sync"
)

// problems are what Status reports.
type problems struct {
	log     *slog.Logger
	mutex   sync.Mutex
	current map[string]error // by the work that failed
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
		p.current = map[string]error{}
	}
	if _, known := p.current[work]; !known {
		p.log.Error(err.Error())
	}
	p.current[work] = err
}

// get returns how some work last failed, or nil if it did not.
func (p *problems) get(work string) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.current[work]
}

func (p *problems) all() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	texts := []string{}
	for _, err := range p.current {
		texts = append(texts, err.Error())
	}
	slices.Sort(texts)
	return texts
}
