package head

import (
	"sort"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/store/record"
)

// A head numbers its rows in order of arrival, across all its streams. Replaying its log gives the same numbers.

// A run is rows of one stream that arrived with no other stream's between them. It lasts until the part's next run.
type run struct {
	headRow, partRow int32 // the numbers of its first row
}

// runBytes is what a run takes, with the slack of a growing slice.
const runBytes = 12

// rowsBefore counts the part's rows that arrived before a row of the head.
func (p *Part) rowsBefore(headRow int) int {
	next := sort.Search(len(p.runs), func(i int) bool { return int(p.runs[i].headRow) >= headRow })
	if next == 0 {
		return 0
	}
	last, end := p.runs[next-1], int(p.Records)
	if next < len(p.runs) {
		end = int(p.runs[next].partRow)
	}
	return min(end, int(last.partRow)+headRow-int(last.headRow))
}

// headRow gives the number in the head of one of the part's rows.
func (p *Part) headRow(partRow int) int {
	r := p.runs[sort.Search(len(p.runs), func(i int) bool { return int(p.runs[i].partRow) > partRow })-1]
	return int(r.headRow) + partRow - int(r.partRow)
}

// A Window is some rows of one head that arrived one after another.
type Window struct {
	Places   []record.Place // in order of arrival
	Parts    []Part         // with only the blocks that hold those rows
	Received time.Time      // of the last row

	Stretches []Stretch // the same rows, block by block
}

// A Stretch is the rows of one block that lie in a Window.
type Stretch struct {
	Stream   string
	Block    *block.Block
	First    int     // the number in the block of the first row
	HeadRows []int32 // the number in the head of each
}

// Of returns the parts of one head.
func (s Snapshot) Of(serial uint32) (head Snapshot) {
	head.Serials = []uint32{serial}
	for _, part := range s.Parts {
		if part.Head == serial {
			head.Parts = append(head.Parts, part)
		}
	}
	return head
}

// Window reads up to count rows, starting with row first. The snapshot must be of one head.
func (s Snapshot) Window(first, count int, frame *block.Frame) (w Window, err error) {
	end := min(first+count, int(s.Records()))
	if first >= end {
		return w, nil
	}
	w.Places = make([]record.Place, end-first)
	for _, part := range s.Parts {
		from, until := part.rowsBefore(first), part.rowsBefore(end)
		if from == until {
			continue
		}
		firstBlock, blockStart := 0, 0
		for ; blockStart+part.Index[firstBlock].Rows <= from; firstBlock++ {
			blockStart += part.Index[firstBlock].Rows
		}
		endBlock := firstBlock
		for ; blockStart < until; endBlock++ {
			blockEnd := blockStart + part.Index[endBlock].Rows
			frame.Reset(part.Blocks[endBlock])
			firstRow, endRow := max(from, blockStart), min(until, blockEnd)
			headRows := make([]int32, endRow-firstRow)
			w.Stretches = append(w.Stretches, Stretch{part.Stream, part.Blocks[endBlock], firstRow - blockStart, headRows})
			for row := firstRow; row < endRow; row++ {
				headRow := part.headRow(row)
				headRows[row-firstRow] = int32(headRow)
				w.Places[headRow-first] = frame.Place(uint32(row - blockStart))
				if headRow == end-1 {
					w.Received = time.Unix(frame.Vector(block.Received)[row-blockStart], 0)
				}
			}
			if err := frame.Err(); err != nil {
				return Window{}, err
			}
			blockStart = blockEnd
		}
		part.Blocks, part.Index = part.Blocks[firstBlock:endBlock], part.Index[firstBlock:endBlock]
		w.Parts = append(w.Parts, part)
	}
	return w, nil
}

// NextRowOf finds the first row of a stream from some row on. If there is none, it returns the count of all rows.
// The snapshot must be of one head.
func (s Snapshot) NextRowOf(stream string, from int) int {
	for _, part := range s.Parts {
		if before := part.rowsBefore(from); part.Stream == stream && before < int(part.Records) {
			return part.headRow(before)
		}
	}
	return int(s.Records())
}
