package block

import "edgelog/store/pack"

// A streamReader reads one column's streams, in the order they were written.
type streamReader struct {
	frame   *Frame
	outline pack.Reader
	symbols pack.Reader
	bits    bitReader
	blobs   pack.Reader // at the blobs' chunk, which is read only with the variables
}

func (f *Frame) openStreams(column int) streamReader {
	chunks := pack.NewReader(f.block.columns[column].chunks)
	r := streamReader{frame: f}
	r.outline = pack.NewReader(f.chunk(&chunks))
	r.symbols = pack.NewReader(f.chunk(&chunks))
	bits := f.chunk(&chunks)
	r.bits.data = f.bytes.take(len(bits) + bitSlack)
	copy(r.bits.data, bits)
	r.blobs = chunks
	return r
}

// stream fills values. It calls rows only for a stream that was predicted from time.
func (r *streamReader) stream(values []int64, rows func() []uint32) {
	flags := r.outline.Take(1)
	switch {
	case flags == nil:
		clear(values)
	case flags[0] == tabled:
		r.table(values)
	default:
		r.planned(values, flags[0], rows)
	}
}

func (r *streamReader) planned(values []int64, flags byte, rows func() []uint32) {
	if flags&deltas == 0 || len(values) == 0 {
		r.plain(values, flags)
	} else {
		r.plain(values[1:], flags)
		value := r.outline.Int()
		values[0] = 0
		for i, step := range values {
			value -= step
			values[i] = value
		}
	}
	if power := int(flags>>timeShift) - 1; power >= len(timeUnits) || power >= 0 && rows == nil {
		r.outline.Fail()
	} else if power >= 0 {
		times := rowTimes{r.frame.Vector(Time), rows(), 0}
		times.addTo(values, power, 1)
	}
}

func (r *streamReader) plain(values []int64, flags byte) {
	centre, scale := r.outline.Int(), int64(1)
	if flags&constant != 0 {
		for i := range values {
			values[i] = centre
		}
		return
	}
	if flags&scaled != 0 {
		scale = r.outline.Int()
	}
	var symbols []byte
	if flags&ownSymbols != 0 {
		symbols = r.frame.unpack(r.outline.Count(pack.MaxBytes))
	} else {
		symbols = r.symbols.Take(len(values))
	}
	if len(symbols) != len(values) || !r.bits.read(values, symbols, centre, scale) {
		r.outline.Fail()
		clear(values)
	}
}

func (r *streamReader) table(values []int64) {
	distinct := r.frame.ints.take(r.outline.Count(len(values)))
	if flags := r.outline.Take(1); flags != nil {
		r.planned(distinct, flags[0], nil)
	}
	if numbers := r.frame.numbers.take(len(values)); r.firstSeen(numbers, values, len(distinct)) {
		for i, number := range numbers {
			values[i] = distinct[number]
		}
	}
}

// firstSeen reads numbers below limit that were given out in order of first use. It overwrites stored.
func (r *streamReader) firstSeen(numbers []uint32, stored []int64, limit int) bool {
	if flags := r.outline.Take(1); flags != nil {
		r.plain(stored, flags[0])
	}
	next := uint64(0)
	numbers = numbers[:len(stored)]
	for i, value := range stored {
		number := uint64(value - 1)
		if number >= next { // rare: it is new, or false
			if number = next; value != 0 || next >= uint64(limit) {
				r.outline.Fail()
				return false
			}
			next++
		}
		numbers[i] = uint32(number)
	}
	return true
}
