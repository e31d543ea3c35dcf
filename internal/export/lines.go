package export

import (
	"io"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// writeLines writes records as 'query -o json' spells them. It goes block by block, since putting
// them in order of time would take several times as long.
func (r *run) writeLines(w io.Writer, q scan.Query) (int64, error) {
	var line []byte
	return r.writeBlocks(q, func(block *columnar.Block, rows []uint32) error {
		var out record.Record
		gateway := block.Gateway()
		for _, row := range rows {
			out, line = block.Record(row, line)
			out.Gateway, out.Stream = gateway, q.Stream
			line = append(out.AppendJSON(line[:0]), '\n')
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	})
}
