package reader

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segcache"
)

// A segmentOpener opens a segment for one query, from whichever copy is sound.
type segmentOpener struct {
	*manifest.Segment
	files   *segcache.Cache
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
	local, _ := blocks.(*segcache.Reader)
	now := layout{len(entries), local != nil && local.Salvaged()}
	if o.layout = cmp.Or(o.layout, now); o.layout != now {
		blocks.Close()
		return nil, pack.Damaged("the segment's index failed during the query; try again")
	}
	return blocks, nil
}

func (o *segmentOpener) openCopy(ctx context.Context) (scan.Blocks, error) {
	if !o.IsLocal() {
		return o.openCold(ctx)
	}
	local, err := o.files.Open(o.File())
	if !o.IsUploaded() && err != nil {
		return nil, err
	} else if !o.IsUploaded() {
		return local, nil
	}
	if err == nil && !local.Salvaged() {
		return &bothCopies{Reader: local, openCold: sync.OnceValues(func() (scan.Blocks, error) { return o.openCold(ctx) })}, nil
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
	reader.Origin = o.Origin // the object itself does not know that it was restored
	return reader, nil
}

// A chunkOpener opens a segment that is only cold. It does not hold the entry, since a query may have years of them.
type chunkOpener struct {
	chunk   *manifest.Chunk
	number  int
	session *coldSession
}

func (o *chunkOpener) Open(ctx context.Context) (scan.Blocks, error) {
	return (&segmentOpener{Segment: o.chunk.Segment(o.number), session: o.session}).openCold(ctx)
}

// bothCopies reads a local file, and takes the blocks that fail there from its object.
type bothCopies struct {
	*segcache.Reader
	openCold func() (scan.Blocks, error)
	failed   sync.Map // by number
}

func (b *bothCopies) Block(number int) (*block.Block, error) {
	if _, failed := b.failed.Load(number); !failed {
		return b.Reader.Block(number)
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

func (b *bothCopies) MayDownload(number int) bool {
	_, failed := b.failed.Load(number)
	return failed
}

func (b *bothCopies) Failed(number int, err error) bool {
	if _, again := b.failed.LoadOrStore(number, true); !again {
		b.Reader.Failed(number, err)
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
	b.Reader.Close()
}
