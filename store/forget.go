package store

import (
	"fmt"
	"slices"
)

// ForgetTier gives up a tier that is gone for good, and counts the records that were only there.
// Segments that are also local will be uploaded again. With dryRun it only counts.
func (s *Store) ForgetTier(url string, dryRun bool) (Removal, error) {
	if !slices.ContainsFunc(s.Homes(), func(home Home) bool { return home.Tier == url }) {
		return Removal{}, fmt.Errorf("%w: this folder has not used %s: 'edgelog status' has the URL of a tier that it misses", ErrInvalid, url)
	}
	return s.forget(func(object Object) bool { return object.Tier == url }, url, dryRun)
}

// ForgetObjects is ForgetTier for some objects of a tier that stays in use.
func (s *Store) ForgetObjects(objects map[Object]bool, dryRun bool) (Removal, error) {
	return s.forget(func(object Object) bool { return objects[object] }, "", dryRun)
}

// forget gives up the objects that are gone, and the homes in goneTier if that is set.
func (s *Store) forget(isGone func(Object) bool, goneTier string, dryRun bool) (lost Removal, err error) {
	s.merging.Lock()
	defer s.merging.Unlock()
	c := s.catalog
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s.life.Err() != nil {
		return lost, ErrClosed
	}
	homes := slices.DeleteFunc(slices.Clone(c.homes), func(home Home) bool { return home.Tier == goneTier })
	var kept []*stored
	for _, seg := range s.currentSegments() {
		switch {
		case seg.Object == nil || !isGone(*seg.Object):
			kept = append(kept, seg)
		case seg.isLocal():
			kept = append(kept, new(*seg))
			kept[len(kept)-1].Object = nil
		default:
			lost.add(seg)
		}
	}
	if dryRun {
		return lost, nil
	}
	// The home goes last, so that an interrupted call can be repeated.
	state := c.catalogState
	state.Unlisted = state.Unlisted && len(homes) > 0
	if err := s.replaceSegments(uncount(s.currentSegments(), kept), state, nil); err != nil {
		return Removal{}, err
	}
	doomed := slices.Clone(c.doomed)
	for i := range doomed {
		if isGone(doomed[i].Object) {
			doomed[i].Object = Object{}
		}
	}
	if err := s.saveDoomed(doomed); err != nil {
		return lost, err
	}
	return lost, s.saveHomes(homes)
}
