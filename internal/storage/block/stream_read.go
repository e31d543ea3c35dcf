package block

import "edgelog/internal/storage/pack"

// A streamReader reads one column's streams, in the order they were written. It unpacks the column's
// chunks only when a stream needs them.
type streamReader struct {
	frame   *Frame
	outline pack.Reader
	symbols pack.Reader
	bits    bitReader

	symbolsChunk, bitsChunk, blobs chunk
	allSymbols                     []byte // once they are unpacked
}

func (f *Frame) openStreams(column int) streamReader {
	chunks := pack.NewReader(f.block.columns[column].chunks)
	outline := nextChunk(&chunks)
	r := streamReader{frame: f, symbolsChunk: nextChunk(&chunks), bitsChunk: nextChunk(&chunks), blobs: nextChunk(&chunks)}
	f.fail(chunks.Err())
	r.outline = pack.NewReader(f.contents(outline))
	return r
}

func (r *streamReader) openSymbols() *pack.Reader {
	if r.allSymbols == nil {
		r.allSymbols = r.frame.contents(r.symbolsChunk)
		r.symbols = pack.NewReader(r.allSymbols)
	}
	return &r.symbols
}

func (r *streamReader) openBits() *bitReader {
	if r.bits.data != nil {
		return &r.bits
	}
	// What lies in the padding is masked off, so it may be whatever comes next in memory.
	bits := r.frame.contents(r.bitsChunk)
	if padded := len(bits) + bitSlack; padded <= cap(bits) {
		r.bits.data = bits[:padded]
	} else {
		r.bits.data = r.frame.bytes.Take(padded)
		copy(r.bits.data, bits)
	}
	return &r.bits
}

// stream fills values with the wanted integers of a stream. It calls rows, which count from the start of the block,
// only for a stream that was predicted from time.
func (r *streamReader) stream(values []int64, p subset, rows func() []uint32) {
	flags := r.outline.Take(1)
	switch {
	case flags == nil:
		clear(values)
	case flags[0] == tabled, flags[0] == ranked:
		r.table(values, p, flags[0])
	case flags[0] == stepped:
		r.stepped(values, p)
	default:
		r.planned(values, p, flags[0], rows)
	}
}

func (r *streamReader) planned(values []int64, p subset, flags byte, rows func() []uint32) {
	if flags&deltas == 0 || p.total == 0 {
		r.decode(values, p, r.coding(flags, p.total))
	} else {
		r.sumSteps(values, p, r.coding(flags, p.total-1))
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

	exceptions exceptions // if it is constant but for those
}

// isPatched includes a constant stream, which has no exceptions.
func (c *coding) isPatched() bool {
	return c.flags&packed == constant || c.flags&packed == packed && c.width == patchedWidth
}

// coding reads how some number of integers are stored.
func (r *streamReader) coding(flags byte, length int) coding {
	c := coding{scaling: scaling{offset: r.outline.Int(), scale: 1}, flags: flags}
	if flags&scaled != 0 {
		c.scale = r.outline.Int()
	}
	switch flags & packed {
	case packed:
		if c.width = r.outline.Count(64); c.width == patchedWidth {
			c.exceptions = r.exceptions(length)
		}
	case ownSymbols:
		c.section = r.outline.Count(pack.MaxBytes)
	}
	return c
}

// sumSteps has to start at the first integer, whichever are wanted, unless nearly all steps are the same.
func (r *streamReader) sumSteps(values []int64, p subset, c coding) {
	first, all := r.outline.Int(), values
	if p.places != nil && c.isPatched() {
		c.exceptions.sumPicked(values, p.places, first, c.scaling)
		return
	}
	if p.places != nil {
		r.frame.sums = resize(r.frame.sums, p.end())
		all = r.frame.sums
	}
	c.scaling = scaling{offset: -c.offset, scale: -c.scale, carry: -1, last: first}
	steps := all[min(1, len(all)):]
	r.decode(steps, firstOf(len(steps), p.total-1), c)
	if len(all) > 0 {
		all[0] = first
	}
	pickFrom(values, all, p.places)
}

func (r *streamReader) decode(values []int64, p subset, c coding) {
	ok := true
	switch {
	case c.isPatched():
		c.exceptions.read(values, p, c.scaling)
	case c.flags&packed == packed:
		ok = r.openBits().readPacked(values, p, uint64(c.width), c.scaling)
	default:
		switch symbols := r.takeSymbols(p.total, c); {
		case len(symbols) != p.total:
			ok = false
		case r.bitsChunk.isEmpty() || areSmall(symbols):
			readSmall(values, symbols, p, c.scaling)
		default:
			ok = r.openBits().readSymbols(values, symbols, p, c.scaling)
		}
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
	return r.openSymbols().Take(count)
}

// nested reads a stream that is part of another. It cannot be predicted from time, and its only parts can be
// exceptions. Those are at most a sixteenth as many, which bounds the depth.
func (r *streamReader) nested(values []int64, p subset) {
	if flags := r.outline.Take(1); flags != nil {
		r.planned(values, p, flags[0], nil)
	} else {
		clear(values)
	}
}

func (r *streamReader) stepped(values []int64, p subset) {
	all := r.frame.ints.Take(max(p.end(), 1))
	all[0] = r.outline.Int()
	r.nested(all[1:], firstOf(len(all)-1, max(p.total-1, 0)))
	for i := 1; i < len(all); i++ {
		all[i] += all[i-1]
	}
	copy(values, all)
	pickFrom(values, all, p.places)
}
