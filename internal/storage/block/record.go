package block

import (
	"time"

	"edgelog/internal/storage/pattern"
	"edgelog/store/record"
)

// Record gives a row with all its parts, but for the stream and the gateway. It builds them in
// scratch, and returns that for the next call.
func (f *Frame) Record(row uint32, scratch []byte) (record.Record, []byte) {
	part := func(role Role) string {
		scratch, _ = f.AppendPart(scratch[:0], row, role)
		return string(scratch)
	}
	r := record.Record{Place: f.Place(row), Received: time.Unix(f.Vector(Received)[row], 0).UTC(),
		Device: part(Device), Type: part(Type), Module: part(Module), Msg: part(Msg)}
	scratch, _ = f.AppendPart(scratch[:0], row, Level)
	r.Level = LevelOf(scratch)
	scratch, kind := f.AppendPart(scratch[:0], row, Seq)
	r.Seq = string(scratch)
	if kind == pattern.String {
		r.Seq = string(record.AppendQuoted(scratch[:0], r.Seq))
	}
	scratch = f.AppendFields(scratch[:0], row)
	r.Fields = string(scratch)
	return r, scratch
}
