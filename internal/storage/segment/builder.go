package segment

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"edgelog/internal/bug"
	"edgelog/internal/memory"
	"edgelog/internal/storage/block"
	"edgelog/internal/vfs"
)

// Blocks are cut by load: a row counts as its decoded bytes, but at least rowLoad.
const (
	rowLoad = 512
	// A query for one device decodes much of a shared block, so those end here. A device with as much
	// has blocks of its own.
	sharedLoad = 4096 * rowLoad
	maxLoad    = block.MaxRows * rowLoad

	// pickBytes is what gathering keeps for each row, whatever its columns.
	pickBytes = 28
)

// A job this small is soon done and its segment soon scanned, so it is compressed thoroughly, which saves up to a seventh.
const thoroughRows, thoroughBytes = 64 << 10, 2 << 20

// builderRest is how long a Builder keeps its buffers unused.
const builderRest = 3 * time.Second

// A Builder writes segments. Its jobs share one set of buffers and take turns with them, which bounds
// their memory and leaves a core for writers: a seal keeps its turn, and a merge gives way after each window.
type Builder struct {
	fs       vfs.FS
	dir      string
	memory   *memory.Accountant
	window   int
	settings func(stream string) Settings

	mutex sync.Mutex  // guards what follows
	idle  *buffers    // between turns, or nil
	rest  *time.Timer // drops them
}

// Settings say how a stream's segments are written.
type Settings struct {
	Indexing
	Levels block.Levels
}

type buffers struct {
	gatherer  block.Gatherer
	frame     block.Frame
	picks     []block.Pick
	lastNames nameCounts // of the devices of the head before
}

// NewBuilder makes a builder of segments in dir. Window is the memory, in bytes, for the rows that
// are gathered at a time; a larger one decodes each source fewer times.
func NewBuilder(fsys vfs.FS, dir string, accountant *memory.Accountant, window int, settings func(stream string) Settings) *Builder {
	return &Builder{fs: fsys, dir: dir, window: window, settings: settings, memory: accountant}
}

// Close frees the buffers, which would otherwise go after a rest.
func (b *Builder) Close() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.rest != nil {
		b.rest.Stop()
	}
	b.idle, b.rest = nil, nil
}

// takeTurn waits for the whole of the memory that is reserved for sealing, and takes the buffers.
func (j *job) takeTurn() {
	j.turn, _ = j.memory.Acquire(context.Background(), memory.Seal, j.memory.Limit(memory.Seal)) // only a context could fail it
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.buffers, j.idle = j.idle, nil; j.buffers == nil {
		j.buffers = new(buffers)
		j.gatherer.Effort = block.Compact
	}
	j.picks = j.picks[:0]
}

func (j *job) endTurn() {
	defer j.turn.Release()
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if !j.memory.IsShort() {
		j.idle = j.buffers
	}
	if j.rest == nil {
		j.rest = time.AfterFunc(builderRest, j.Builder.Close)
	} else {
		j.rest.Reset(builderRest)
	}
}

// A job is one seal or merge.
type job struct {
	*Builder
	*buffers
	turn       memory.Claim
	ctx        context.Context
	info       Info
	settings   Settings
	progress   func(rows int)
	givesWay   bool
	thorough   bool
	slack      int // of the window, left unused so that the last one is not mostly empty
	identities int // keys for the filter of each segment; 0 for no filter
	writer     *writer
	files      []File

	sources []*block.Block
	weights []sourceWeight
	picked  int   // bytes that the picks take
	ends    []int // of the whole blocks among the picks

	blockStart, deviceStart int // among the picks
	load, deviceLoad        int
}

type sourceWeight struct {
	load, window int // of each row
	spent        bool
}

// run calls fill, and leaves no file behind if that fails.
func (j *job) run(fill func() error) ([]File, error) {
	j.takeTurn()
	defer j.endTurn()
	err := bug.Contain(fill)
	if err == nil {
		return j.files, nil
	}
	j.buffers = nil // they may be half changed
	if j.writer != nil {
		j.writer.file.discard()
	}
	for _, file := range j.files {
		err = errors.Join(err, j.fs.Remove(file.ID.Path(j.dir)))
	}
	return nil, err
}

func (j *job) addSource(source *block.Block) uint32 {
	rows := source.Rows()
	j.sources = append(j.sources, source)
	// The largest column is held several times over while it is encoded or read. That is little beside
	// the rest of a window, except for what a row has beyond rowLoad.
	const copies = 4
	gather := min(source.Gather/rows, maxLoad)
	j.weights = append(j.weights, sourceWeight{
		load:   max(rowLoad, source.Decoded/rows, copies*gather),
		window: pickBytes + gather + (copies-1)*max(gather-rowLoad, 0),
	})
	return uint32(len(j.sources) - 1)
}

