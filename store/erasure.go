package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pile"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// Deleting takes two steps. Erase records a filter and the segments that it applies to, and from then
// on no query sees what it matches there, and no merge copies that. FinishErasing rewrites those
// segments, and forgets the filter once none is left.

// erasuresName is a file of its own so that it outlives the catalog.
const erasuresName = "erasures"

// An erasure is never changed, only replaced.
type erasure struct {
	Filter   string       `json:"filter"`
	Head     uint32       `json:"head"`              // the newest that it applies to
	Segments []segment.ID `json:"segments"`          // that may have matching records, ascending
	Notices  []Object     `json:"notices,omitempty"` // that may be in the tiers
}

func (e *erasure) appliesTo(id segment.ID) bool {
	_, found := slices.BinarySearch(e.Segments, id)
	return found
}

// spares reports that a segment may have come after the erasure. A restored one's heads say nothing of that.
func (e *erasure) spares(seg *stored) bool {
	return seg.Head > e.Head || seg.Origin != 0 && !e.appliesTo(seg.ID)
}

// Erase takes the records that match a filter, as Options.ReadFilter reads it, out of every answer,
// durably and with no network. Their bytes stay until FinishErasing. Later records are not affected.
func (s *Store) Erase(ctx context.Context, filter string) error {
	q, err := s.readFilter(filter)
	if err != nil {
		return err
	}
	if s.Unlisted() {
		return fmt.Errorf("%w: nothing can be deleted until it has been listed, since the catalog was rebuilt", ErrUnreachable)
	}
	if err := s.Seal(ctx); err != nil {
		return err
	}
	s.forgetRetries(ctx)
	s.merging.Lock()
	defer s.merging.Unlock()
	e := &erasure{Filter: filter}
	for _, seg := range s.currentSegments() {
		if q.MayMatch(new(seg.source())) {
			e.Segments, e.Head = append(e.Segments, seg.ID), max(e.Head, seg.Head)
		}
	}
	if slices.Sort(e.Segments); len(e.Segments) == 0 {
		return nil
	}
	return s.saveErasures(append(slices.Clip(s.currentErasures()), e))
}

// Erasing reports that FinishErasing has work to do.
func (s *Store) Erasing() bool { return len(s.currentErasures()) > 0 }

func (s *Store) currentErasures() []*erasure {
	s.view.Lock()
	defer s.view.Unlock()
	return s.erasures
}

func (s *Store) readFilter(filter string) (*Query, error) {
	if s.options.ReadFilter == nil {
		return nil, errors.New("this program cannot read the filters of deletions: let 'edgelog compact' finish any that are under way")
	}
	q, err := s.options.ReadFilter(filter)
	return &q, err
}

// loadErasures does not fail for damage: then the records come back, and every answer says so.
func (s *Store) loadErasures() (err error) {
	path := s.path(erasuresName)
	if s.erasures, err = readList[[]*erasure](path); errors.Is(err, pack.ErrDamaged) || slices.Contains(s.erasures, nil) {
		s.erasures, err = nil, nil
		if s.evidence.Note(path, "deleted records may be back, since "+path+" is damaged: run the latest 'edgelog delete' commands again") == nil {
			_ = s.evidence.Remove(path) // or else the next start tries
		}
	}
	return err
}

// saveErasures needs the merging lock.
func (s *Store) saveErasures(erasures []*erasure) (err error) {
	if s.life.Err() != nil {
		return ErrClosed
	}
	if err = writeList(s.path(erasuresName), erasures); err == nil && len(erasures) == 0 {
		err = vfs.SyncFolder(s.dir)
	}
	if err == nil || errors.Is(err, vfs.ErrUnsynced) { // the next start may obey that list, so obey it now
		s.view.Lock()
		s.erasures = erasures
		s.view.Unlock()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
}

// A veil is some erasures, read for one query or merge.
type veil map[*erasure]*Query

func (s *Store) newVeil(erasures []*erasure) (v veil, err error) {
	for _, e := range erasures {
		if v == nil {
			v = veil{}
		}
		if v[e], err = s.readFilter(e.Filter); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v veil) over(id segment.ID) (hidden []*Query) {
	for e, q := range v {
		if e.appliesTo(id) {
			hidden = append(hidden, q)
		}
	}
	return hidden
}

// takesDevices returns the erasures' queries that take whole devices out of all the cold segments,
// and whether those are all that the segments hide.
func (v veil) takesDevices(segments []*stored) (whole []*Query, exact bool) {
	exact = true
	for e, q := range v {
		applies, takes := false, true
		for _, seg := range segments {
			source := seg.source()
			applies = applies || e.appliesTo(seg.ID)
			if seg.isLocal() {
				exact = exact && !e.appliesTo(seg.ID)
			} else if !q.TakesWhole(&source) || e.spares(seg) && q.MayMatch(&source) {
				takes = false
			}
		}
		if applies && takes {
			whole = append(whole, q)
		}
		exact = exact && (takes || !applies)
	}
	return whole, exact
}

func (s *stored) source() scan.Source {
	return scan.Source{Stream: s.Stream, Records: s.Records, Oldest: s.Oldest, Newest: s.Newest, Devices: s.Filter}
}

// lift takes deleted devices out of a pile that has only the cold segments so far, and says if it cannot.
func (s *Store) lift(devices *pile.Pile, snap *snapshot) (incomplete []Gap, err error) {
	v, err := s.newVeil(snap.erasures)
	whole, exact := v.takesDevices(snap.segments)
	if !exact {
		incomplete = []Gap{scan.Gapf(scan.Erasing, "the counts include records that are deleted but not yet erased")}
	}
	if err != nil || len(whole) == 0 {
		return incomplete, err
	}
	return incomplete, devices.Keep(func(id string) bool {
		return !slices.ContainsFunc(whole, func(q *Query) bool { return len(q.Devices) == 0 || scan.MatchesAny(q.Devices, id) })
	})
}
