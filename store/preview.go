package store

import (
	"time"

	"edgelog/store/block"
	"edgelog/store/pattern"
	"edgelog/store/record"
)

// Preview says what Append would make of some whole records in a store with these options, but for
// duplicates. It returns the first few that each stream would get.
func (o Options) Preview(data []byte, options AppendOptions, few int, now time.Time) (records []record.Record, result AppendResult, err error) {
	r, err := newRules(o)
	if err == nil {
		err = checkOptions(options.Options, options.Stream)
	}
	if err == nil {
		err = options.checkStart(data, true, r, now)
	}
	var s sorting
	if err == nil {
		err = s.sort(&Batch{Options: options.Options, Stream: options.Stream, Lines: data}, r, 1, now)
	}
	if err != nil {
		return nil, result, err
	}
	result.count(&s.Batch)
	result.Dropped = s.dropped
	for _, l := range s.lots {
		for _, b := range l.blocks {
			result.Accepted += b.Rows()
		}
		if len(l.blocks) == 0 {
			continue
		}
		s.frame.Reset(l.blocks[0])
		for row := range uint32(min(few, l.blocks[0].Rows())) {
			records = append(records, previewed(&s.frame, row, l.stream))
		}
	}
	return records, result, s.frame.Err()
}

func previewed(f *block.Frame, row uint32, stream string) record.Record {
	part := func(role block.Role) string { return string(f.Part(role).Text(row)) }
	seq, kind := f.AppendPart(nil, row, block.Seq)
	if kind == pattern.String {
		seq = record.AppendQuoted(nil, seq)
	}
	return record.Record{Place: f.Place(row), Stream: stream, Device: part(block.Device), Type: part(block.Type),
		Level: block.LevelOf(f.Part(block.Level).Text(row)), Module: part(block.Module), Msg: part(block.Msg), Seq: string(seq),
		Fields: string(f.AppendFields(nil, row))}
}
