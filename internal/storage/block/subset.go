package block

// A subset says which items of a list are wanted: the cells of a column, its values, or the integers of a stream.
type subset struct {
	total  int      // of the list
	count  int      // that are wanted
	places []uint32 // of those, ascending; nil if they are the first count
}

func firstOf(count, total int) subset { return subset{total: total, count: count} }

func wholeOf(total int) subset { return firstOf(total, total) }

func placesIn(places []uint32, total int) subset { return subset{total, len(places), places} }

// end is the place after the last item that is wanted.
func (s subset) end() int {
	if len(s.places) == 0 {
		return s.count
	}
	return int(s.places[s.count-1]) + 1
}

// pickFrom fills picked with the items at some places.
func pickFrom[T any](picked, all []T, places []uint32) {
	for i, place := range places {
		picked[i] = all[place]
	}
}
