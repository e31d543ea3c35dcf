package parse

import (
	"bytes"
	"slices"

	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/block"
)

// A logger's export is a run of readings. Above it may be rows of units, then the header, and above that anything.

const maxUnitRows = 4

// findReadings looks for such a run. It returns the header's row, the number of rows of units after it,
// and how well the rows suit their delimiter, which is 0 if there is no run.
func (f *framer) findReadings(rows []sampleRow) (header, units, score int) {
	for first := 1; first < len(rows); first++ {
		if isJSONLine(rows[first-1].text) {
			break
		}
		if !rows[first].isReading() || rows[first-1].isReading() {
			continue
		}
		if header = headerAbove(rows, first); header >= 0 {
			if count := f.countReadings(&rows[header], rows[first:]); count > 0 && !f.hasLogLines(rows[:header]) {
				return header, first - header - 1, rows[header].cells * (count + 2)
			}
		}
	}
	return -1, 0, 0
}

// hasReadingsBelow looks at one row at the end of a deep sample, which spares most logs the cost of taking it.
func (f *framer) hasReadingsBelow(sample []byte, delimiter byte) bool {
	var last []byte
	for range deepSampleRows {
		line, rest, isWhole := bytes.Cut(sample, []byte{f.lineEnd()})
		if sample = rest; isWhole && bytes.IndexByte(line, delimiter) >= 0 {
			last = line
		}
	}
	rows := f.sampleRows(last, delimiter, true, 1)
	return len(rows) == 1 && rows[0].isReading()
}

func (r *sampleRow) isReading() bool {
	return r.filled >= 2 && (r.dateColumn > 0 || 2*r.values > r.filled) && !r.isNames()
}

func (r *sampleRow) isNames() bool { return r.filled >= 2 && r.dateColumn == 0 && r.isHeader() }

// headerAbove chooses among the rows of names just above the readings, or returns -1. Of those that name the most
// columns, it takes the highest that names a part, or else the nearest that does not look like units.
// A row that names the column of dates as a time is only replaced by another that does.
func headerAbove(rows []sampleRow, readings int) int {
	namesDates := func(i int) bool {
		return rows[i].stampKeyColumn > 0 && rows[i].stampKeyColumn == rows[readings].dateColumn
	}
	header := -1
	for i := readings - 1; i >= max(0, readings-1-maxUnitRows) && (rows[i].values == 0 || rows[i].isNames()); i-- {
		row := &rows[i]
		if !row.isNames() || row.cells < rows[readings].width || header >= 0 && namesDates(header) && !namesDates(i) {
			continue
		}
		if header < 0 || row.keys > 0 && row.filled >= rows[header].filled ||
			rows[header].keys == 0 && row.cells == rows[header].cells && (row.filled > rows[header].filled || rows[header].units > 0) {
			header = i
		}
	}
	return header
}

// countReadings counts the rows that fit a header, if most do. Under Auto they need dates,
// since a line that is taken for a header is not stored.
func (f *framer) countReadings(header *sampleRow, rows []sampleRow) (count int) {
	const settings = 10 // a block of them may look like a few readings
	for i := range rows {
		row := &rows[i]
		hasHeadersShape := row.cells == header.cells || header.cells > 2 && row.width <= header.cells && row.cells > 2
		switch {
		case row.isReading() && row.dateColumn == rows[0].dateColumn && hasHeadersShape:
			count++
		case i < settings && row.isNames() && row.filled >= header.filled && !bytes.Equal(row.text, header.text):
			return 0
		}
	}
	hasNumbers := slices.ContainsFunc(rows, func(r sampleRow) bool { return r.values > 1 })
	if 4*count < 3*len(rows) || f.format == Auto && (rows[0].dateColumn == 0 || header.keys == 0 && !hasNumbers || bytes.ContainsAny(header.text, "{=")) {
		return 0
	}
	return count
}

// hasLogLines reports whether some rows are a log's, which only happens to have a table in it.
func (f *framer) hasLogLines(rows []sampleRow) bool {
	return f.format == Auto && slices.ContainsFunc(rows, func(r sampleRow) bool {
		f.head.read(r.text, reading{format: Auto})
		return f.head.style == prefixStyle && (f.head.match.OwnsLines || f.head.match.IsSyslog)
	})
}

// zoneAbove returns the zone that is given as the unit of a table's dates, or by a setting such as "Time zone: UTC+2" above its header.
func zoneAbove(rows []sampleRow, header, units int, delimiter byte) string {
	const padding = " \t\"#,;|()[]"
	isZone := func(text []byte) bool { return len(text) <= longestName && stamp.IsZone(text) }
	for i := header + 1; i <= header+units; i++ {
		if cells, column := cellsOf(rows[i].text, delimiter), rows[header+units+1].dateColumn-1; column >= 0 && column < len(cells) {
			if zone := bytes.Trim(cells[column], padding); isZone(zone) {
				return string(zone)
			}
		}
	}
	for _, row := range rows[:max(header, 0)] {
		if end := bytes.IndexAny(row.text, ":="+delimiters); end > 0 {
			key, zone := bytes.Trim(row.text[:end], padding), bytes.Trim(row.text[end+1:], padding)
			if isZoneKey(normalKey(string(key))) && !mayNamePlace(key) && isZone(zone) {
				return string(zone)
			}
		}
	}
	return ""
}

// hasDayNumbers reports whether a table's time is a spreadsheet's count of days. A count of seconds passes through the
// same numbers, so the column must name no unit, start among them, and have fractions or be called a date.
func hasDayNumbers(header []byte, rows []sampleRow, delimiter byte) bool {
	if len(rows) == 0 || !slices.ContainsFunc(cellsOf(rows[0].text, delimiter), isDayNumber) {
		return false
	}
	for column, name := range cellsOf(header, delimiter) {
		if role, rank := new(Keys).roleOf(string(name)); role != block.Stamp || rank >= notedRank && zoneInKey(string(name)) == nil {
			continue
		}
		isDate, count := bytes.Contains(bytes.ToLower(name), []byte("date")), 0
		for _, row := range rows {
			if cells := cellsOf(row.text, delimiter); column < len(cells) && isDayNumber(cells[column]) {
				hasFraction := len(bytes.TrimRight(cells[column], "0.,")) > len("46204")
				isDate, count = isDate || hasFraction, count+1
			}
		}
		if isDate && count > 0 && count == len(rows) {
			return true
		}
	}
	return false
}

func isDayNumber(cell []byte) bool {
	_, ok := stamp.DayNumber(bytes.Replace(cell, []byte{','}, []byte{'.'}, 1))
	return ok
}

func cellsOf(row []byte, delimiter byte) (cells [][]byte) {
	for at := 0; at <= len(row); {
		c, _ := readCell(row, at, delimiter, noLineEnd)
		cells, at = append(cells, row[c.start:c.end]), c.next+1
	}
	return cells
}
