package segment

import (
	"context"
	"errors"

	"edgelog/store/block"
	"edgelog/store/disk"
)

// Blocks are cut by load: a row counts as its decoded bytes, but at least rowLoad.
const (
	rowLoad = 512
	// A device with this much has blocks of its own. Quieter ones share.
	ownLoad = 2048 * rowLoad
	// A query for one device decodes all of a shared block, so those end sooner.
	sharedLoad = 3072 * rowLoad
	maxLoad    = block.MaxRows * rowLoad

	// pickBytes is what gathering keeps for each row, whatever its columns.
	pickBytes = 28
)

// A Builder writes segments. It keeps its buffers between uses, and is not safe for concurrent use.
type Builder struct {
	Dir string
	// Window is the memory, in bytes, for the rows that are gathered at a time. A larger one decodes
	// each source fewer times.
	Window int
	// Indexing, if set, gives each stream's.
	Indexing func(stream string) Indexing

	gatherer block.Gatherer
	frame    block.Frame
	sorter   sorter
	picks    []block.Pick
	job
}

// A job is the state of one seal or merge.
type job struct {
	ctx        context.Context
	info       Info
	identities int // keys for the filter of each segment; 0 for no filter
	writer     *writer
	files      []File

	sources []*block.Block
	weights []sourceWeight
	window  int   // bytes that the picks take
	ends    []int // of the whole blocks among the picks

	blockStart, deviceStart int // among the picks
	load, deviceLoad        int
}

type sourceWeight struct {
	load, window int // of each row
	spent        bool
}

// run calls fill, and leaves no file behind if that fails.
func (b *Builder) run(ctx context.Context, info Info, fill func() error) ([]File, error) {
	b.gatherer.Effort, b.picks, b.job = block.Compact, b.picks[:0], job{ctx: ctx, info: info}
	defer func() { b.job = job{} }()
	err := fill()
	if err == nil {
		return b.files, nil
	}
	if b.writer != nil {
		b.writer.file.discard()
	}
	for _, file := range b.files {
		err = errors.Join(err, disk.Remove(file.ID.Path(b.Dir)))
	}
	return nil, err
}

func (b *Builder) addSource(source *block.Block) uint32 {
	rows := source.Rows()
	b.sources = append(b.sources, source)
	b.weights = append(b.weights, sourceWeight{load: max(rowLoad, source.Decoded/rows), window: pickBytes + source.Gather/rows})
	return uint32(len(b.sources) - 1)
}

// startDevice says that the rows to come are another device's.
func (b *Builder) startDevice() (err error) {
	if b.deviceLoad >= ownLoad || b.load >= sharedLoad {
		err = b.endBlock()
	}
	b.deviceStart, b.deviceLoad = len(b.picks), 0
	return err
}

// add takes the next row of the segment.
func (b *Builder) add(pick block.Pick) error {
	weight := &b.weights[pick.Block]
	b.picks = append(b.picks, pick)
	b.window, b.load = b.window+weight.window, b.load+weight.load
	if b.deviceLoad < ownLoad {
		if b.deviceLoad += weight.load; b.deviceLoad >= ownLoad && b.deviceStart > b.blockStart {
			b.ends, b.blockStart, b.load = append(b.ends, b.deviceStart), b.deviceStart, b.deviceLoad
		}
	}
	if b.load >= maxLoad {
		return b.endBlock()
	}
	return nil
}

func (b *Builder) endBlock() error {
	if end := len(b.picks); end > b.blockStart {
		b.ends, b.blockStart, b.load = append(b.ends, end), end, 0
	}
	if b.window >= b.Window {
		return b.gather()
	}
	return nil
}

// gather writes all the picks, which end with a block.
func (b *Builder) gather() error {
	if err := b.ctx.Err(); err != nil || len(b.picks) == 0 {
		return err
	}
	if err := b.gatherer.Gather(b.sources, b.picks, b.ends, b.write); err != nil {
		return err
	}
	for source := range b.sources {
		if b.weights[source].spent {
			b.sources[source] = nil
		}
	}
	b.picks, b.ends, b.window, b.blockStart, b.deviceStart = b.picks[:0], b.ends[:0], 0, 0, 0
	return nil
}

func (b *Builder) write(encoded []byte) error {
	if b.writer != nil && !b.writer.fits(len(encoded)) {
		if err := b.finishFile(); err != nil {
			return err
		}
	}
	if b.writer == nil {
		var indexing Indexing
		if b.Indexing != nil {
			indexing = b.Indexing(b.info.Stream)
		}
		w, err := newWriter(b.Dir, b.info, indexing, b.identities, &b.gatherer.Packer)
		if err != nil {
			return err
		}
		b.writer = w
	}
	return b.writer.add(encoded, &b.frame)
}

// endSegment writes what is left, so that the rows to come go to another segment.
func (b *Builder) endSegment() error {
	if err := b.endBlock(); err != nil {
		return err
	}
	if err := b.gather(); err != nil || b.writer == nil {
		return err
	}
	b.deviceLoad = 0
	return b.finishFile()
}

func (b *Builder) finishFile() error {
	file, err := b.writer.finish()
	if err == nil {
		b.files, b.writer = append(b.files, file), nil
	}
	return err
}
