package store

// Pause runs do between two steps of any seal or merge. Only files that are not yet or no longer
// live can change meanwhile.
func (s *Store) Pause(do func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	do()
}

// MayRecall reports whether the active head spends memory on a record's identity, or on any block set apart.
func (s *Store) MayRecall(identity uint64) bool {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.active().identities.Has(identity) || len(s.active().identities.apart) > 0
}
