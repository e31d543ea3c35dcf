package compact

import (
	"slices"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// An entry is a segment, with what else upkeep needs to know of it.
type entry struct {
	*manifest.Segment
	Damaged bool          // a read of the local file failed: it can be neither merged nor uploaded
	Cohort  time.Duration // the same for the segments of a stream that expire together; merge no others
}

// A run is a list of segments.
type run []entry

func (r run) where(keep func(entry) bool) run {
	first := slices.IndexFunc(r, keep)
	if first < 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r[first:]), func(seg entry) bool { return !keep(seg) })
}

func (r run) of(stream string) run {
	return r.where(func(seg entry) bool { return seg.Stream == stream })
}

// byStream cuts a run that is in the catalog's order.
func (r run) byStream() (streams []run) {
	for len(r) > 0 {
		n := 1
		for n < len(r) && r[n].Stream == r[0].Stream {
			n++
		}
		streams, r = append(streams, r[:n:n]), r[n:]
	}
	return streams
}

// take returns the longest start of r that fits and that one merge can hold. It is full if it was
// the size of a merge that ended it.
func (r run) take(fits func(run) bool, room int64) (taken run, full bool) {
	for n := 1; n < len(r); n++ {
		longer := r[:n+1]
		if !fits(longer) {
			return r[:n], false
		}
		if n == maxInputs || longer.mergedBytes() > segment.MaxBytes || room != 0 && longer.fileBytes() > room {
			return r[:n], true
		}
	}
	return r, false
}

func (r run) ids() []segment.ID {
	ids := make([]segment.ID, len(r))
	for i := range r {
		ids[i] = r[i].ID
	}
	return ids
}

func (r run) has(id segment.ID) bool {
	_, found := r.find(id)
	return found
}

func (r run) find(id segment.ID) (entry, bool) {
	if i := slices.IndexFunc(r, func(seg entry) bool { return seg.ID == id }); i >= 0 {
		return r[i], true
	}
	return entry{}, false
}

func (r run) bytes() (sum int64) {
	for i := range r {
		sum += r[i].Bytes
	}
	return sum
}

// mergedBytes estimates the result of merging. Each segment pays for each of its devices, in their
// id, first values and directory entry, and the result pays once: with a large fleet that is half the
// bytes. Should the devices not be the same ones, the merge writes two segments; so that this cannot
// go on for ever, what was merged before counts in full.
func (r run) mergedBytes() int64 {
	const deviceBytes = 24
	var saved, most int64
	for i := range r {
		if len(r[i].Replaces) == 0 {
			share := min(r[i].Devices*deviceBytes, r[i].Bytes*2/3)
			saved, most = saved+share, max(most, share)
		}
	}
	return r.bytes() - max(0, saved-2*most)
}

func (r run) fileBytes() (sum int64) {
	for i := range r {
		sum += r[i].FileBytes
	}
	return sum
}

func (r run) largest() (bytes int64) {
	for i := range r {
		bytes = max(bytes, r[i].Bytes)
	}
	return bytes
}

// head is the newest head that gave the run records.
func (r run) head() (serial uint32) {
	for i := range r {
		serial = max(serial, r[i].Head)
	}
	return serial
}

func (r run) times() (oldest, newest int64) {
	oldest, newest = afterAll, beforeAll
	for i := range r {
		oldest, newest = min(oldest, r[i].Oldest), max(newest, r[i].Newest)
	}
	return oldest, newest
}

func (r run) span() int64 {
	oldest, newest := r.times()
	return newest - oldest
}
