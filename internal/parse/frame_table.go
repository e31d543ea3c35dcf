package parse

import (
	"bytes"
	"slices"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/block"
)

const (
	delimiters = "\t;,|"
	// maxHeaderBytes keeps a Context small enough for a URL.
	maxHeaderBytes = 16 << 10
	maxTitleRows   = 5
	sampleRows     = 24
	deepSampleRows = 150 // enough to get past a logger's settings
)

// A sampleRow is what one delimiter makes of a row.
type sampleRow struct {
	text                 []byte
	cells, filled        int
	values, keys, spaced int  // cells that are numbers or dates; that name a part; that are like prose
	isKeyed              bool // its first cell is a number, or some cell is a date, as in a table of readings
	hasDecimalComma      bool
	width                int // up to its last cell that is not empty
	dateColumn           int // of its first date, from 1; or 0
	stampKeyColumn       int // of its first name for a time, from 1; or 0
	units                int // cells such as [V] and °C
}

// settleTable finds the delimiter and header. Under Auto it needs good signs that there are any,
// since a line that is taken for a header is not stored.
func (f *framer) settleTable(sample []byte, isAll bool) {
	first, _, _ := bytes.Cut(sample, []byte{f.lineEnd()})
	if f.head.read(first, reading{format: Auto}); f.format == Auto && f.head.style != plainStyle && (f.head.style == influxStyle || !lex.Letters.Has(first[0]) || bytes.IndexByte(first, ':') >= 0) {
		return
	}
	best := 0
	for _, delimiter := range []byte(delimiters) {
		if bytes.IndexByte(sample, delimiter) < 0 {
			continue
		}
		rows := f.sampleRows(sample, delimiter, isAll, sampleRows)
		header, units, score := f.findReadings(rows)
		if score == 0 && len(rows) == sampleRows && f.hasReadingsBelow(sample, delimiter) {
			rows = f.sampleRows(sample, delimiter, isAll, deepSampleRows)
			header, units, score = f.findReadings(rows)
		}
		if score == 0 {
			header, score = f.findHeader(rows[:min(len(rows), sampleRows)])
		}
		if delimiter == ';' || delimiter == '\t' { // the commas of such files are in numbers
			score *= 2
		}
		if score > best {
			if best, f.delimiter, f.header, f.flags = score, delimiter, "", f.flags&^(hasUnitRows|dayNumbers|hasZone); header >= 0 {
				f.header = string(rows[header].text)
			}
			if f.flags &^= decimalCommas; slices.ContainsFunc(rows, func(r sampleRow) bool { return r.hasDecimalComma }) {
				f.flags |= decimalCommas
			}
			if units > 0 {
				f.flags |= hasUnitRows
			}
			if header >= 0 && hasDayNumbers(rows[header].text, rows[header+1+units:], delimiter) {
				f.flags |= dayNumbers
			}
			if f.zone = zoneAbove(rows, header, units, delimiter); f.zone != "" {
				f.flags |= hasZone
			}
		}
	}
	if f.format == CSV && best == 0 {
		f.delimiter = ','
		if rows := f.sampleRows(sample, ',', isAll, 1); len(rows) > 0 && rows[0].isHeader() {
			f.header = string(rows[0].text)
		}
	}
	if f.header != "" {
		f.flags |= beforeHeader
	}
}

// findHeader is for a table with no run of readings, whose rows may be all text.
// It returns the header's row, or -1, and how well the rows suit their delimiter.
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
			if f.head.read(row.text, reading{format: Auto}); f.format == Auto && (f.head.style != plainStyle || isJSONLine(row.text)) {
				return -1, 0
			}
			continue
		case !row.isHeader() && f.format == CSV:
			return -1, row.cells * (alike + 1)
		case !row.isHeader():
		case f.format == CSV:
			return i, row.cells * (alike + 2)
		case alike > 0 && 4*alike >= 3*len(rest) && (row.keys >= 2 || row.spaced == 0 && (row.keys > 0 || 2*keyed > alike)):
			if f.head.read(row.text, reading{format: Auto}); f.head.style == plainStyle || row.keys >= 2 {
				return i, row.cells * (alike + 2)
			}
		}
		break
	}
	return -1, 0
}

func isStamp(text []byte) bool {
	return new(stamp.Calendar).ReadAll(text) && lex.Run(text, lex.Digits) < len(text)
}

func (r *sampleRow) isHeader() bool {
	return len(r.text) <= maxHeaderBytes && r.cells <= MaxFields && !isJSONLine(r.text) &&
		(r.values == 0 || r.keys > 0 && r.text[0]-'0' > 9 && r.isNamed())
}

// isNamed reports whether every filled cell is a known key or a value. It lets "time,1,2,3" count as a header despite its numbers.
func (r *sampleRow) isNamed() bool { return r.keys+r.values == r.filled }

func (f *framer) sampleRows(sample []byte, delimiter byte, isAll bool, most int) (rows []sampleRow) {
	row, start := sampleRow{}, 0
	for at := 0; at <= len(sample) && len(rows) < most; {
		c, outcome := readCell(sample, at, delimiter, f.lineEnd())
		if length := bytes.IndexByte(sample[at:], f.lineEnd()); outcome == broken && length >= 0 { // a title need not be CSV
			c = cell{start: at, end: at + length, next: at + length}
		} else if outcome != closed || c.next == len(sample) && !isAll {
			break
		}
		row.add(sample[c.start:c.end], delimiter, c.start > at && !c.isQuoted)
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

func (r *sampleRow) add(text []byte, delimiter byte, isPadded bool) {
	if r.cells++; len(text) == 0 {
		return
	}
	r.filled, r.width = r.filled+1, r.cells
	r.hasDecimalComma = r.hasDecimalComma || hasDecimalComma(text, delimiter)
	stampLength := stamp.Length(text)
	if r.dateColumn == 0 && (stampLength > 0 && isStamp(text) || stamp.EpochLength(text) == len(text) || stamp.ClockLength(text) == len(text)) {
		r.dateColumn = r.cells
	}
	switch {
	case stampLength > 0 || r.dateColumn == r.cells || isNumeric(text):
		r.values, r.isKeyed = r.values+1, r.isKeyed || r.cells == 1 || stampLength > 0
	case len(text) <= longestName && r.dateColumn == 0 && namesPart(text):
		r.keys++
		if role, _ := new(Keys).roleOf(string(text)); role == block.Stamp && r.stampKeyColumn == 0 {
			r.stampKeyColumn = r.cells
		}
	case text[0] == '[' || text[0] == '(' || text[0] == '%' || bytes.HasPrefix(text, []byte("°")):
		r.units++
	case len(text) > longestName || bytes.ContainsAny(text, "={") || isPadded && bytes.IndexByte(text, ' ') >= 0 || bytes.Count(text, []byte{' '}) > 3:
		r.spaced++
	}
}

const longestName = 64

func isNumeric(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return !lex.ClockBytes.Has(c) && c != '+' && c != '-' }) && len(text) > bytes.Count(text, []byte{'-'})
}

// namesPart is isDefaultKey, but quick to say no to most text: a key has no digit before its note.
func namesPart(text []byte) bool {
	if note := bytes.IndexAny(text, "([,+（"); bytes.ContainsAny(text[:max(note, 0)], "0123456789") || note < 0 && lex.Digits.Has(text[len(text)-1]) {
		return false
	}
	return isDefaultKey(string(text))
}
