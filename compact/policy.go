package compact

import (
	"cmp"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/segment"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	// maxInputs bounds the segments that a merge has open.
	maxInputs = 32
	// maxSpan keeps a segment's time range useful for pruning.
	maxSpan = int64(segment.MaxSpan)
	// tinyBytes is so cheap to read that such a segment may span longer.
	tinyBytes = 512 << 10
	// maxGap keeps even a tiny segment from taking back the strays that sealing set apart.
	maxGap = int64(segment.MaxGap)
	// settledBytes is the least that a full merge shrinks to. The background leaves such a result alone.
	settledBytes = segment.MaxBytes / 4
	// recentBytes of a stream's newest segments are left out of a large merge. Most queries ask for the newest records,
	// and blocks are by device, so in a large segment those records would lie in every block.
	recentBytes = 1 << 20

	// Horizons that no record, and every record, is older than.
	beforeAll = math.MinInt64
	afterAll  = math.MaxInt64
)

// A pace says how much a merge must gain to be worth its writes.
type pace int

const (
	busy     pace = iota // more is coming: wait for a full run, so that a record is rewritten once
	quiet                // join left-overs of like size
	thorough             // the user asked
	flushing             // an upload is next, so nothing stays apart for the sake of queries
)

// A policy picks merges.
type policy struct {
	pace    pace
	horizon int64 // in nanoseconds; segments wholly before it are due for upload, and join no others
	room    int64 // on the disk, for the inputs' files; 0 for any
}

// A mergePlan is the arguments of merge.Segments.
type mergePlan struct {
	inputs run
	cut    time.Time
}

// next returns the merge to do now, or one with no inputs. Repeating it comes to an end, since
// what a join makes is never split.
func (p policy) next(segments []entry) mergePlan {
	for _, group := range p.groups(segments) {
		if i := slices.IndexFunc(group, tooWide); i >= 0 && (p.room == 0 || group[i].FileBytes <= p.room) {
			wide := group[i : i+1]
			return mergePlan{inputs: wide, cut: time.Unix(0, wide[0].Oldest+wide.span()/2)}
		}
		if inputs := p.nextJoin(group); inputs != nil {
			return mergePlan{inputs: inputs}
		}
	}
	return mergePlan{}
}

// groups sorts the mergeable segments into those that may share a merge, each oldest first.
func (p policy) groups(segments []entry) (groups []run) {
	type kind struct {
		stream string
		due    bool
		cohort time.Duration
	}
	places := map[kind]int{}
	for _, seg := range segments {
		if !mergeable(seg) {
			continue
		}
		key := kind{seg.Stream, seg.Newest < p.horizon, seg.Cohort}
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], seg)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b entry) int { return cmp.Compare(a.Oldest, b.Oldest) })
	}
	return groups
}

// mergeable reports that a segment is local, undamaged and has no upload begun. It also excludes the rewrite of
// an uploaded segment (one with Formerly), so that a reader of the bucket can tell that from new records.
func mergeable(seg entry) bool {
	return seg.FileBytes > 0 && seg.Object == nil && !seg.Damaged && len(seg.Formerly) == 0
}

// nextJoin finds the oldest run of neighbours that is worth joining.
func (p policy) nextJoin(group run) run {
	group = group.where(func(seg entry) bool {
		settled := len(seg.Replaces) > 0 && seg.Bytes >= settledBytes
		return p.pace >= thorough || !settled
	})
	for start := range group {
		inputs, full := group[start:].take(closeInTime, p.room)
		// A slow stream on a busy gateway fills its week long before the size bound.
		filledWeek := start+len(inputs) < len(group) && inputs.span() > maxSpan/2
		if p.pace == busy && !full && !filledWeek {
			continue
		}
		if p.pace != flushing && start+len(inputs) == len(group) {
			inputs = withoutRecent(inputs)
		}
		for ; len(inputs) > 1; inputs = inputs[:len(inputs)-1] {
			if p.likeSized(inputs) {
				return inputs
			}
		}
	}
	return nil
}

// withoutRecent takes the newest segments off a run, if what is left is large.
func withoutRecent(r run) run {
	older := len(r)
	for older > 0 && r[older:].bytes() < recentBytes {
		older--
	}
	if r[:older].bytes() < settledBytes {
		return r
	}
	return r[:older]
}

// likeSized holds when the largest input grows enough to pay for being rewritten.
func (p policy) likeSized(inputs run) bool {
	largest := inputs.largest()
	others := inputs.bytes() - largest
	if p.pace >= thorough {
		return largest <= 4*others || largest <= 2*tinyBytes
	}
	return 2*largest <= 3*others
}

// closeInTime holds when one segment may cover the run, which is oldest first.
func closeInTime(r run) bool {
	if r.span() <= maxSpan {
		return true
	}
	_, newest := r[:len(r)-1].times()
	return r.bytes() <= tinyBytes && r[len(r)-1].Oldest-newest <= maxGap
}

// tooWide holds for a segment that is far from tiny and spans too long. Sealing makes one from
// few but large records.
func tooWide(seg entry) bool {
	return seg.Newest-seg.Oldest > maxSpan && seg.Bytes > 2*tinyBytes
}
