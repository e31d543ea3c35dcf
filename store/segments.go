package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// A Segment is an entry of the catalog.
type Segment struct {
	segment.Info
	FileBytes int64   `json:"file_bytes,omitempty"` // of the local file; 0 when there is none
	Object    *Object `json:"object,omitempty"`     // set once an upload has started; verified when its Size is not 0
	Damaged   bool    `json:"-"`                    // a read of the local file failed: it can be neither merged nor exported

	// Cohort is the same for the segments of a stream that expire together. Merge no others.
	Cohort time.Duration `json:"-"`
}

// A stored is a Segment with what the store needs to read it. It is never changed, only replaced.
type stored struct {
	Segment
	Index     segment.Extent `json:"index,omitzero"`       // in the local file
	Filter    filter.Bloom   `json:"filter,omitempty"`     // of its devices, once it is only cold
	CountedIn string         `json:"counted_in,omitempty"` // the catalog's directory that has its devices
}

func newStored(file segment.File) *stored {
	return &stored{Segment: Segment{Info: file.Info, FileBytes: file.Size}, Index: file.Index}
}

func (s *Segment) isLocal() bool    { return s.FileBytes > 0 }
func (s *Segment) isUploaded() bool { return s.Object != nil && s.Object.Size > 0 }

func (s *Segment) describe() string {
	return fmt.Sprintf("%s %s", segment.Records(s.Records), segment.Span(s.Oldest, s.Newest))
}

func sortSegments(segments []*stored) []*stored {
	slices.SortFunc(segments, func(a, b *stored) int {
		return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Oldest, b.Oldest), cmp.Compare(a.Head, b.Head), cmp.Compare(a.ID, b.ID))
	})
	return segments
}

// Segments lists the catalog by stream, then by oldest time.
func (s *Store) Segments() []Segment {
	current := s.currentSegments()
	segments := make([]Segment, len(current))
	for i, seg := range current {
		segments[i] = seg.Segment
		segments[i].Cohort = s.cohort(&seg.Info)
		segments[i].Damaged = seg.isLocal() && s.files.damage(seg.ID) != nil
	}
	return segments
}

func (s *Store) currentSegments() []*stored {
	s.view.Lock()
	defer s.view.Unlock()
	return s.segments
}

func (s *Store) find(id segment.ID) (*stored, error) {
	for _, seg := range s.currentSegments() {
		if seg.ID == id {
			return seg, nil
		}
	}
	return nil, fmt.Errorf("there is no segment %s", id)
}

// A snapshot is the store's contents at one moment. Its segments' files stay until it is released.
type snapshot struct {
	heads    []*head
	streams  []headStream
	segments []*stored
	erasures []*erasure
	files    *hotFiles
}

func (s *Store) snapshot(want func(*stored) bool) *snapshot {
	s.view.Lock()
	defer s.view.Unlock()
	return s.snapshotLocked(want)
}

func (s *Store) snapshotLocked(want func(*stored) bool) *snapshot {
	snap := &snapshot{heads: s.heads, erasures: s.erasures, files: s.files}
	for _, h := range s.heads {
		for _, stream := range h.streams {
			snap.streams = append(snap.streams, stream.snapshot())
		}
	}
	for _, seg := range s.segments {
		if want(seg) {
			snap.segments = append(snap.segments, seg)
		}
	}
	s.files.pin(snap.segments, 1)
	return snap
}

func (s *snapshot) release() { s.files.pin(s.segments, -1) }

// A change is a seal or a merge whose files are durable.
type change struct {
	added   []segment.File
	removed []segment.ID
	sealed  *head
}

// abandon deletes the files of a change that failed, and adds to its error.
func (s *Store) abandon(files []segment.File, err error) error {
	for _, file := range files {
		err = errors.Join(err, vfs.Remove(file.ID.Path(s.files.dir)))
	}
	return err
}

// publish shows a change to queries in one step. It cannot fail: if the catalog cannot be written
// now, the next change writes it, or the next Open reads the change from the files.
func (s *Store) publish(c change) {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	segments := slices.DeleteFunc(slices.Clone(s.currentSegments()), func(seg *stored) bool { return slices.Contains(c.removed, seg.ID) })
	for _, file := range c.added {
		segments = append(segments, notAfter(s.clock.Now(), newStored(file)))
	}
	segments = uncount(s.currentSegments(), segments)
	if c.sealed != nil {
		s.catalog.Sealed = c.sealed.serial
	}
	s.problems.set("catalog", s.catalog.save(sortSegments(segments), s.catalog.catalogState, nil))
	s.view.Lock()
	if s.segments = segments; c.sealed != nil {
		s.heads = slices.Clone(s.heads[1:])
	}
	s.view.Unlock()
	s.problems.set("remove", s.files.retire(c.removed...))
}

// edit changes a copy of a segment's entry, and shows it only once it is durable.
func (s *Store) edit(id segment.ID, change func(*stored) (added coldDevices, err error)) error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	if s.life.Err() != nil {
		return ErrClosed
	}
	segments := slices.Clone(s.currentSegments())
	seg, err := s.find(id)
	if err != nil {
		return err
	}
	edited := *seg
	added, err := change(&edited)
	if err != nil {
		return err
	}
	segments[slices.Index(segments, seg)] = &edited
	return s.replaceSegments(segments, s.catalog.catalogState, added)
}

// replaceSegments also adds the devices of segments that have become only cold. It needs the catalog's lock.
func (s *Store) replaceSegments(segments []*stored, state catalogState, added coldDevices) error {
	if err := s.joinKnown(added); err != nil {
		return err
	}
	if err := s.catalog.save(segments, state, added); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	s.view.Lock()
	defer s.view.Unlock()
	s.segments, s.catalog.Unlisted = segments, state.Unlisted
	return nil
}
