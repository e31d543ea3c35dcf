package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"edgelog/internal/parquet"
	"edgelog/store/block"
	"edgelog/store/scan"
)

// chunkBytes is about as much text as is added to a row group before its size is checked.
const chunkBytes = 512 << 10

// A table writes blocks to one Parquet file, column by column.
type table struct {
	mutex sync.Mutex
	out   *parquet.Writer
	valueReader
	records int64
	err     error

	ts, nanos, seq, seqText, received, gateway, rest *parquet.Column
	parts                                            []part
	fields                                           map[string]*fieldColumns
	gatewayName                                      []byte

	// Of the block in hand.
	frame   *block.Frame
	sources []source
	misfits []misfit // by row
}

type part struct {
	role block.Role
	out  *parquet.Column
}

func (r *run) writeParquet(w io.Writer, q scan.Query) (records int64, err error) {
	out := parquet.NewWriter(w, r.groupBytes)
	t := &table{out: out, fields: map[string]*fieldColumns{}, gatewayName: []byte(strings.ToValidUTF8(r.gateway, "\ufffd"))}
	t.ts = out.Add("ts", parquet.Timestamp)
	for i, role := range []block.Role{block.Device, block.Type, block.Level, block.Module, block.Msg} {
		t.parts = append(t.parts, part{role, out.Add([]string{"device", "type", "level", "module", "msg"}[i], parquet.Text)})
	}
	t.seq, t.received, t.gateway = out.Add("seq", parquet.Int), out.Add("received", parquet.Timestamp), out.Add("gateway", parquet.Text)
	t.nanos, t.seqText, t.rest = out.Add("ts_nanos", parquet.Int), out.Add("seq_text", parquet.Text), out.Add("fields", parquet.Text)
	for _, c := range r.schemas[q.Stream].Columns {
		t.fields[c.Field] = cmp.Or(t.fields[c.Field], new(fieldColumns))
		t.fields[c.Field][c.Kind.index()] = out.Add(c.Name, types[c.Kind.index()])
	}
	if err := cmp.Or(r.scan(q, t.visit), t.err); err != nil {
		return 0, err
	}
	return t.records, out.Close()
}

func (t *table) visit(f *block.Frame, _ string, rows []uint32) error {
	// A block that fails may come again, so nothing is written before all of it is decoded.
	f.ReadAhead()
	b := f.Block()
	rowBytes := 1 + b.Text/b.Rows()
	for i := range b.Columns() {
		if role := b.Name(i).Role(); role.IsVector() {
			f.Vector(role)
		} else if patterns := f.Column(i).Patterns; len(patterns) > 0 {
			// A long value that repeats is stored once, and its rows may all lie together.
			longest := len(slices.MaxFunc(patterns, func(p, q block.Pattern) int { return len(p.Text) - len(q.Text) }).Text)
			rowBytes += max(0, longest-256)
		}
	}
	if f.Err() != nil {
		return nil
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.findSources(f)
	for chunk := range slices.Chunk(rows, 1+chunkBytes/rowBytes) {
		t.writeVectors(chunk)
		t.writeParts(chunk)
		t.writeFields(chunk)
		if err := f.Err(); err != nil {
			t.err = fmt.Errorf("a block proved damaged after some of it was written; run 'edgelog check': %w", err)
		}
		if t.err = cmp.Or(t.err, t.out.EndRows(len(chunk))); t.err != nil {
			break
		}
	}
	t.records += int64(len(rows))
	return t.err
}

func (t *table) writeVectors(rows []uint32) {
	times, received := t.frame.Vector(block.Time), t.frame.Vector(block.Received)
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
		var last *block.Column
		var lastValue uint32
		t.eachPart(p.role, rows, func(i int, c *block.Column, value uint32) {
			if c == last && value == lastValue {
				p.out.Repeat(i)
				return
			}
			text := t.text(c, value)
			if p.role == block.Level {
				text = append(text[:0], block.LevelOf(text).String()...)
			}
			if len(text) > 0 {
				p.out.SetText(i, text)
				last, lastValue = c, value
			}
		})
	}
	t.eachPart(block.Seq, rows, func(i int, c *block.Column, value uint32) {
		if n, ok := t.integer(c, value); ok {
			t.seq.SetInt(i, n)
		} else {
			t.seqText.SetText(i, t.text(c, value))
		}
	})
}

// eachPart visits the rows that have a part, whichever key gave it.
func (t *table) eachPart(role block.Role, rows []uint32, visit func(i int, c *block.Column, value uint32)) {
	first, end := t.frame.Block().WithRole(role)
	for i, row := range rows {
		for column := first; column < end; column++ {
			c := t.frame.Column(column)
			if cell, end := c.Cells(row); cell < end && c.Patterns[c.PatternOf[c.Values[cell]]].Text.Kind().Scalar() {
				visit(i, c, c.Values[cell])
				break
			}
		}
	}
}
