package output

import (
	"encoding/json"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"edgelog/store/record"
)

func (s *Style) appendRow(dst []byte, r *record.Record) []byte {
	dst = s.inZone(r.Time()).AppendFormat(dst, time.RFC3339Nano)
	cells := []string{r.Device, r.Type, r.Level.String(), r.Module}
	if s.Fleet {
		cells = append([]string{r.Gateway}, cells...)
	}
	if !s.Meta {
		seq := r.Seq
		if strings.HasPrefix(seq, `"`) {
			_ = json.Unmarshal([]byte(r.Seq), &seq) // on failure it keeps its quotes
		}
		cells = append(cells, r.Msg, seq, s.inZone(r.Received).Format(time.RFC3339), r.Fields)
	}
	for _, cell := range cells {
		dst = appendCell(append(dst, ','), cell)
	}
	return dst
}

func appendCell(dst []byte, cell string) []byte {
	if cell = withoutControls(cell); isFormula(cell) {
		cell = "'" + cell
	}
	// Where a spreadsheet splits at semicolons or tabs, a bare one would start a new cell.
	if !strings.ContainsAny(cell, "\",;\t\r\n") {
		return append(dst, cell...)
	}
	dst = append(dst, '"')
	for i := range len(cell) {
		if dst = append(dst, cell[i]); cell[i] == '"' {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"')
}

// withoutControls spells out control codes, since a file is shown on terminals too. Tabs and line ends stay.
func withoutControls(cell string) string {
	if isPrintableASCII(cell) {
		return cell
	}
	drives := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\r' && r != '\n' }
	var safe []byte
	for at := strings.IndexFunc(cell, drives); at >= 0; at = strings.IndexFunc(cell, drives) {
		_, size := utf8.DecodeRuneInString(cell[at:])
		safe, cell = AppendEscaped(append(safe, cell[:at]...), cell[at:at+size]), cell[at+size:]
	}
	return string(safe) + cell
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// isFormula reports whether a spreadsheet might run the cell. A negative number is safe.
func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, " ")
	first, _ := utf8.DecodeRuneInString(cell)
	return strings.ContainsRune("=+-@＝＋－＠\t\r\n", first) && (first != '-' || !json.Valid([]byte(cell)))
}
