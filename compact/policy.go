package compact

import (
	"cmp"
	"math"
	"slices"
	"time"

	"edgelog/store"
	"edgelog/store/segment"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	// maxInputs bounds the segments that a merge has open.
	maxInputs = 32
	// maxSpan keeps a segment's time range useful for pruning.
	maxSpan = int64(week)
	// tinyBytes is so cheap to read that such a segment may span any time.
	tinyBytes = 512 << 10
	// settledBytes is the least that a full merge shrinks to. The background leaves such a result alone.
	settledBytes = segment.MaxBytes / 4

	// Horizons that no record, and every record, is older than.
	beforeAll = math.MinInt64
	afterAll  = math.MaxInt64
)

// A pace says how much a merge must gain to be worth its writes.
type pace int

const (
	busy     pace = iota // more is coming: wait for a full run, so that a record is rewritten once
	quiet                // join left-overs of like size
	thorough             // the user asked, or an upload is next
)

// A policy picks merges. Times are in nanoseconds since 1970.
type policy struct {
	pace    pace
	now     int64
	horizon int64 // segments wholly before it are due for upload, and join no others
}

// A merge is the arguments of store.Merge.
type merge struct {
	inputs run
	cut    time.Time
}

// next returns the merge to do now, or one with no inputs. Repeating it comes to an end, since
// what a join makes is never split.
func (p policy) next(segments []store.Segment) merge {
	for _, group := range p.groups(segments) {
		if split := p.nextSplit(group); split.inputs != nil {
			return split
		}
		if inputs := p.nextJoin(group); inputs != nil {
			return merge{inputs: inputs}
		}
	}
	return merge{}
}

// groups sorts the mergeable segments into those that may share a merge, each oldest first.
func (p policy) groups(segments []store.Segment) (groups []run) {
	type kind struct {
		stream string
		due    bool
	}
	places := map[kind]int{}
	for _, seg := range segments {
		if !mergeable(seg) {
			continue
		}
		key := kind{seg.Stream, seg.Newest < p.horizon}
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], seg)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b store.Segment) int { return cmp.Compare(a.Oldest, b.Oldest) })
	}
	return groups
}

func mergeable(seg store.Segment) bool { return seg.FileBytes > 0 && seg.Object == nil && !seg.Damaged }

// nextJoin finds the oldest run of neighbours that is worth joining.
func (p policy) nextJoin(group run) run {
	group = group.where(func(seg store.Segment) bool {
		settled := !sealed(seg) && seg.Bytes >= settledBytes
		return !tooWide(seg) && (p.pace == thorough || !settled)
	})
	for start := range group {
		inputs, full := group[start:].take(func(r run) bool { return r.span() <= maxSpan || r.bytes() <= tinyBytes })
		// A slow stream on a busy gateway fills its week long before the size bound.
		filledWeek := start+len(inputs) < len(group) && inputs.span() > maxSpan/2
		if p.pace == busy && !full && !filledWeek {
			continue
		}
		for ; len(inputs) > 1; inputs = inputs[:len(inputs)-1] {
			if p.likeSized(inputs) {
				return inputs
			}
		}
	}
	return nil
}

// likeSized holds when the largest input grows enough to pay for being rewritten.
func (p policy) likeSized(inputs run) bool {
	largest := inputs.largest()
	others := inputs.bytes() - largest
	if p.pace == thorough {
		return largest <= 4*others || largest <= 2*tinyBytes
	}
	return 2*largest <= 3*others
}

// tooWide holds for a segment that long history or a stray timestamp has stretched past maxSpan.
func tooWide(seg store.Segment) bool {
	limit := int64(tinyBytes)
	if !sealed(seg) {
		limit *= 2 // a join of tiny ones must not come out just over, and be split again
	}
	return seg.Newest-seg.Oldest > maxSpan && seg.Bytes > limit
}

// nextSplit finds a segment that is too wide. A device with a wrong clock stretches every head
// alike, so those are joined and split in one rewrite.
func (p policy) nextSplit(group run) merge {
	wide := group.where(tooWide)
	if len(wide) == 0 {
		return merge{}
	}
	if merged := slices.IndexFunc(wide, func(seg store.Segment) bool { return !sealed(seg) }); merged >= 0 {
		return p.split(wide[merged : merged+1])
	}
	slices.SortStableFunc(wide, func(a, b store.Segment) int { return cmp.Compare(a.Head, b.Head) })
	inputs, _ := wide.take(func(r run) bool { return r.span() <= r[:1].span()+maxSpan })
	if p.pace == busy && inputs.head() == group.head() {
		return merge{} // the next head may be like them
	}
	return p.split(inputs)
}

// split guesses where most records are, since the catalog has only the ends of their range.
// They are near the present if the range is. Otherwise halving parts a stray from the rest.
func (p policy) split(inputs run) merge {
	oldest, newest := inputs.times()
	tomorrow, yesterday := p.now+int64(day), p.now-int64(day)
	cut := oldest + (newest-oldest)/2
	switch {
	case oldest < tomorrow && tomorrow <= newest:
		cut = tomorrow
	case yesterday <= newest && newest < tomorrow:
		cut = newest - maxSpan
	}
	return merge{inputs: inputs, cut: time.Unix(0, cut)}
}

func sealed(seg store.Segment) bool { return len(seg.Replaces) == 0 }
