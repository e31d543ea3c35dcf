package block

import (
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/store/record"
)

// Vector returns each row's time, head, rank or second of arrival.
func (f *Frame) Vector(role Role) []int64 {
	switch {
	case f.vectors[role] != nil:
	case role == Time && f.rows.places == nil:
		f.vectors[role] = f.timesFromStart()[:f.rows.count]
	case role == Time:
		f.vectors[role] = f.ints.Take(f.rows.count)
		pickFrom(f.vectors[role], f.timesFromStart(), f.rows.places)
	default:
		f.vectors[role] = f.readVector(role)
	}
	return f.vectors[role]
}

// timesFromStart includes the rows that are not selected, from which the values of others may be predicted.
func (f *Frame) timesFromStart() []int64 {
	if len(f.times) >= f.rows.end() {
		return f.times
	}
	f.times = f.ints.Take(f.rows.end())
	if !f.readStream(Time, f.times, firstOf(len(f.times), f.block.rows), nil) {
		f.fail(pack.Damaged("a block has no times"))
		clear(f.times)
	}
	return f.times
}

func (f *Frame) readVector(role Role) []int64 {
	b, values := f.block, f.ints.Take(f.rows.count)
	if f.readStream(role, values, f.rows, f.blockRows) {
		return values
	}
	clear(values)
	switch {
	case role == Head:
		for row := range values {
			values[row] = int64(b.head)
		}
	case role == Received:
		f.fail(pack.Damaged("a block has no times"))
	case b.ranks != nil:
		for i, row := range f.blockRows() {
			values[i] = int64(b.ranks[row])
		}
	}
	return values
}

// readStream reports false if the block has no such vector.
func (f *Frame) readStream(role Role, values []int64, wanted subset, rows func() []uint32) bool {
	column := f.block.pathless(role)
	if column >= 0 {
		streams := f.openStreams(column)
		streams.stream(values, wanted, rows)
		f.fail(streams.outline.Err())
	}
	return column >= 0
}

// Span returns the times of the oldest and the newest row.
func (f *Frame) Span() (oldest, newest int64) {
	times := f.Vector(Time)
	return slices.Min(times), slices.Max(times)
}

// Place returns a row's place in the order.
func (f *Frame) Place(row uint32) record.Place {
	return record.Place{Time: f.Vector(Time)[row], Head: uint32(f.Vector(Head)[row]), Rank: uint32(f.Vector(Rank)[row]), Origin: f.block.origin}
}
