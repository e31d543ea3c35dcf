package view

import (
	"strings"
	"time"
)

// cacheBytes bounds each of a cache's two generations.
const (
	cacheBytes = 256 << 10
	entryBytes = 96 // besides its text
)

// A cache drops its older generation when the newer one is full, so what is in use stays.
type cache struct {
	newer, older map[string]cached
	bytes        int
}

type cached struct {
	answer
	until time.Time
}

func (c *cache) get(key string) cached {
	entry, found := c.newer[key]
	if !found {
		if entry, found = c.older[key]; found {
			c.put(key, entry)
		}
	}
	return entry
}

func (c *cache) put(key string, entry cached) {
	size := entryBytes + len(key) + len(entry.text)
	c.bytes += size
	if c.newer == nil || c.bytes > cacheBytes {
		c.newer, c.older, c.bytes = map[string]cached{}, c.newer, size
	}
	c.newer[strings.Clone(key)] = entry
}

// lookUpCached returns the last answer for a key, however old. While requests are paused after a failure, outage says why.
func (s *service) lookUpCached(key string) (known answer, fresh bool, outage string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entry, now := s.cache.get(key), time.Now()
	if now.Before(s.retryAt) {
		outage = s.outage
	}
	return entry.answer, now.Before(entry.until), outage
}

// storeResult caches an answer, or pauses requests if the service failed.
func (s *service) storeResult(key string, a answer, outage string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch now := time.Now(); {
	case outage != "":
		s.outage, s.retryAt = outage, now.Add(pauseAfterFailure)
	case len(key) > maxKeyBytes:
	case a.failure != "":
		s.cache.put(key, cached{a, now.Add(min(s.keep, time.Minute))})
	default:
		s.cache.put(key, cached{a, now.Add(s.keep)})
	}
}
