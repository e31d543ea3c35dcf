package block

import "edgelog/internal/storage/pack"

// A chunk is one of a column's four runs of bytes. It stands in the header, or else is a section.
type chunk struct {
	inHeader []byte
	section  int // -1 if it has none
}

func nextChunk(chunks *pack.Reader) chunk {
	tag := chunks.Count(2 * pack.MaxBytes)
	if tag&1 == 0 {
		return chunk{chunks.Take(tag >> 1), -1}
	}
	return chunk{section: tag >> 1}
}

func (c chunk) isEmpty() bool { return c.section < 0 && len(c.inHeader) == 0 }

func (f *Frame) contents(c chunk) []byte {
	if c.section < 0 {
		return c.inHeader
	}
	return f.unpack(c.section)
}

// ReadAhead reads all the block's sections at once, which is faster if most will be decoded.
func (f *Frame) ReadAhead() {
	const most = 256 << 10
	starts := f.block.sections
	if size := int(starts[len(starts)-1] - starts[0]); !f.readAhead && size > 0 && size <= most {
		f.packed = resize(f.packed, size+bitSlack)[:size]
		f.readAhead = ReadAt(f.block.source, f.packed, starts[0]) == nil // or else some may still be read one by one
	}
}

// unpack returns a section's contents, which are read-only.
func (f *Frame) unpack(section int) []byte {
	if section >= len(f.block.sections)-1 {
		f.fail(pack.Damaged("a column names a section that is not there"))
	}
	if f.err != nil {
		return nil
	}
	f.sectionBytes += f.block.sections[section+1] - f.block.sections[section]
	isKept := section < len(f.unpacked)
	if isKept && f.unpacked[section] != nil {
		return f.unpacked[section]
	}
	packed, err := f.readSection(section)
	var data []byte
	if err == nil {
		f.read += int64(len(packed))
		data, err = pack.Open(packed, f.bytes.Take)
	}
	f.fail(err)
	if isKept {
		f.unpacked[section] = data
	}
	return data
}

// readSection leaves room after the section, so that bits can be read where they lie.
func (f *Frame) readSection(section int) ([]byte, error) {
	starts := f.block.sections
	start, end := starts[section], starts[section+1]
	if f.readAhead {
		return f.packed[start-starts[0] : end-starts[0]], nil
	}
	packed := f.bytes.Take(int(end-start) + bitSlack)[:end-start]
	return packed, ReadAt(f.block.source, packed, start)
}