// startDevice says that the rows to come are another device's.
func (j *job) startDevice() (err error) {
	if j.deviceLoad >= sharedLoad || j.load >= sharedLoad {
		err = j.endBlock()
	}
	j.deviceStart, j.deviceLoad = len(j.picks), 0
	return err
}

// add takes the next row of the segment.
func (j *job) add(pick block.Pick) error {
	weight := &j.weights[pick.Block]
	j.picks = append(j.picks, pick)
	j.picked, j.load = j.picked+weight.window, j.load+weight.load
	if j.deviceLoad < sharedLoad {
		if j.deviceLoad += weight.load; j.deviceLoad >= sharedLoad && j.deviceStart > j.blockStart {
			j.ends, j.blockStart, j.load = append(j.ends, j.deviceStart), j.deviceStart, j.deviceLoad
		}
	}
	if j.load >= maxLoad {
		return j.endBlock()
	}
	return nil
}

func (j *job) endBlock() error {
	if end := len(j.picks); end > j.blockStart {
		j.ends, j.blockStart, j.load = append(j.ends, end), end, 0
	}
	if j.picked >= j.window-j.slack {
		return j.gather()
	}
	return nil
}

// gather writes all the picks, which end with a block.
func (j *job) gather() error {
	if err := j.ctx.Err(); err != nil || len(j.picks) == 0 {
		return err
	}
	if err := j.writePicks(); err != nil {
		return err
	}
	for source := range j.sources {
		if j.weights[source].spent {
			j.sources[source] = nil
		}
	}
	j.picks, j.ends, j.picked, j.blockStart, j.deviceStart = j.picks[:0], j.ends[:0], 0, 0, 0
	if j.givesWay {
		j.endTurn()
		j.takeTurn()
	}
	return nil
}

func (j *job) writePicks() error {
	var heaviest int64 // the sources are decoded one at a time
	for _, source := range j.sources {
		if source != nil {
			heaviest = max(heaviest, source.WorkingBytes())
		}
	}
	claim, err := j.memory.Acquire(j.ctx, memory.Work, heaviest)
	if err != nil {
		return err
	}
	defer claim.Release()
	if heaviest > int64(j.window) {
		defer j.dropScratch()
	}
	j.gatherer.Levels, j.gatherer.Packer.Thorough = j.settings.Levels, j.thorough
	j.gatherer.Progress = j.progress
	defer func() { j.gatherer.Progress = nil }() // it would keep the head alive
	j.gatherer.Memory = j.window + maxLoad       // a window ends with a whole block
	return j.writeBlocks(j.picks, j.ends)
}

// writeBlocks halves the picks until they can be gathered. They were weighed by the averages of their
// sources, and a device's rows may be far heavier than the rows that they arrived with.
func (j *job) writeBlocks(picks []block.Pick, ends []int) error {
	err := j.gatherer.Gather(j.sources, picks, ends, j.write)
	if !errors.Is(err, block.ErrTooLarge) || len(picks) == 1 {
		return err
	}
	if len(ends) == 1 {
		ends = []int{len(picks) / 2, len(picks)}
	}
	first, second := ends[:len(ends)/2], slices.Clone(ends[len(ends)/2:])
	cut := first[len(first)-1]
	for i := range second {
		second[i] -= cut
	}
	if err := j.writeBlocks(picks[:cut], first); err != nil {
		return err
	}
	return j.writeBlocks(picks[cut:], second)
}

// dropScratch frees the buffers that a heavy source has made grow.
func (j *job) dropScratch() {
	j.gatherer, j.frame = block.Gatherer{}, block.Frame{}
	j.gatherer.Effort = block.Compact
	if w := j.writer; w != nil {
		w.summariser.buffer, w.summariser.folded, w.meter.text = nil, nil, nil
	}
}

func (j *job) write(encoded []byte) error {
	if j.writer != nil && !j.writer.fits(len(encoded)) {
		if err := j.finishFile(); err != nil {
			return err
		}
	}
	if j.writer == nil {
		w, err := newWriter(j.fs, j.dir, j.info, j.settings.Indexing, j.identities)
		if err != nil {
			return err
		}
		j.writer = w
	}
	return j.writer.add(encoded, j.buffers)
}

// endSegment writes what is left, so that the rows to come go to another segment.
func (j *job) endSegment() error {
	if err := j.endBlock(); err != nil {
		return err
	}
	if err := j.gather(); err != nil || j.writer == nil {
		return err
	}
	j.deviceLoad = 0
	return j.finishFile()
}

func (j *job) finishFile() error {
	file, err := j.writer.finish(&j.gatherer.Packer)
	if err == nil {
		j.files, j.writer = append(j.files, file), nil
	}
	return err
}
