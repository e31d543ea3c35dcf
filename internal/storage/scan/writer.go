package scan

import (
	"cmp"
	"slices"

	"edgelog/internal/storage/columnar"
)

// A Writer gives its own text for each record of an answer. It must be safe for concurrent use.
type Writer interface {
	// Size estimates the bytes of a row's text, so that a page holds as many as fit.
	Size(b *columnar.Block) int
	// Write calls add for each of a block's rows, which are ascending, unless the block fails.
	Write(b *columnar.Block, rows []uint32, add func(text []byte)) error
}

func (p *page) writeWith(writer Writer, buf *buffers, picks []uint32) error {
	slices.SortFunc(picks, func(a, b uint32) int { return cmp.Compare(p.picks[a].row, p.picks[b].row) })
	rows := make([]uint32, len(picks))
	for n, i := range picks {
		rows[n] = p.picks[i].row
	}
	w := p.startWriting(buf, picks)
	err := writer.Write(columnar.Of(&buf.frame), rows, func(own []byte) {
		w.add(append(append(w.text, 0), own...)) // the 0 keeps it from being empty, which marks a lost record
	})
	w.finish(err == nil && buf.frame.Err() == nil)
	return err
}
