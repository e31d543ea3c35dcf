package segment

import (
	"bytes"
	"context"
	"errors"
	"math"

	"edgelog/internal/storage/block"
	"edgelog/store/record"
)

// An InputError is a failure to read one of the segments given to Merge.
type InputError struct {
	ID  ID
	Err error
}

func (e *InputError) Error() string { return "segment " + e.ID.String() + ": " + e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }

// Hidden lists the rows of an input's block that a merge is to leave out.
type Hidden func(input ID, f *block.Frame) ([]uint32, error)

// Merge rewrites segments of one stream. Records before cut and from cut on go to different segments.
// Hidden may be nil.
func (b *Builder) Merge(ctx context.Context, inputs []*Reader, cut int64, hidden Hidden, from Ancestry) ([]File, error) {
	info, records, late := Info{Stream: inputs[0].Stream, Formerly: from.Formerly, Origin: from.Origin, Prefix: from.Prefix}, 0, false
	var size int64
	for _, input := range inputs {
		size += input.Bytes
		info.Head, info.Replaces = max(info.Head, input.Head), append(info.Replaces, input.ID)
		info.Arrived = max(info.Arrived, input.Arrived)
		_, hasIdentities := input.part(identitiesPart)
		records, late = records+int(input.Records), late || hasIdentities
	}
	m := merger{job: job{Builder: b, ctx: ctx, info: info, settings: b.settings(info.Stream), givesWay: true}, hidden: hidden}
	m.thorough = records <= thoroughRows && size <= thoroughBytes
	if late || m.settings.Key != nil {
		m.identities = records
	}
	files, err := m.run(func() error {
		if err := m.merge(inputs, math.MinInt64, cut); err != nil {
			return err
		}
		return m.merge(inputs, cut, math.MaxInt64)
	})
	if failed := (*block.SourceError)(nil); errors.As(err, &failed) {
		err = &InputError{m.origins[failed.Block], err}
	}
	return files, err
}

type merger struct {
	job
	from, until int64
	hidden      Hidden
	origins     []ID // of each source
	device      []byte
}

// A mergeCursor is at the next row of an input.
type mergeCursor struct {
	input  *Reader
	next   int // block
	source uint32
	row    int
	places []record.Place // empty once the input has ended
	hidden []uint32       // rows, from row on

	runs  []deviceRun // those left in the block
	all   []deviceRun
	names []byte
}

type deviceRun struct{ endRow, nameStart, nameEnd uint32 }

func (c *mergeCursor) device() []byte { return c.names[c.runs[0].nameStart:c.runs[0].nameEnd] }

// merge writes the records from one time until another.
func (m *merger) merge(inputs []*Reader, from, until int64) error {
	m.from, m.until = from, until
	cursors := make([]mergeCursor, len(inputs))
	for i, input := range inputs {
		cursors[i].input = input
		if err := m.loadBlock(&cursors[i]); err != nil {
			return err
		}
	}
	for active := make([]*mergeCursor, 0, len(cursors)); ; active = active[:0] {
		for i := range cursors {
			c, order := &cursors[i], 0
			if len(c.places) > 0 && len(active) > 0 {
				order = bytes.Compare(c.device(), active[0].device())
			}
			if order < 0 {
				active = active[:0]
			}
			if len(c.places) > 0 && order <= 0 {
				active = append(active, c)
			}
		}
		if len(active) == 0 {
			return m.endSegment()
		}
		if err := m.mergeDevice(active); err != nil {
			return err
		}
	}
}

// mergeDevice writes, newest first, the rows of the device that all the cursors are at.
func (m *merger) mergeDevice(active []*mergeCursor) error {
	m.device = append(m.device[:0], active[0].device()...)
	if err := m.startDevice(); err != nil {
		return err
	}
	for len(active) > 0 {
		newest, rival := 0, record.Place{Time: math.MinInt64}
		for i, c := range active[1:] {
			place := c.places[c.row]
			if best := active[newest].places[active[newest].row]; place.Compare(best) > 0 {
				newest, rival = i+1, best
			} else if place.Compare(rival) > 0 {
				rival = place
			}
		}
		c := active[newest]
		if err := m.takeRows(c, rival); err != nil {
			return err
		}
		if len(c.places) == 0 || !bytes.Equal(c.device(), m.device) {
			active[newest], active = active[len(active)-1], active[:len(active)-1]
		}
	}
	return nil
}

// takeRows writes rows of the cursor's run until one is older than rival.
func (m *merger) takeRows(c *mergeCursor, rival record.Place) error {
	for end := int(c.runs[0].endRow); c.row < end; c.row++ {
		place := c.places[c.row]
		if place.Time <= rival.Time && place.Compare(rival) < 0 {
			return nil
		}
		if len(c.hidden) > 0 && int(c.hidden[0]) == c.row {
			c.hidden = c.hidden[1:]
		} else if place.Time >= m.from && place.Time < m.until {
			if err := m.add(block.Pick{Block: c.source, Row: uint32(c.row)}); err != nil {
				return err
			}
		}
	}
	c.runs = c.runs[1:]
	if len(c.runs) > 0 {
		return nil
	}
	m.weights[c.source].spent = true
	return m.loadBlock(c)
}

// loadBlock moves a cursor to the next block that has rows in the range of time.
func (m *merger) loadBlock(c *mergeCursor) error {
	entries := c.input.Blocks
	for c.next < len(entries) && (entries[c.next].Newest < m.from || entries[c.next].Oldest >= m.until) {
		c.next++
	}
	c.row, c.places, c.all, c.names = 0, c.places[:0], c.all[:0], c.names[:0]
	if c.next == len(entries) {
		return nil
	}
	source, err := c.input.Block(c.next)
	if err != nil {
		return &InputError{c.input.ID, err}
	}
	f := &m.frame
	f.Reset(source)
	devices, heads, ranks := f.Part(block.Device), f.Vector(block.Head), f.Vector(block.Rank)
	for row, time := range f.Vector(block.Time) {
		c.places = append(c.places, record.Place{Time: time, Head: uint32(heads[row]), Rank: uint32(ranks[row])})
		if row == 0 || devices.Of[row] != devices.Of[row-1] {
			start := len(c.names)
			c.names = append(c.names, devices.Text(uint32(row))...)
			c.all = append(c.all, deviceRun{nameStart: uint32(start), nameEnd: uint32(len(c.names))})
		}
		c.all[len(c.all)-1].endRow = uint32(row + 1)
	}
	if m.hidden != nil {
		if c.hidden, err = m.hidden(c.input.ID, f); err != nil {
			return err
		}
	}
	if err := f.Err(); err != nil {
		return &InputError{c.input.ID, err}
	}
	c.next, c.runs, c.source, m.origins = c.next+1, c.all, m.addSource(source), append(m.origins, c.input.ID)
	return nil
}
