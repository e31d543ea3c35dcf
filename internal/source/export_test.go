package source

import "edgelog/internal/source/feed"

// Intercept puts a test's own store in front of the set's.
func (s *Set) Intercept(wrap func(feed.Store) feed.Store) { s.db = wrap(s.db) }
