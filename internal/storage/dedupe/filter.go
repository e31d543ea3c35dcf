// Package dedupe leaves out of a batch the records that the gateway already has.
//
// A duplicate has the identity (device, time and sequence number) and the content of a stored record or,
// in a stream with a key, the key of one that is near in time. Identities rule out nearly every record:
// those of the heads are kept in memory, and a segment matters only to records within its times. The
// suspects that are left are compared with the few blocks that could hold their originals.
package dedupe

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"edgelog/internal/parse"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/hashset"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segcache"
)

// A Filter remembers the identities of the records in each head. It is safe for concurrent use, but a
// batch's records must be in their head before the next batch is filtered.
type Filter struct {
	heads    *head.List
	manifest Versions
	files    *segcache.Cache

	mutex      sync.Mutex
	seen       []*identities // oldest head first; the last is the one that takes records
	lateness   lateness
	frame      block.Frame
	otherFrame block.Frame // for deferred blocks, while frame is in use
	gatherer   block.Gatherer
}

// Versions is what a Filter needs of the manifest.
type Versions interface {
	Acquire() *manifest.Version
	Release(*manifest.Version)
}

type identities struct {
	hashset.Lazy
	head uint32
	late int // records that came far out of order
}

// New makes a filter that knows no head yet.
func New(heads *head.List, m Versions, files *segcache.Cache) *Filter {
	return &Filter{heads: heads, manifest: m, files: files}
}

// StartHead says that records go to a new head from now on.
func (f *Filter) StartHead(serial uint32) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	next := &identities{head: serial}
	if len(f.seen) > 0 {
		next.Lazy = f.active().Successor()
	}
	f.seen = append(f.seen, next)
}

// ForgetHead is for one whose records are in segments.
func (f *Filter) ForgetHead(serial uint32) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.seen = slices.DeleteFunc(f.seen, func(seen *identities) bool { return seen.head == serial })
}

// LateRecords counts those of the active head that came far out of order.
func (f *Filter) LateRecords() int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.active().late
}

// MayRemember reports whether the active head spends memory on an identity, or on any deferred block.
func (f *Filter) MayRemember(identity uint64) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.active().Has(identity) || f.active().HasDeferred()
}

func (f *Filter) active() *identities { return f.seen[len(f.seen)-1] }

// Remember takes the identities of records that go to the active head unfiltered, as when a log is replayed.
func (f *Filter) Remember(identities []uint64, times []int64) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	active := f.active()
	active.Cover(times)
	for row, identity := range identities {
		if identity == 0 {
			continue
		}
		active.Add(identity)
		if f.lateness.isLate(times[row]) {
			active.late++
		}
	}
}

// Drop takes the duplicates out of a batch that is prepared, and remembers the other records.
func (f *Filter) Drop(b *batch.Batch) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	changed := false
	for i := range b.Groups {
		if duplicates := f.findDuplicates(&b.Groups[i]); len(duplicates) > 0 {
			changed = true
			if err := f.leaveOut(&b.Groups[i], duplicates); err != nil {
				return err
			}
		}
	}
	if changed {
		return b.Prepare()
	}
	return nil
}

func (f *Filter) findDuplicates(g *batch.Group) []suspect {
	oldest, newest := identifiedTimes(g)
	if oldest > newest {
		return nil
	}
	// In this order, a head that is being sealed is in one of the two, if not in both.
	heads, v := f.heads.Snapshot(), f.manifest.Acquire()
	defer f.manifest.Release(v)
	segments := f.openOverlapping(v, g, oldest, newest)
	defer func() {
		for _, seg := range segments {
			seg.Close()
		}
	}()

	s := search{frame: &f.frame, key: g.Rules.DedupeKey, window: g.Rules.DedupeNanos, suspects: f.findSuspects(g, segments)}
	if len(s.suspects) == 0 {
		return nil
	}
	s.describe(g.Blocks)
	// A deleted record is no original, though its bytes stay until it is erased. If the tombstones cannot
	// be read, it is safer to store a record twice than not at all.
	if deleted, err := v.TombstoneFilters(); err == nil {
		for _, seg := range segments {
			s.inSegment(seg.Reader, deleted.For(seg.ID))
		}
	}
	if slices.ContainsFunc(s.suspects, func(each suspect) bool { return each.inHead }) {
		s.inHeads(heads.Parts, g.Stream)
		s.inBatch(g.Blocks)
	}
	for _, each := range s.suspects {
		if !each.duplicate {
			f.active().Add(each.identity)
		}
	}
	return slices.DeleteFunc(s.suspects, func(each suspect) bool { return !each.duplicate })
}

// identifiedTimes gives the range of those records that have an identity. It is empty if none has.
func identifiedTimes(g *batch.Group) (oldest, newest int64) {
	oldest, newest = math.MaxInt64, math.MinInt64
	for _, parsed := range g.Parsed {
		for row, time := range parsed.Times {
			if parsed.Identities[row] != 0 {
				oldest, newest = min(oldest, time), max(newest, time)
			}
		}
	}
	return oldest, newest
}

