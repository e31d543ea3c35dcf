package fleet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// A block is sent once it has this many rows, or they take this much memory.
const (
	sentRows  = 4096
	sentBytes = 1 << 20
)

// A sender copies matching rows out of a gateway's blocks, and sends them in blocks of their own. It joins
// the rows of many, since each block repeats its keys and patterns. It is safe for concurrent use.
type sender struct {
	columns []func(block.Name) bool // wanted beside the meta family
	isWhole bool                    // all columns are wanted

	mutex        sync.Mutex
	out          frameWriter
	copier       block.Gatherer
	compressor   block.Gatherer
	label        blockLabel // that the hub was last told
	pending      map[blockLabel]*pendingRows
	pendingBytes int
	held         map[uint32]*extract // that Write made, by number
	lastHeld     uint32
}

// An extract is the matching rows of one block.
type extract struct {
	*block.Block
	origin uint64
	unsent int // rows
}

type pendingRows struct {
	sources []*block.Block
	numbers map[*extract]uint32 // among the sources
	picks   []block.Pick
}

func newSender(to io.Writer, columns *predicate.Names) *sender {
	s := &sender{isWhole: columns == nil, pending: map[blockLabel]*pendingRows{}, held: map[uint32]*extract{}}
	s.compressor.Effort = block.Compact
	s.out = frameWriter{to: to, packer: &s.compressor.Packer}
	if columns != nil {
		for _, name := range *columns {
			s.columns = append(s.columns, scan.Columns(name))
		}
	}
	return s
}

// send writes a note after all the rows so far.
func (s *sender) send(n note) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sendPending()
	if s.out.note(n); n.BeginPart != 0 || n.EndPart || n.End != nil {
		s.label = blockLabel{} // what follows must be readable without what came before
	}
	if n.End != nil {
		clear(s.held)
		s.copier, s.compressor = block.Gatherer{}, block.Gatherer{Encoder: block.Encoder{Effort: block.Compact}} // a tail may now wait for hours
	}
	return s.out.err
}

// sendNow is send for a note that the hub waits for.
func (s *sender) sendNow(n note) error {
	err := s.send(n)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.out.flush()
	return err
}

// visit is the scan.Visitor that sends all that it is shown.
func (s *sender) visit(b *columnar.Block, stream string, rows []uint32) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e, err := s.extract(b, rows)
	if e == nil {
		return err
	}
	for row := range e.Rows() {
		s.add(e, stream, uint32(row))
	}
	return s.out.err
}

// Size and Write make a sender the scan.Writer of an ordered query. A record's text then only says where its
// row is held, and emit sends it. A query may write more records than it emits.
func (s *sender) Size(b *columnar.Block) int { return b.WrittenBytes() / b.Rows() }

func (s *sender) Write(b *columnar.Block, rows []uint32, add func([]byte)) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e, err := s.extract(b, rows)
	if e == nil {
		return err
	}
	s.lastHeld++
	s.held[s.lastHeld] = e
	var text [8]byte
	for row := range rows {
		binary.LittleEndian.PutUint64(text[:], uint64(s.lastHeld)<<32|uint64(row))
		add(text[:])
	}
	return nil
}

func (s *sender) emit(r *record.Record) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	where := binary.LittleEndian.Uint64([]byte(r.Raw))
	number := uint32(where >> 32)
	e := s.held[number]
	if s.add(e, r.Stream, uint32(where)); e.unsent == 0 {
		delete(s.held, number)
	}
	return s.out.err
}

// extract gives nil and no error for a damaged block, which the scan reports by itself.
func (s *sender) extract(b *columnar.Block, rows []uint32) (e *extract, err error) {
	frame, picks := (*block.Frame)(b), make([]block.Pick, len(rows))
	for i, row := range rows {
		picks[i].Row = frame.BlockRow(row)
	}
	if s.copier.Keep = s.keptColumns(b); b.Err() != nil {
		return nil, nil
	}
	err = s.copier.Gather([]*block.Block{frame.Block()}, picks, []int{len(picks)}, func(encoded []byte) error {
		copied, err := block.Parse(encoded)
		if err == nil {
			e = &extract{copied, b.Origin(), len(rows)}
		}
		return err
	})
	if _, isDamaged := errors.AsType[*block.SourceError](err); isDamaged {
		if b.DecodeAll(); b.Err() != nil {
			return nil, nil
		}
	}
	return e, err
}

// keptColumns gives nil for all. An object or an array can only be read from its whole record.
func (s *sender) keptColumns(b *columnar.Block) func(block.Name) bool {
	if s.isWhole {
		return nil
	}
	isWanted := func(name block.Name) bool {
		return slices.ContainsFunc(s.columns, func(picks func(block.Name) bool) bool { return picks(name) })
	}
	for i := range b.Columns() {
		if name := b.Name(i); !name.Role().IsVector() && isWanted(name) && !b.Outline(i).All(columnar.Pattern.IsScalar) {
			return nil
		}
	}
	return func(name block.Name) bool { return name.Role() < block.Received || isWanted(name) }
}

func (s *sender) add(e *extract, stream string, row uint32) {
	label := blockLabel{predicate.String(stream), e.origin}
	p := s.pending[label]
	if p == nil {
		p = &pendingRows{numbers: map[*extract]uint32{}}
		s.pending[label] = p
	}
	number, isKnown := p.numbers[e]
	if !isKnown {
		number, p.numbers[e] = uint32(len(p.sources)), uint32(len(p.sources))
		p.sources = append(p.sources, e.Block)
	}
	p.picks = append(p.picks, block.Pick{Block: number, Row: row})
	e.unsent--
	s.pendingBytes += 1 + e.WrittenBytes()/e.Rows() + int(e.Retained())/e.Rows()
	if len(p.picks) == sentRows || s.pendingBytes >= sentBytes {
		s.sendPending()
	}
}

func (s *sender) sendPending() {
	for label, p := range s.pending {
		if label != s.label {
			s.out.note(note{Blocks: &label})
			s.label = label
		}
		// Rows compress best in the order in which they are stored.
		slices.SortFunc(p.picks, func(a, b block.Pick) int { return cmp.Or(cmp.Compare(a.Block, b.Block), cmp.Compare(a.Row, b.Row)) })
		s.sendRows(p.sources, p.picks)
	}
	clear(s.pending)
	s.pendingBytes = 0
}

func (s *sender) sendRows(sources []*block.Block, picks []block.Pick) {
	s.compressor.Memory = 4 * sentBytes
	err := s.compressor.Gather(sources, picks, []int{len(picks)}, func(encoded []byte) error {
		s.out.frame(blockTag, encoded)
		return nil
	})
	if half := len(picks) / 2; errors.Is(err, block.ErrTooLarge) && half > 0 {
		s.sendRows(sources, picks[:half])
		s.sendRows(sources, picks[half:])
		return
	}
	s.out.err = cmp.Or(s.out.err, err)
}
