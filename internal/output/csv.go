package output

import (
	"encoding/json"
	"strings"
	"time"

	"edgelog/store/record"
)

func (s *Style) appendRow(dst []byte, r *record.Record) []byte {
	dst = r.Time().AppendFormat(dst, time.RFC3339Nano)
	cells := []string{r.Device, r.Type, r.Level.String(), r.Module}
	if s.Fleet {
		cells = append([]string{r.Gateway}, cells...)
	}
	if !s.Meta {
		seq := r.Seq
		if strings.HasPrefix(seq, `"`) {
			_ = json.Unmarshal([]byte(r.Seq), &seq) // on failure it keeps its quotes
		}
		cells = append(cells, r.Msg, seq, r.Received.UTC().Format(time.RFC3339), r.Fields)
	}
	for _, cell := range cells {
		dst = appendCell(append(dst, ','), cell)
	}
	return dst
}

func appendCell(dst []byte, cell string) []byte {
	if isFormula(cell) {
		cell = "'" + cell
	}
	// Where a spreadsheet splits at semicolons or tabs, a bare one would start a new cell.
	if !strings.ContainsAny(cell, "\",;\t\r\n") {
		return append(dst, cell...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
}

// isFormula reports whether a spreadsheet might run the cell. A negative number is safe.
func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, " ")
	return cell != "" && strings.IndexByte("=+-@\t\r\n", cell[0]) >= 0 && (cell[0] != '-' || !json.Valid([]byte(cell)))
}
