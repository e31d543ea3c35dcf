package parse

// AppendStarts appends, for each of Block.Ordinals in turn, the line ends that come before that record of data.
func AppendStarts(starts []int, data []byte, options Options) []int {
	var f framer
	for f.start(data, &options, Ended); f.next(); {
		starts = append(starts, f.line)
	}
	return starts
}
