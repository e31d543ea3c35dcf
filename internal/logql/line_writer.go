package logql

import (
	"encoding/binary"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/pack"
	"edgelog/store/record"
)

// A lineWriter has the store give each record with its labels, which a record.Record cannot tell from
// other fields. The text is the parts, the count of source labels, their names and values, and then the line.
type lineWriter struct{ *labelChoice }

func (lineWriter) Size(block *columnar.Block) int {
	const namesBytes = 128
	return block.WrittenBytes()/block.Rows() + namesBytes
}

func (w lineWriter) Write(block *columnar.Block, rows []uint32, add func(text []byte)) error {
	reader := labelReader{labelChoice: w.labelChoice}
	reader.open(block)
	var parts [len(partLabels)]*columnar.Part
	for i, part := range partLabels {
		parts[i] = block.Part(part.role)
	}
	var text []byte
	for _, row := range rows {
		if block.Err() != nil {
			return nil
		}
		text = text[:0]
		for i, part := range parts {
			text = pack.AppendBytes(text, partValue(i, part.Text(row)))
		}
		source := reader.read(row)
		text = pack.AppendCount(text, len(source))
		for _, label := range source {
			text = pack.AppendBytes(pack.AppendBytes(text, label.Name), label.Value)
		}
		text = block.AppendRaw(text, row)
		add(text)
	}
	return nil
}

// read fills an entry from a record that Write wrote. The entry borrows the record's memory.
func (w lineWriter) read(r *record.Record, e *entry) {
	rest := r.Raw
	count := func() int {
		value, size := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen32)]))
		rest = rest[size:]
		return int(value)
	}
	text := func() (value string) {
		length := count()
		value, rest = rest[:length], rest[length:]
		return value
	}
	e.labels = append(e.labels[:0], Label{streamLabel, r.Stream})
	e.labels.add(gatewayLabel, r.Gateway)
	for _, part := range partLabels {
		e.labels.add(part.name, text())
	}
	source := e.source[:0]
	for range count() {
		source = append(source, Label{text(), text()})
	}
	w.addTo(e, source)
	e.line = rest
}
