package export

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"edgelog/internal/export/parquet"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

// chunkBytes is about as much text as is added to a row group before its size is checked.
const chunkBytes = 512 << 10

// A table writes blocks to one Parquet file, column by column.
type table struct {
	out *parquet.Writer
	valueReader

	ts, nanos, seq, seqText, received, gateway, rest *parquet.Column
	parts                                            []part
	fields                                           map[string]*fieldColumns
	gatewayName                                      []byte

	// Of the block in hand.
	block   *columnar.Block
	sources []source
	misfits []misfit // by row
}

type part struct {
	role columnar.Role
	out  *parquet.Column
}

func (r *run) writeParquet(w io.Writer, q scan.Query) (records int64, err error) {
	out := parquet.NewWriter(w, r.groupBytes)
	t := &table{out: out, fields: map[string]*fieldColumns{}, gatewayName: []byte(strings.ToValidUTF8(r.gateway, "\ufffd"))}
	t.ts = out.Add("ts", parquet.Timestamp)
	for i, role := range []columnar.Role{columnar.Device, columnar.Type, columnar.Level, columnar.Module, columnar.Msg} {
		t.parts = append(t.parts, part{role, out.Add([]string{"device", "type", "level", "module", "msg"}[i], parquet.Text)})
	}
	t.seq, t.received, t.gateway = out.Add("seq", parquet.Int), out.Add("received", parquet.Timestamp), out.Add("gateway", parquet.Text)
	t.nanos, t.seqText, t.rest = out.Add("ts_nanos", parquet.Int), out.Add("seq_text", parquet.Text), out.Add("fields", parquet.Text)
	for _, c := range r.schemas[q.Stream].Columns {
		t.fields[c.Field] = cmp.Or(t.fields[c.Field], new(fieldColumns))
		t.fields[c.Field][c.Kind.index()] = out.Add(c.Name, types[c.Kind.index()])
	}
	if records, err = r.writeBlocks(q, t.write); err != nil {
		return 0, err
	}
	return records, out.Close()
}

func (t *table) write(block *columnar.Block, rows []uint32) error {
	t.findSources(block)
	for chunk := range slices.Chunk(rows, 1+chunkBytes/rowBytes(block)) {
		t.writeVectors(chunk)
		t.writeParts(chunk)
		t.writeFields(chunk)
		if err := t.out.EndRows(len(chunk)); err != nil {
			return err
		}
	}
	return nil
}

// rowBytes is a block's mean, and more if it has long values that repeat: those are stored once, and
// their rows may all lie together.
func rowBytes(block *columnar.Block) int {
	const shortBytes = 256
	bytes := 1 + block.WrittenBytes()/block.Rows()
	for i := range block.Columns() {
		if block.Name(i).Role().IsVector() {
			continue
		}
		longest, c := shortBytes, block.Column(i)
		for number := range c.Patterns() {
			longest = max(longest, c.Pattern(number).SharedBytes())
		}
		bytes += longest - shortBytes
	}
	return bytes
}

func (t *table) writeVectors(rows []uint32) {
	times, received := t.block.Vector(columnar.Time), t.block.Vector(columnar.Received)
	for i, row := range rows {
		// Spark reads no timestamps finer than microseconds.
		if t.ts.SetInt(i, times[row]/1000); times[row]%1000 != 0 {
			t.nanos.SetInt(i, times[row]%1000)
		}
		if t.received.SetInt(i, received[row]*1e6); i == 0 {
			t.gateway.SetText(i, t.gatewayName)
		} else {
			t.gateway.Repeat(i)
		}
	}
}

func (t *table) writeParts(rows []uint32) {
	for _, p := range t.parts {
		var last columnar.Column
		var lastValue uint32
		t.eachPart(p.role, rows, func(i int, c columnar.Column, value uint32) {
			if c == last && value == lastValue {
				p.out.Repeat(i)
				return
			}
			text := t.text(c, value)
			if p.role == columnar.Level {
				text = append(text[:0], columnar.LevelOf(text).String()...)
			}
			if len(text) > 0 {
				p.out.SetText(i, text)
				last, lastValue = c, value
			}
		})
	}
	t.eachPart(columnar.Seq, rows, func(i int, c columnar.Column, value uint32) {
		if n, ok := t.integer(c, value); ok {
			t.seq.SetInt(i, n)
		} else {
			t.seqText.SetText(i, t.text(c, value))
		}
	})
}

// eachPart visits the rows that have a part, whichever key gave it.
func (t *table) eachPart(role columnar.Role, rows []uint32, visit func(i int, c columnar.Column, value uint32)) {
	first, end := t.block.WithRole(role)
	for i, row := range rows {
		for column := first; column < end; column++ {
			c := t.block.Column(column)
			if cell, end := c.Cells(row); cell < end && c.PatternOf(c.Values()[cell]).IsScalar() {
				visit(i, c, c.Values()[cell])
				break
			}
		}
	}
}
