package output

import (
	"bufio"
	"io"
	"iter"
	"unicode"

	"golang.org/x/text/width"
)

// maxColumnWidth keeps one long cell from spreading the whole table.
const maxColumnWidth = 48

// WriteTable prints rows in aligned columns, escaped. It walks them twice rather than hold them.
func WriteTable(w io.Writer, rows iter.Seq[[]string]) error {
	var table Aligner
	for row := range rows {
		table.Fit(row)
	}
	out := bufio.NewWriter(w)
	for row := range rows {
		if _, err := out.Write(table.Append(out.AvailableBuffer(), row)); err != nil {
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