// openOverlapping opens the local segments that share time with a group. One that fails to open has no
// original that a query could return, so it is passed over.
func (f *Filter) openOverlapping(v *manifest.Version, g *batch.Group, oldest, newest int64) (open []*segcache.Reader) {
	window := g.Rules.DedupeNanos
	for _, seg := range v.Local() {
		if seg.Stream != g.Stream || seg.Oldest > newest+window || seg.Newest < oldest-window {
			continue
		}
		// A stray time or two must not open all that lies between them.
		isWithin := func(time int64) bool { return near(time, window, seg.Oldest, seg.Newest) }
		if !slices.ContainsFunc(g.Parsed, func(b parse.Block) bool { return slices.ContainsFunc(b.Times, isWithin) }) {
			continue
		}
		if reader, err := f.files.Open(seg.File()); err == nil {
			open = append(open, reader)
		}
	}
	return open
}

// findSuspects returns the records whose identities may have been seen before, and remembers the others.
func (f *Filter) findSuspects(g *batch.Group, segments []*segcache.Reader) (suspects []suspect) {
	active, earlier, hasKey := f.active(), f.seen[:len(f.seen)-1], g.Rules.DedupeKey != nil
	// A row that a segment may have is remembered only once it is known to be new. Otherwise a flood of
	// duplicates, which never fills the head, would grow the set without limit.
	var doubted hashset.Set
	for number, parsed := range g.Parsed {
		f.catchUp(parsed.Times)
		isDeferred := !hasKey && len(segments) == 0 && active.Defer(g.Blocks[number], parsed.Times)
		if !isDeferred {
			active.Cover(parsed.Times)
		}
		for row, identity := range parsed.Identities {
			if identity == 0 {
				continue
			}
			time := parsed.Times[row]
			isLate, inSegment, inHead := f.lateness.isLate(time), false, false
			for _, seg := range segments {
				if near(time, g.Rules.DedupeNanos, seg.Oldest, seg.Newest) {
					isLate, inSegment = true, inSegment || seg.Identities().MayHave(identity)
				}
			}
			if isLate && !hasKey {
				active.late++
			}
			if inSegment {
				_, inHead = doubted.Add(identity)
				inHead = inHead || active.Has(identity)
			} else if !isDeferred {
				_, inHead = active.Add(identity)
				inHead = inHead || doubted.Has(identity)
			}
			for _, seen := range earlier {
				inHead = inHead || seen.Has(identity)
			}
			if inHead || inSegment {
				suspects = append(suspects, suspect{Pick: block.Pick{Block: uint32(number), Row: uint32(row)}, time: time, identity: identity, inHead: inHead})
			}
		}
	}
	return suspects
}

// catchUp adds to each head's set the identities of the blocks whose hashing was put off, if these times
// could repeat theirs. See hashset.Lazy.
func (f *Filter) catchUp(times []int64) {
	for _, seen := range f.seen {
		seen.CatchUp(times, func(b *block.Block) {
			f.otherFrame.Reset(b)
			for _, identity := range f.otherFrame.AppendIdentities(nil, nil) {
				seen.Add(identity)
			}
		})
	}
}

// near reports whether a time is within a window's length of a range.
func near(time, window, oldest, newest int64) bool {
	return time+window >= oldest && time-window <= newest
}

// leaveOut encodes a group's blocks again, without the duplicates, which are in order.
func (f *Filter) leaveOut(g *batch.Group, duplicates []suspect) error {
	var picks []block.Pick
	var ends []int
	var kept []parse.Block
	for number, parsed := range g.Parsed {
		var times []int64
		for row, time := range parsed.Times {
			pick := block.Pick{Block: uint32(number), Row: uint32(row)}
			if len(duplicates) > 0 && duplicates[0].Pick == pick {
				duplicates = duplicates[1:]
			} else {
				picks, times = append(picks, pick), append(times, time)
			}
		}
		if len(times) > 0 {
			ends, kept = append(ends, len(picks)), append(kept, parse.Block{Times: times})
		}
	}
	next := 0
	f.gatherer.Unplaced = true
	err := f.gatherer.Gather(g.Blocks, picks, ends, func(encoded []byte) error {
		kept[next].Encoded = bytes.Clone(encoded)
		next++
		return nil
	})
	g.Parsed, g.Blocks = kept, nil
	return err
}

// lateness tells records that are far out of order from those that two connections merely swapped.
// A record is late if it is older than the newest one of two epochs ago.
type lateness struct {
	settled, settling, newest int64
	rows                      int
}

func (l *lateness) isLate(time int64) bool {
	const epochRows = 8192
	if l.rows++; l.rows == epochRows {
		*l = lateness{settled: l.settling, settling: l.newest}
	}
	l.newest = max(l.newest, time)
	return time < l.settled
}
