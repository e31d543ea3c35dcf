package parse

import (
	"bytes"
	"slices"
)

// nextRow takes a row, whose first line is from at to end.
func (f *framer) nextRow(end, next int) bool {
	firstEnd := end
	if f.has(beforeHeader) && f.at >= f.searchedForHeader {
		if titlesEnd, header, ok := f.titlesBeforeHeader(end); ok {
			f.problem = beforeTheHeader
			return f.take(strayKind, titlesEnd, header)
		}
	}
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
		if f.flags &^= beforeHeader; f.has(hasUnitRows) {
			f.flags |= inUnitRows
		}
	case isBlankRow(row, f.delimiter), f.has(beforeHeader) && namedDelimiter(row) != 0:
	case f.has(beforeHeader):
		f.problem = beforeTheHeader
		return f.take(strayKind, end, next)
	case f.isUnitRow(row):
		f.problem = "it comes between the CSV header and the first values"
		return f.take(strayKind, end, next)
	case end == firstEnd:
		return f.takeLine(rowKind, end, next)
	default:
		return f.take(rowKind, end, next)
	}
	f.advance(next)
	return false
}

const beforeTheHeader = "it comes before the CSV header"

// titlesBeforeHeader finds the end of the rows from at to the header, which are one record, and the header's start.
func (f *framer) titlesBeforeHeader(firstEnd int) (end, header int, ok bool) {
	first := f.data[f.at:firstEnd]
	if string(first) == f.header || isBlankRow(first, f.delimiter) || namedDelimiter(first) != 0 {
		return 0, 0, false
	}
	for header < len(f.data) && header-f.at < sampleBytes {
		start := max(header, f.at)
		lineEnd, next, _ := f.lineAt(start)
		if line := f.data[start:lineEnd]; string(line) == f.header {
			return end, start, true
		} else if !isBlankRow(line, f.delimiter) {
			end = lineEnd
		}
		header = next
	}
	f.searchedForHeader = header
	return 0, 0, false
}

// isUnitRow takes the rows after the header, up to the first with a number or a date.
func (f *framer) isUnitRow(row []byte) bool {
	if f.has(inUnitRows) {
		if rows := f.sampleRows(row, f.delimiter, true, 1); len(rows) == 0 || rows[0].values > 0 {
			f.flags &^= inUnitRows
		}
	}
	return f.has(inUnitRows)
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
