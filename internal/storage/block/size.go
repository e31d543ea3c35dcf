package block

// EachColumn decodes all the rows of each column in turn, and frees each before the next, so that a wide block takes
// little memory. The column is nil for a vector. It is valid only during its visit. EachColumn stops if the frame fails.
//
// Visit is also told about how many bytes the column takes as stored. Columns share the header by their parts
// of it, and each counts a section that several use.
func (f *Frame) EachColumn(visit func(name Name, c *Column, storedBytes int64)) {
	b, headerParts := f.block, int64(1)
	for _, column := range b.columns {
		headerParts += int64(len(column.name) + len(column.chunks))
	}
	f.SelectAll()
	f.times, f.sectionBytes = nil, 0
	clear(f.vectors[:])
	// Time comes first. So a column that is predicted from it is not charged for it, and does not free it.
	for i, column := range b.columns {
		var c *Column
		numbers, ints := f.numbers.Mark(), f.ints.Mark()
		if role := column.name.Role(); role.IsVector() {
			f.Vector(role)
		} else {
			f.columns[i], f.lastRows = nil, sharedRows{}
			c = f.Column(i)
		}
		if f.err != nil {
			return
		}
		visit(column.name, c, f.sectionBytes+b.headerBytes*int64(len(column.name)+len(column.chunks))/headerParts)
		if f.sectionBytes = 0; c != nil {
			f.columns[i], f.lastRows = nil, sharedRows{}
			f.numbers.Rewind(numbers)
			f.ints.Rewind(ints)
		}
	}
}

// Length is the bytes that the block takes as stored.
func (b *Block) Length() int64 {
	return lengthBytes + b.headerBytes + b.sections[len(b.sections)-1] - b.sections[0]
}
