package block

import "edgelog/internal/storage/pack"

// A streamReader reads one column's streams, in the order they were written.
type streamReader struct {
	frame   *Frame
	outline pack.Reader
	symbols pack.Reader
	bits    bitReader
	blobs   pack.Reader // at the blobs' chunk, which is read only with the variables
}

var noBits [bitSlack]byte

func (f *Frame) openStreams(column int) streamReader {
	chunks := pack.NewReader(f.block.columns[column].chunks)
	r := streamReader{frame: f}
	r.outline = pack.NewReader(f.chunk(&chunks))
	r.symbols = pack.NewReader(f.chunk(&chunks))
	if bits := f.chunk(&chunks); len(bits) == 0 {
		r.bits.data = noBits[:]
	} else {
		r.bits.data = f.bytes.Take(len(bits) + bitSlack)
		copy(r.bits.data, bits)
	}
	r.blobs = chunks
	return r
}

// A streamRange says how many of a stream's integers come before those that are wanted, and how many it has in all.
type streamRange struct{ skip, total int }

// stream fills values with part of a stream. It calls rows, which count from the start of the block,
// only for a stream that was predicted from time.
func (r *streamReader) stream(values []int64, p streamRange, rows func() []uint32) {
	flags := r.outline.Take(1)
	switch {
	case flags == nil:
		clear(values)
	case flags[0] == tabled:
		r.table(values, p)
	default:
		r.planned(values, p, flags[0], rows)
	}
}

func (r *streamReader) planned(values []int64, p streamRange, flags byte, rows func() []uint32) {
	c := r.coding(flags)
	if flags&deltas == 0 || p.total == 0 {
		r.decode(values, p, c)
	} else {
		r.sumSteps(values, p, c)
	}
	if power := int(flags>>timeShift) - 1; power >= len(timeUnits) || power >= 0 && rows == nil {
		r.outline.Fail()
	} else if power >= 0 && len(values) > 0 {
		times := rowTimes{r.frame.timesFromStart(), rows(), 0}
		times.addTo(values, power, 1)
	}
}

// A coding is how a stream says that its integers are stored.
type coding struct {
	scaling
	flags   byte
	width   int // if packed
	section int // if its symbols are its own
}

func (r *streamReader) coding(flags byte) coding {
	c := coding{scaling: scaling{offset: r.outline.Int(), scale: 1}, flags: flags}
	if flags&scaled != 0 {
		c.scale = r.outline.Int()
	}
	switch flags & packed {
	case packed:
		c.width = r.outline.Count(maxBitsAtOnce)
	case ownSymbols:
		c.section = r.outline.Count(pack.MaxBytes)
	}
	return c
}

// sumSteps has to start at the first integer, whichever are wanted.
func (r *streamReader) sumSteps(values []int64, p streamRange, c coding) {
	first, all := r.outline.Int(), values
	if p.skip > 0 && len(values) > 0 {
		all = r.frame.ints.Take(p.skip + len(values))
	}
	c.scaling = scaling{offset: -c.offset, scale: -c.scale, carry: -1, last: first}
	r.decode(all[min(1, len(all)):], streamRange{total: p.total - 1}, c)
	if len(all) > 0 {
		all[0] = first
	}
	if len(all) > len(values) {
		copy(values, all[p.skip:])
	}
}

func (r *streamReader) decode(values []int64, p streamRange, c coding) {
	ok := true
	switch c.flags & packed {
	case constant:
		s := c.scaling
		for i := range values {
			s.last = s.next(0)
			values[i] = s.last
		}
	case packed:
		ok = r.bits.readPacked(values, p, uint64(c.width), c.scaling)
	default:
		symbols := r.takeSymbols(p.total, c)
		ok = len(symbols) == p.total && r.bits.readSymbols(values, symbols, p.skip, c.scaling)
	}
	if !ok {
		r.outline.Fail()
		clear(values)
	}
}

func (r *streamReader) takeSymbols(count int, c coding) []byte {
	if c.flags&ownSymbols != 0 {
		return r.frame.unpack(c.section)
	}
	return r.symbols.Take(count)
}

func (r *streamReader) table(values []int64, p streamRange) {
	distinct := r.frame.ints.Take(r.outline.Count(p.total))
	if flags := r.outline.Take(1); flags != nil {
		r.planned(distinct, streamRange{total: len(distinct)}, flags[0], nil)
	}
	if numbers := r.frame.numbers.Take(len(values)); r.firstSeen(numbers, p, len(distinct), nil) {
		for i, number := range numbers {
			values[i] = distinct[number]
		}
	}
}
