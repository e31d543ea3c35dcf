package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"edgelog/store/block"
	"edgelog/store/pack"
	"edgelog/store/scan"
	"edgelog/store/segment"
)

// A segmentOpener opens a segment for one query, from whichever copy is sound.
type segmentOpener struct {
	*stored
	files   *hotFiles
	session *coldSession
	layout  layout // as first opened
}

// A layout says how the blocks are numbered. A query that opens a segment again relies on that.
type layout struct {
	blocks   int
	salvaged bool
}

func (o *segmentOpener) Open(ctx context.Context) (scan.Blocks, error) {
	blocks, err := o.openCopy(ctx)
	if err != nil {
		return nil, err
	}
	entries, _ := blocks.Entries()
	local, _ := blocks.(*hotReader)
	now := layout{len(entries), local != nil && local.Salvaged()}
	if o.layout = cmp.Or(o.layout, now); o.layout != now {
		blocks.Close()
		return nil, pack.Damaged("the segment's index failed during the query; try again")
	}
	return blocks, nil
}

func (o *segmentOpener) openCopy(ctx context.Context) (scan.Blocks, error) {
	if !o.isLocal() {
		return o.openCold(ctx)
	}
	local, err := o.files.open(o.stored)
	if !o.isUploaded() && err != nil {
		return nil, err
	} else if !o.isUploaded() {
		return local, nil
	}
	if err == nil && !local.Salvaged() {
		return &bothCopies{hotReader: local, openCold: sync.OnceValues(func() (scan.Blocks, error) { return o.openCold(ctx) })}, nil
	}
	cold, coldErr := o.openCold(ctx)
	switch {
	case err != nil && coldErr != nil:
		return nil, fmt.Errorf("%w, and %w", err, coldErr)
	case coldErr != nil:
		return local, nil
	case err == nil:
		local.Close()
	}
	return cold, nil
}

func (o *segmentOpener) openCold(ctx context.Context) (scan.Blocks, error) {
	reader, err := o.session.open(ctx, *o.Object)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// bothCopies reads a local file, and takes the blocks that fail there from its object.
type bothCopies struct {
	*hotReader
	openCold func() (scan.Blocks, error)
	failed   sync.Map // by number
}

func (b *bothCopies) Block(number int) (*block.Block, error) {
	if _, failed := b.failed.Load(number); !failed {
		return b.hotReader.Block(number)
	}
	cold, err := b.openCold()
	if err == nil {
		err = cold.Prefetch([]int{number}, false)
	}
	if err != nil {
		return nil, fmt.Errorf("the local copy cannot be read, and %w", err)
	}
	return cold.Block(number)
}

func (b *bothCopies) Failed(number int, err error) bool {
	if _, again := b.failed.LoadOrStore(number, true); !again {
		b.hotReader.Failed(number, err)
	}
	return true
}

func (b *bothCopies) Close() {
	b.failed.Range(func(_, _ any) bool {
		if cold, err := b.openCold(); err == nil {
			cold.Close()
		}
		return false
	})
	b.hotReader.Close()
}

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
	reader, err := s.newColdSession(0).open(ctx, *seg.Object)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := reader.fetchAll(); err != nil {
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
		if err := s.evidence.keep(seg.ID.Path(s.files.dir)); err != nil {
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

func (r *coldReader) fetchAll() error {
	numbers := make([]int, len(r.Blocks))
	for i := range numbers {
		numbers[i] = i
	}
	return r.Prefetch(numbers, false)
}
