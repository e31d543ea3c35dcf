package parse

import (
	"bytes"
	"slices"
)

// nextRow takes a row, whose first line is from at to end.
func (f *framer) nextRow(end, next int) bool {
	firstEnd := end
	if bytes.IndexByte(f.data[f.at:end], '"') >= 0 && next > f.unclosed {
		data := f.data[:min(len(f.data), max(next, f.at+MaxRecordBytes))]
		c, outcome := readCell(data, f.at, f.delimiter, f.lineEnd())
		for outcome == closed && c.next < len(data) && data[c.next] == f.delimiter {
			c, outcome = readCell(data, c.next+1, f.delimiter, f.lineEnd())
		}
		switch {
		case c.next == len(data) && f.flow != Ended && len(f.data)-f.at < MaxRecordBytes:
			return false
		case outcome != closed || c.next == len(data) && (len(data) < len(f.data) || f.flow != Ended):
			f.unclosed = c.next
		case c.next > end:
			end, next, _ = f.lineAt(c.next - 1)
		}
	}
	row := f.data[f.at:end]
	switch {
	case string(row) == f.header:
		f.flags &^= beforeHeader
	case isBlankRow(row, f.delimiter), f.has(beforeHeader) && namedDelimiter(row) != 0:
	case f.has(beforeHeader):
		f.problem = "it comes before the CSV header"
		return f.take(strayKind, end, next)
	case end == firstEnd:
		return f.takeLine(rowKind, end, next)
	default:
		return f.take(rowKind, end, next)
	}
	f.advance(next)
	return false
}

func isBlankRow(row []byte, delimiter byte) bool {
	return !slices.ContainsFunc(row, func(c byte) bool { return c != delimiter && c != ' ' && c != '"' })
}

// namedDelimiter reads the line "sep=;" that is written for Excel.
func namedDelimiter(line []byte) byte {
	if len(line) == len("sep=;") && bytes.HasPrefix(line, []byte("sep=")) && bytes.ContainsAny(line[4:], delimiters) {
		return line[4]
	}
	return 0
}
