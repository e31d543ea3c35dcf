package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A healer's lock is held while segments are healed or repaired.
type healer struct {
	sync.Mutex
	hopeless []segment.ID // their objects are damaged too, and not worth another download
}

// healSoon lets the cold copies of damaged segments take their place. After a failure it is the next
// read of the damage that tries again, so nothing runs while the store is idle.
func (s *Store) healSoon() {
	if !s.healing.TryLock() {
		return
	}
	go func() {
		defer s.healing.Unlock()
		for _, seg := range s.currentSegments() {
			if s.life.Err() != nil || !seg.isLocal() || !seg.isUploaded() || s.files.damage(seg.ID) == nil || slices.Contains(s.healing.hopeless, seg.ID) {
				continue
			}
			err := s.heal(s.life, seg)
			if isLoss(err) {
				s.healing.hopeless = append(s.healing.hopeless, seg.ID)
			}
			if err != nil && s.life.Err() == nil {
				s.options.Log.Warn("cannot replace a damaged segment with its cold copy", "error", err)
			}
		}
	}()
}

// heal verifies all of a segment's object, which also caches it, and then sets the local file aside.
func (s *Store) heal(ctx context.Context, seg *stored) error {
	reader, err := s.openObject(ctx, *seg.Object)
	if err != nil {
		return err
	}
	defer reader.Close()
	reader.remote.Forget() // the cache may have what the tier has lost
	if err := errors.Join(reader.readIndex(), reader.fetchAll()); err != nil {
		return err
	}
	reader.Check(ctx, func(failure error) { err = cmp.Or(err, failure) })
	if err = cmp.Or(err, ctx.Err()); err != nil {
		reader.Failed(0, err)
		return err
	}
	err = s.edit(seg.ID, func(current *stored) (coldDevices, error) {
		if !current.isLocal() || !current.isUploaded() || current.Object.Name != seg.Object.Name {
			return nil, errors.New("the segment has changed meanwhile")
		}
		if err := s.evidence.Keep(seg.ID.Path(s.files.dir)); err != nil {
			return nil, err
		}
		added := coldDevices{}
		return added, s.makeCold(current, reader.Reader, added, new(pack.Packer))
	})
	if err != nil {
		return err
	}
	s.options.Log.Warn("replaced a damaged segment with its cold copy", "segment", seg.ID, "records", seg.Records, "time", segment.Span(seg.Oldest, seg.Newest))
	return s.files.retire(seg.ID)
}
