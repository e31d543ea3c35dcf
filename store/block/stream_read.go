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

// stream fills values with the first integers of a stream that has count of them. It calls rows only
// for a stream that was predicted from time.
func (r *streamReader) stream(values []int64, count int, rows func() []uint32) {
	flags := r.outline.Take(1)
	switch {
	case flags == nil:
		clear(values)
	case flags[0] == tabled:
		r.table(values, count)
	default:
		r.planned(values, count, flags[0], rows)
	}
}

func (r *streamReader) planned(values []int64, count int, flags byte, rows func() []uint32) {
	if flags&deltas == 0 || count == 0 {
		r.plain(values, count, flags)
	} else {
		steps := values[min(1, len(values)):]
		r.plain(steps, count-1, flags)
		value := r.outline.Int()
		if len(values) > 0 {
			values[0] = value
		}
		for i, step := range steps {
			value -= step
			steps[i] = value
		}
	}
	if power := int(flags>>timeShift) - 1; power >= len(timeUnits) || power >= 0 && rows == nil {
		r.outline.Fail()
	} else if power >= 0 && len(values) > 0 {
		times := rowTimes{r.frame.Vector(Time), rows(), 0}
		times.addTo(values, power, 1)
	}
}

func (r *streamReader) plain(values []int64, count int, flags byte) {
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
	symbols := r.takeSymbols(count, flags)
	if len(symbols) != count || !r.bits.read(values, symbols, centre, scale) {
		r.outline.Fail()
		clear(values)
	}
}

func (r *streamReader) takeSymbols(count int, flags byte) []byte {
	if flags&ownSymbols != 0 {
		return r.frame.unpack(r.outline.Count(pack.MaxBytes))
	}
	return r.symbols.Take(count)
}

func (r *streamReader) table(values []int64, count int) {
	distinct := r.frame.ints.take(r.outline.Count(count))
	if flags := r.outline.Take(1); flags != nil {
		r.planned(distinct, len(distinct), flags[0], nil)
	}
	if numbers := r.frame.numbers.take(len(values)); r.firstSeen(numbers, count, len(distinct)) {
		for i, number := range numbers {
			values[i] = distinct[number]
		}
	}
}

// firstSeen reads numbers below limit that were given out in order of first use.
func (r *streamReader) firstSeen(numbers []uint32, count, limit int) (ok bool) {
	flags := r.outline.Take(1)
	if peek := r.outline; flags != nil && flags[0]&^ownSymbols == 0 && limit < directSymbols+smallestDirect && peek.Int() == 0 {
		r.outline = peek // the usual case, in which the symbols are the numbers
		symbols := r.takeSymbols(count, flags[0])
		ok = len(symbols) == count && renumber(numbers, symbols, -smallestDirect, limit)
	} else if flags != nil {
		stored := r.frame.ints.take(len(numbers))
		r.plain(stored, count, flags[0])
		ok = renumber(numbers, stored, 0, limit)
	}
	if !ok {
		r.outline.Fail()
	}
	return ok
}

func renumber[T byte | int64](numbers []uint32, stored []T, zero T, limit int) bool {
	next := uint64(0)
	for i, value := range stored[:len(numbers)] {
		number := uint64(value - zero - 1)
		if number >= next { // rare: it is new, or false
			if number = next; value != zero || next >= uint64(limit) {
				return false
			}
			next++
		}
		numbers[i] = uint32(number)
	}
	return true
}
