package parse

import (
	"bytes"
	"slices"

	"edgelog/store/parse/lex"
	"edgelog/store/parse/stamp"
)

const (
	delimiters = "\t;,|"
	// maxHeaderBytes keeps a Context small enough for a URL.
	maxHeaderBytes = 16 << 10
	maxTitleRows   = 5
	sampleRows     = 24
)

// A cell is one value of a row: its text is from start to end, without quotes or padding.
type cell struct {
	start, end int
	isQuoted   bool
	next       int // where its delimiter or line end is
}

// readCell reads the cell at the given place. Unless it is closed, its quotes are not sound.
func readCell(data []byte, at int, delimiter, lineEnd byte) (cell, outcome) {
	for at < len(data) && data[at] == ' ' {
		at++
	}
	if at == len(data) || data[at] != '"' {
		c := cell{start: at, next: at}
		for c.next < len(data) && data[c.next] != delimiter && data[c.next] != lineEnd {
			c.next++
		}
		for c.end = c.next; c.end > c.start && (data[c.end-1] == ' ' || data[c.end-1] == '\r'); {
			c.end--
		}
		return c, closed
	}
	c := cell{start: at + 1, end: at + 1, isQuoted: true}
	for ; ; c.end += len(`""`) {
		length := bytes.IndexByte(data[c.end:], '"')
		if length < 0 {
			return cell{next: len(data)}, open
		}
		if c.end += length; c.end+1 == len(data) || data[c.end+1] != '"' {
			break
		}
	}
	for c.next = c.end + 1; c.next < len(data) && data[c.next] != lineEnd && (data[c.next] == ' ' || data[c.next] == '\r'); {
		c.next++
	}
	if c.next < len(data) && data[c.next] != delimiter && data[c.next] != lineEnd {
		return c, broken
	}
	return c, closed
}

// nextRow takes a row, whose first line is from at to end.
func (f *framer) nextRow(end, next int) bool {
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
	row := f.data[f.at+markLength(f.data[f.at:end]) : end]
	switch {
	case string(row) == f.header:
		f.flags &^= beforeHeader
	case isBlankRow(row, f.delimiter), f.has(beforeHeader) && namedDelimiter(row) != 0:
	case f.has(beforeHeader):
		f.problem = "it comes before the CSV header"
		return f.take(strayKind, end, next)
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

// A sampleRow is what one delimiter makes of a row.
type sampleRow struct {
	text                 []byte
	cells, filled        int
	values, keys, spaced int  // cells that are numbers or dates; that name a part; that are like prose
	isKeyed              bool // its first cell is a number, or some cell is a date, as in a table of readings
}

// settleTable finds the delimiter and header. Under Auto it needs good signs that there are any,
// since a line that is taken for a header is not stored.
func (f *framer) settleTable(sample []byte, isAll bool) {
	first, _, _ := bytes.Cut(sample, []byte{f.lineEnd()})
	if f.head.read(first, Auto, nil); f.format == Auto && f.head.style != plainStyle && (!lex.Letters.Has(first[0]) || bytes.IndexByte(first, ':') >= 0) {
		return
	}
	best := 0
	for _, delimiter := range []byte(delimiters) {
		if bytes.IndexByte(sample, delimiter) < 0 {
			continue
		}
		rows := f.sampleRows(sample, delimiter, isAll)
		header, score := f.findHeader(rows)
		if delimiter == ';' || delimiter == '\t' { // the commas of such files are in numbers
			score *= 2
		}
		if score > best {
			if best, f.delimiter, f.header = score, delimiter, ""; header >= 0 {
				f.header = string(rows[header].text)
			}
		}
	}
	if f.format == CSV && best == 0 {
		f.delimiter = ','
		if rows := f.sampleRows(sample, ',', isAll); len(rows) > 0 && rows[0].isHeader() {
			f.header = string(rows[0].text)
		}
	}
	if f.header != "" {
		f.flags |= beforeHeader
	}
}

// findHeader returns the header's row, or -1, and how well the rows suit their delimiter.
func (f *framer) findHeader(rows []sampleRow) (header, score int) {
	for i := range min(len(rows), maxTitleRows+1) {
		row, rest, alike, keyed := &rows[i], rows[i+1:], 0, 0
		for _, other := range rest {
			if other.cells == row.cells {
				if alike++; other.isKeyed {
					keyed++
				}
			}
		}
		isTitle := row.filled < 2 || slices.ContainsFunc(rest[:min(len(rest), maxTitleRows)], func(other sampleRow) bool {
			return other.isHeader() && other.filled > row.filled && (other.cells > row.cells || 2*row.filled <= row.cells)
		})
		switch {
		case isTitle:
			if f.head.read(row.text, Auto, nil); f.format == Auto && (f.head.style != plainStyle || isJSONLine(row.text)) {
				return -1, 0
			}
			continue
		case !row.isHeader() && f.format == CSV:
			return -1, row.cells * (alike + 1)
		case !row.isHeader():
		case f.format == CSV:
			return i, row.cells * (alike + 2)
		case alike > 0 && 4*alike >= 3*len(rest) && (row.keys >= 2 || row.spaced == 0 && (row.keys > 0 || 2*keyed > alike)):
			if f.head.read(row.text, Auto, nil); f.head.style == plainStyle || row.keys >= 2 {
				return i, row.cells * (alike + 2)
			}
		}
		break
	}
	return -1, 0
}

func (r *sampleRow) isHeader() bool {
	return len(r.text) <= maxHeaderBytes && r.cells <= MaxFields && !isJSONLine(r.text) &&
		(r.values == 0 || r.keys > 0 && r.text[0]-'0' > 9 && r.isNamed())
}

// isNamed takes a header such as "time,1,2,3" for one.
func (r *sampleRow) isNamed() bool { return r.keys+r.values == r.filled }

func (f *framer) sampleRows(sample []byte, delimiter byte, isAll bool) (rows []sampleRow) {
	row, start := sampleRow{}, 0
	for at := 0; at <= len(sample) && len(rows) < sampleRows; {
		c, outcome := readCell(sample, at, delimiter, f.lineEnd())
		if outcome != closed || c.next == len(sample) && !isAll {
			break
		}
		row.add(sample[c.start:c.end], c.start > at && !c.isQuoted)
		if at = c.next + 1; c.next < len(sample) && sample[c.next] == delimiter {
			continue
		}
		if row.text = bytes.TrimSuffix(sample[start:c.next], []byte{'\r'}); row.filled > 0 && namedDelimiter(row.text) == 0 {
			rows = append(rows, row)
		}
		row, start = sampleRow{}, at
	}
	return rows
}

func (r *sampleRow) add(text []byte, isPadded bool) {
	const longestName = 64
	if r.cells++; len(text) == 0 {
		return
	}
	r.filled++
	stampLength := stamp.Length(text)
	switch {
	case stampLength > 0 || len(bytes.Trim(text, "0123456789+-.,:")) == 0 && len(text) > bytes.Count(text, []byte{'-'}):
		r.values, r.isKeyed = r.values+1, r.isKeyed || r.cells == 1 || stampLength > 0
	case len(text) <= longestName && isDefaultKey(normalKey(string(text))):
		r.keys++
	case len(text) > longestName || bytes.ContainsAny(text, "={") || isPadded && bytes.IndexByte(text, ' ') >= 0 || bytes.Count(text, []byte{' '}) > 3:
		r.spaced++
	}
}

func isDefaultKey(key string) bool {
	return slices.ContainsFunc(defaultKeys[:], func(keys []string) bool { return slices.Contains(keys, key) })
}
