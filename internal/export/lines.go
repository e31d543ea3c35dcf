package export

import (
	"io"
	"time"

	"edgelog/store"
	"edgelog/store/block"
	"edgelog/store/pattern"
	"edgelog/store/record"
	"edgelog/store/scan"
)

// writeLines writes records as 'query -o json' spells them. It goes block by block, since putting
// them in order of time would take several times as long.
func (r *run) writeLines(w io.Writer, q scan.Query) (int64, error) {
	var line []byte
	var out store.Record
	if q.Object != "" {
		out.Gateway = r.gateway
	}
	return r.writeBlocks(q, func(f *block.Frame, rows []uint32) error {
		part := func(row uint32, role block.Role) string {
			line, _ = f.AppendPart(line[:0], row, role)
			return string(line)
		}
		for _, row := range rows {
			out.Place, out.Received = f.Place(row), time.Unix(f.Vector(block.Received)[row], 0)
			out.Device, out.Type, out.Module, out.Msg = part(row, block.Device), part(row, block.Type), part(row, block.Module), part(row, block.Msg)
			line, _ = f.AppendPart(line[:0], row, block.Level)
			out.Level = block.LevelOf(line)
			var kind pattern.Kind
			line, kind = f.AppendPart(line[:0], row, block.Seq)
			if out.Seq = string(line); kind == pattern.String {
				out.Seq = string(record.AppendQuoted(line[:0], out.Seq))
			}
			line = f.AppendFields(line[:0], row)
			out.Fields = string(line)
			line = append(out.AppendJSON(line[:0]), '\n')
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	})
}
