package block

// StoredSizes decodes every column of a frame that was just reset, and appends the bytes that each
// takes. They share the header by their parts of it, and each counts a section that several use.
func (f *Frame) StoredSizes(sizes []int64) []int64 {
	b, unpacked := f.block, int64(1)
	for _, column := range b.columns {
		unpacked += int64(len(column.name) + len(column.chunks))
	}
	f.Vector(Time) // first, or a column that is predicted from it would be charged
	timeBytes := f.read - b.headerBytes
	for i, column := range b.columns {
		f.forgetShared()
		size, before := b.headerBytes*int64(len(column.name)+len(column.chunks))/unpacked, f.read
		switch role := column.name.Role(); {
		case role == Time:
			size += timeBytes
		case role.IsVector():
			f.Vector(role)
		default:
			f.Column(i)
		}
		sizes = append(sizes, size+f.read-before)
	}
	return sizes
}

// Length is the bytes that the block takes as stored.
func (b *Block) Length() int64 {
	return lengthBytes + b.headerBytes + b.sections[len(b.sections)-1] - b.sections[0]
}
