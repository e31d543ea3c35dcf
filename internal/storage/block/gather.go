package block

import "slices"

// A Pick is a row of one of several blocks.
type Pick struct{ Block, Row uint32 }

// A Gatherer makes new blocks of rows from others. It works a column at a time and never splits a
// value again. The zero value is ready, and it is not safe for concurrent use.
type Gatherer struct {
	Encoder
	// Unplaced leaves out Head and Rank, for rows that have yet to be given them.
	Unplaced bool
	Levels   Levels
	// Keep, if set, picks the columns to copy. The vectors always are.
	Keep func(Name) bool
	// Memory, if not 0, bounds the bytes that gathering several rows holds for one column, for one block
	// when it is decoded, and for the encoded blocks. Weights cannot, since they are averages.
	Memory int
	// Progress, if not nil, is told each time that the work of about so many more rows is done.
	Progress func(rows int)

	frame    Frame
	builder  Builder
	drafts   []draft
	encoded  []byte
	reported int // picks, to Progress

	// The picks, grouped by source and by row within it.
	from, to  []uint32 // the row in its source, and among the picks
	firstPick []int    // for each source, and the end

	times      []int64
	renumbered []renumbered
	spilled    []int64 // for each value of the source being worked on, its word plus one
	shared     sharedValues
	sorter     cellSorter
	kept       keptRows
	places     []uint32
}

// Levels are those of ZSTD, for each family of columns. Zero is the default.
type Levels struct{ Meta, Detail int }

// A SourceError is a failure to read one of the blocks given to Gather.
type SourceError struct {
	Block int
	Err   error
}

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

// Gather encodes the picked rows, each picked once, in order. A block ends at each of ends, the last
// of which is len(picks). A source with no picks may be nil. The bytes passed to emit are reused.
// It makes no block that cannot be decoded: see ErrTooLarge.
func (g *Gatherer) Gather(sources []*Block, picks []Pick, ends []int, emit func([]byte) error) error {
	g.groupPicks(sources, picks)
	g.kept.reset(len(sources))
	g.reported = 0
	g.drafts = slices.Grow(g.drafts[:0], len(ends))[:len(ends)]
	g.times = resize(g.times, len(picks))

	// The columns take about three quarters of the time, and emit the rest.
	all, columnsDone := g.listColumns(sources), 0
	for name, columns := range all.byName {
		if g.Keep != nil && !name.Role().IsVector() && !g.Keep(name) {
			continue
		}
		g.Packer.Level = g.Levels.Detail
		if name.Role() < Received {
			g.Packer.Level = g.Levels.Meta
		}
		var err error
		if role := name.Role(); !role.IsVector() {
			err = g.gatherColumn(sources, name, columns, ends)
		} else if !g.Unplaced || role == Time || role == Received {
			err = g.gatherVector(sources, role, ends)
		}
		if err != nil {
			return err
		}
		if g.draftsAreTooLarge() {
			return ErrTooLarge
		}
		columnsDone += len(columns)
		g.report(int(int64(len(picks)) * 3 / 4 * int64(columnsDone) / int64(len(all.columns))))
	}
	for i := range g.drafts {
		g.encoded = g.finish(g.encoded[:0], &g.drafts[i])
		if err := emit(g.encoded); err != nil {
			return err
		}
		g.report(len(picks) - (len(picks)-ends[i])/4)
	}
	return nil
}

// report says that about so many of the picks are done in all.
func (g *Gatherer) report(done int) {
	if g.Progress != nil {
		g.Progress(done - g.reported)
	}
	g.reported = done
}

func (g *Gatherer) draftsAreTooLarge() bool {
	var encoded int64
	for i := range g.drafts {
		d := &g.drafts[i]
		if len(d.times) > MaxRows || d.size > maxSize || g.exceedsMemory(d.size) {
			return true
		}
		encoded += int64(len(d.sections) + len(d.chunks))
	}
	return g.exceedsMemory(encoded)
}

func (g *Gatherer) exceedsMemory(bytes int64) bool {
	return g.Memory > 0 && len(g.to) > 1 && bytes > int64(g.Memory)
}

// placesOf returns the place among the picks of each row that a source gives.
func (g *Gatherer) placesOf(source int) []uint32 {
	return g.to[g.firstPick[source]:g.firstPick[source+1]]
}

// open makes the frame decode the rows that a source gives, and no others.
func (g *Gatherer) open(b *Block, source int) {
	g.frame.reopen(b)
	if rows := g.from[g.firstPick[source]:g.firstPick[source+1]]; len(rows) < b.rows {
		g.frame.rows = placesIn(rows, b.rows)
	}
}

func (g *Gatherer) groupPicks(sources []*Block, picks []Pick) {
	next := resize(g.firstPick, len(sources)+2)
	clear(next)
	for _, pick := range picks {
		next[pick.Block+2]++
	}
	for source := range sources {
		next[source+2] += next[source+1]
	}
	g.from, g.to = resize(g.from, len(picks)), resize(g.to, len(picks))
	for to, pick := range picks {
		at := next[pick.Block+1]
		g.from[at], g.to[at], next[pick.Block+1] = pick.Row, uint32(to), at+1
	}
	g.firstPick = next
	for source, b := range sources {
		from, to := g.from[next[source]:next[source+1]], g.placesOf(source)
		if slices.IsSorted(from) {
			continue
		}
		g.places = resize(g.places, b.rows)
		clear(g.places)
		for i, row := range from {
			g.places[row] = to[i] + 1
		}
		from, to = from[:0], to[:0]
		for row, place := range g.places {
			if place != 0 {
				from, to = append(from, uint32(row)), append(to, place-1)
			}
		}
	}
}

func (g *Gatherer) gatherVector(sources []*Block, role Role, ends []int) error {
	gathered := g.times
	if role != Time {
		g.builder.words = resize(g.builder.words, len(g.times))
		gathered = g.builder.words
	}
	for source, b := range sources {
		places := g.placesOf(source)
		if len(places) == 0 {
			continue
		}
		g.open(b, source)
		values := g.frame.Vector(role)
		if err := g.frame.Err(); err != nil {
			return &SourceError{source, err}
		}
		for row, place := range places {
			gathered[place] = values[row]
		}
	}
	start := 0
	for i, end := range ends {
		if role == Time {
			g.begin(&g.drafts[i], gathered[start:end])
		} else {
			g.vector(&g.drafts[i], role, gathered[start:end])
		}
		start = end
	}
	return nil
}
