package scan

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/store/record"
)

// A page is some records of an answer, in order and written out.
type page struct {
	picks []pick
	texts []string // empty where the block was lost
}

// A group is the picks that one block holds.
type group struct {
	task   *task
	number int
	picks  []uint32
}

// write decodes each block once, for all its picks.
func (r *run) write(picks []pick, groups []group) (*page, error) {
	p := &page{picks, make([]string, len(picks))}
	for len(groups) > 0 {
		count := r.prepare(groups)
		err := r.inParallel(count, func(_ *scanner, i int) error {
			g := groups[i]
			if g.task.failed {
				return nil
			}
			return r.readBlock(g.task, g.number, r.readerOf(p, g))
		})
		if err != nil {
			return nil, err
		}
		groups = groups[count:]
	}
	return p, nil
}

// readerOf says how a group's texts get onto the page.
func (r *run) readerOf(p *page, g group) blockReader {
	reader := blockReader{
		weigh: func(b *block.Block) int64 { return b.WorkingBytesFor(len(g.picks)) },
		read: func(buf *buffers) error {
			p.writeGroup(buf, g.picks, r.Form)
			return nil
		},
	}
	if r.Write != nil { // which decodes whole columns
		reader = blockReader{(*block.Block).WorkingBytes, func(buf *buffers) error { return p.writeWith(r.Write, buf, g.picks) }}
	}
	if r.readsOnlyMeta(g.task) {
		reader.weigh = weighMeta
	}
	return reader
}

func (r *run) groupPicks(picks []pick) (groups []group) {
	numbers := map[[2]uint32]int{}
	for i, p := range picks {
		number, known := numbers[[2]uint32{p.task, p.block}]
		if !known {
			number, numbers[[2]uint32{p.task, p.block}] = len(groups), len(groups)
			groups = append(groups, group{task: r.tasks[p.task], number: int(p.block)})
		}
		groups[number].picks = append(groups[number].picks, uint32(i))
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Or(a.task.number-b.task.number, a.number-b.number) })
	return groups
}

// prepare opens and fetches as many of the first groups as can be open at once, and counts them.
func (r *run) prepare(groups []group) (count int) {
	var numbers []int
	for count < len(groups) {
		t := groups[count].task
		if count > 0 && t.blocks == nil && len(r.open) == maxOpen {
			break
		}
		for numbers = numbers[:0]; count < len(groups) && groups[count].task == t; count++ {
			numbers = append(numbers, groups[count].number)
		}
		if r.openTask(t) {
			r.prefetch(t, numbers)
		}
	}
	return count
}

// A record that is not Raw is written as its level, these parts each after its length, its second
// of arrival, and its fields.
var writtenParts = [...]block.Role{block.Device, block.Type, block.Module, block.Msg, block.Seq}

const (
	metaParts   = 3
	lengthBytes = 4
)

func (p *page) writeGroup(buf *buffers, picks []uint32, form Form) {
	f := &buf.frame
	if form != Meta {
		f.ReadAhead()
	}
	f.Select(p.rowsOf(buf, picks))
	w := p.startWriting(buf, picks)
	for row := range uint32(len(picks)) {
		if form == Raw {
			w.add(f.AppendRaw(append(w.text, 0), row)) // never empty, as a lost record is
		} else {
			w.add(appendParts(w.text, f, row, form))
		}
	}
	w.finish(f.Err() == nil)
}

// rowsOf sorts the picks of one block by row, and lists those rows in buf.rows.
func (p *page) rowsOf(buf *buffers, picks []uint32) []uint32 {
	slices.SortFunc(picks, func(a, b uint32) int { return cmp.Compare(p.picks[a].row, p.picks[b].row) })
	buf.rows = buf.rows[:0]
	for _, i := range picks {
		buf.rows = append(buf.rows, p.picks[i].row)
	}
	return buf.rows
}

// chunkBytes is how much text a groupWriter collects before it copies that to the page. A block's rows may come to
// many megabytes, which a growing buffer and its copy would hold three times.
const chunkBytes = 128 << 10

// A groupWriter gives the picks of one block their texts, in order.
type groupWriter struct {
	page  *page
	buf   *buffers // its rows are where each record in text ends
	picks []uint32
	kept  int    // picks that have their texts
	text  []byte // of the picks that follow those
}

func (p *page) startWriting(buf *buffers, picks []uint32) groupWriter {
	buf.rows = buf.rows[:0]
	return groupWriter{page: p, buf: buf, picks: picks, text: buf.text[:0]}
}

// add takes w.text with one more record appended.
func (w *groupWriter) add(text []byte) {
	w.text, w.buf.rows = text, append(w.buf.rows, uint32(len(text)))
	if len(text) >= chunkBytes {
		w.keep()
	}
}

func (w *groupWriter) keep() {
	all, start := string(w.text), uint32(0)
	for _, end := range w.buf.rows {
		w.page.texts[w.picks[w.kept]], start = all[start:end], end
		w.kept++
	}
	w.text, w.buf.rows = w.text[:0], w.buf.rows[:0]
}

// finish takes back all the texts unless the block proved sound.
func (w *groupWriter) finish(isSound bool) {
	if w.keep(); cap(w.text) <= smallPageBytes {
		w.buf.text = w.text
	}
	if !isSound {
		for _, i := range w.picks {
			w.page.texts[i] = ""
		}
	}
}

func appendParts(text []byte, f *block.Frame, row uint32, form Form) []byte {
	start := len(text)
	text, _ = f.AppendPart(text, row, block.Level)
	text = append(text[:start], byte(block.LevelOf(text[start:])))
	parts := writtenParts[:metaParts]
	if form == Full {
		parts = writtenParts[:]
	}
	for _, role := range parts {
		at := len(text) + lengthBytes
		var kind pattern.Kind
		if text, kind = f.AppendPart(append(text, 0, 0, 0, 0), row, role); role == block.Seq && kind == pattern.String {
			text = record.AppendQuoted(text[:at], string(text[at:]))
		}
		binary.LittleEndian.PutUint32(text[at-lengthBytes:], uint32(len(text)-at))
	}
	if form == Full {
		text = f.AppendFields(binary.LittleEndian.AppendUint64(text, uint64(f.Vector(block.Received)[row])), row)
	} else if form == MetaRaw {
		text = f.AppendRaw(text, row)
	}
	return text
}

// read fills into with a record, or with only its place if it was lost. It reports false if the page was dropped.
func (p *page) read(i int, r *run, into *record.Record) bool {
	if p == nil {
		return false
	}
	*into = record.Record{Place: p.picks[i].place}
	text := p.texts[i]
	if text == "" {
		return true
	}
	source := r.tasks[p.picks[i].task].Source
	if into.Stream, into.Gateway = source.Stream, source.Gateway; r.Form == Raw || r.Write != nil {
		into.Raw = text[1:]
		return true
	}
	into.Level, text = record.Level(text[0]), text[1:]
	for _, part := range [...]*string{&into.Device, &into.Type, &into.Module, &into.Msg, &into.Seq} {
		if text == "" || r.Form == MetaRaw && part == &into.Msg {
			into.Raw = text
			return true
		}
		end := lengthBytes + binary.LittleEndian.Uint32([]byte(text[:lengthBytes]))
		*part, text = text[lengthBytes:end], text[end:]
	}
	into.Received, into.Fields = time.Unix(int64(binary.LittleEndian.Uint64([]byte(text[:8]))), 0).UTC(), text[8:]
	return true
}
