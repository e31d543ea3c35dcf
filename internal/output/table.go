package output

import (
	"bufio"
	"io"
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// maxColumnWidth keeps one long cell from spreading the whole table.
const maxColumnWidth = 48

// WriteTable prints rows in aligned columns, escaped. It walks them twice rather than hold them.
func WriteTable(w io.Writer, rows iter.Seq[[]string]) error {
	var widths []int
	for row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], columnsOf(Escape(cell))), maxColumnWidth)
		}
	}
	out := bufio.NewWriter(w)
	var line []byte
	for row := range rows {
		line = line[:0]
		for i, cell := range row {
			start := len(line)
			if line = AppendEscaped(line, cell); i < len(row)-1 {
				line = append(line, strings.Repeat(" ", 2+max(0, widths[i]-columnsOf(string(line[start:]))))...)
			}
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

// columnsOf is the room that text takes on a terminal, where Chinese and emoji take two and accents none.
func columnsOf(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		case r <= unicode.MaxASCII || !unicode.In(r, unicode.Mn, unicode.Cf):
			columns++
		}
	}
	return columns
}
