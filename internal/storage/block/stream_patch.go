package block

import (
	"encoding/binary"

	"edgelog/internal/storage/pack"
)

// Many streams are constant but for a few places: a counter's steps, or a value that changes only with the device.
// Those are stored as a constant and its exceptions, which needs no compression and no work for each integer.

// exceptions are the integers of a patched stream that differ from its centre.
type exceptions struct {
	places    []int64 // ascending
	distances []int64 // from the centre
}

// valuesPerException is the least at which listing exceptions is smaller than a bit for each integer.
const valuesPerException = 16

// tryPatching encodes values as a constant and its exceptions, if those are few. It may then overwrite them.
func (e *Encoder) tryPatching(d *draft, values []int64, flags byte) bool {
	const minValues = 4 * valuesPerException
	if e.Effort == Quick || len(values) < minValues {
		return false
	}
	usual, most := medianOfThree(values[1:]), len(values)/valuesPerException // the first is often an exception
	// Without a branch on each value, this costs little for the many streams that turn out to be noisy.
	places, count := resize(e.exceptionPlaces, most+1), 0
	e.exceptionPlaces = places
	for place, value := range values {
		difference := uint64(value ^ usual)
		places[count] = int64(place)
		if count += int((difference | -difference) >> 63); count > most {
			return false
		}
	}
	if count == 0 {
		return false
	}
	// The distances go to the start of values, and the gaps after them, so that the nested streams may use the scratch space.
	distances, gaps := values[:count], values[count:2*count]
	for i, place := range places[:count] {
		distances[i] = values[place] - usual
	}
	previous := int64(-1)
	for i, place := range places[:count] {
		gaps[i], previous = place-previous-1, place
	}
	e.outline = binary.AppendVarint(append(e.outline, flags|packed), usual)
	e.outline = pack.AppendCount(pack.AppendCount(e.outline, patchedWidth), count)
	e.plain(d, gaps, plan{})
	e.planned(d, distances, rowTimes{}, choosePlan(distances, rowTimes{}, samples[Quick]))
	return true
}

// exceptions reads those of a stream of some length.
func (r *streamReader) exceptions(length int) exceptions {
	count := r.outline.Count(length / valuesPerException)
	if count == 0 {
		r.outline.Fail()
		return exceptions{}
	}
	x := exceptions{r.frame.ints.Take(count), r.frame.ints.Take(count)}
	r.nested(x.places, wholeOf(count))
	r.nested(x.distances, wholeOf(count))
	next := int64(0)
	for i, gap := range x.places {
		if gap < 0 || gap >= int64(length)-next {
			r.outline.Fail()
			return exceptions{}
		}
		x.places[i], next = next+gap, next+gap+1
	}
	return x
}

// read fills values with the wanted integers of a stream that is constant but for the exceptions.
func (x exceptions) read(values []int64, p subset, s scaling) {
	if p.places != nil {
		x.readPicked(values, p.places, s)
		return
	}
	done := 0
	for i, place := range x.places {
		if place >= int64(len(values)) {
			break
		}
		s.last = fillConstant(values[done:place], s)
		s.last = s.next(x.distances[i])
		values[place], done = s.last, int(place)+1
	}
	fillConstant(values[done:], s)
}

// fillConstant gives each value the stored number 0, and returns the last. With deltas each is then the one
// before plus the offset, and otherwise the offset itself. The carry picks between the two with no branch.
func fillConstant(values []int64, s scaling) int64 {
	last, step := s.last&s.carry+s.offset&^s.carry, s.offset&s.carry
	for i := range values {
		last += step
		values[i] = last
	}
	return last
}

func (x exceptions) readPicked(values []int64, places []uint32, s scaling) {
	next := 0
	for i, place := range places {
		for next < len(x.places) && x.places[next] < int64(place) {
			next++
		}
		if values[i] = s.offset; next < len(x.places) && x.places[next] == int64(place) {
			values[i] = s.next(x.distances[next])
		}
	}
}

// sumPicked is for a stream of deltas. It gives the integers at some places without those between them.
// A delta is how far an integer is below the one before.
func (x exceptions) sumPicked(values []int64, places []uint32, first int64, s scaling) {
	next := 0
	for i, place := range places {
		for ; next < len(x.places) && x.places[next] < int64(place); next++ {
			first -= s.scale * x.distances[next]
		}
		values[i] = first - s.offset*int64(place)
	}
}
