package block

import "github.com/zeebo/xxh3"

// sharedValues let equal values of different sources have one word, by which the encoder finds them.
type sharedValues struct {
	slots []sharedValue // by hash of the variables
	rate  hitRate
}

type sharedValue struct{ number, word uint32 } // the pattern's number plus one

const sharedBits, sharedTrials = 11, 1024

func (s *sharedValues) reset() { s.slots, s.rate = s.slots[:0], 0 }

// spill returns the word for a source's value whose variables do not fit in one. Number is that of its pattern in the builder.
func (g *Gatherer) spill(c *Column, value, number uint32) int64 {
	if len(g.spilled) == 0 {
		g.spilled = resize(g.spilled, len(c.PatternOf))
		clear(g.spilled)
	}
	if g.spilled[value] == 0 {
		g.spilled[value] = g.copyVariables(c, value, number) + 1
	}
	return g.spilled[value] - 1
}

// copyVariables returns where in the builder a value's variables start. It adds them unless it finds them there.
func (g *Gatherer) copyVariables(c *Column, value, number uint32) int64 {
	b, s := &g.builder, &g.shared
	p, at := &c.Patterns[c.PatternOf[value]], int(c.varsAt[value])
	start, blobStart, hash := len(b.Vars), len(b.Blobs), uint64(number)
	for _, slot := range p.Slots {
		variable := c.vars[at]
		if width := slot.BlobWidth(); width > 0 {
			b.Blobs = append(b.Blobs, c.blobs[variable:][:width]...)
			variable = int64(len(b.Blobs) - width)
		} else {
			hash = (hash + uint64(variable)) * golden
		}
		b.Vars = append(b.Vars, variable)
		at += p.Count
	}
	if !s.rate.isWorthIt(sharedTrials) {
		return int64(start)
	}
	if len(s.slots) == 0 {
		s.slots = resize(s.slots, 1<<sharedBits)
		clear(s.slots)
	}
	if len(b.Blobs) > blobStart {
		hash ^= xxh3.Hash(b.Blobs[blobStart:])
	}
	known := &s.slots[hash>>(64-sharedBits)]
	if known.number == number+1 && b.sameVariables(&b.patterns[number], int64(known.word), int64(start)) {
		s.rate.hit()
		b.Vars, b.Blobs = b.Vars[:start], b.Blobs[:blobStart]
	} else {
		s.rate.miss()
		*known = sharedValue{number + 1, uint32(start)}
	}
	return int64(known.word)
}
