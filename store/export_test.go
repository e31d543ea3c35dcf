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
