package block

// AppendValue appends the JSON of a row's value in a column, with all that it holds. No other place
// in the record may share its path, or a path below it.
func (f *Frame) AppendValue(dst []byte, column int, row uint32) []byte {
	f.walk++
	return walk{frame: f, row: row}.value(dst, column, 0)
}
