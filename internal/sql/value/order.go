package value

// A Direction says how one key sorts. The zero value is ascending, with NULL last.
type Direction struct{ Desc, NullsFirst bool }

// Compare is negative if a comes first.
func (d Direction) Compare(a, b Value) int {
	reversed := d.Desc
	if a.Kind == Null || b.Kind == Null {
		reversed = !d.NullsFirst
	}
	if reversed {
		return Compare(b, a)
	}
	return Compare(a, b)
}

// CompareRows orders encoded rows by their first values, one for each direction.
func CompareRows(a, b []byte, directions []Direction) int {
	for _, d := range directions {
		var x, y Value
		x, a = Decode(a)
		y, b = Decode(b)
		if order := d.Compare(x, y); order != 0 {
			return order
		}
	}
	return 0
}
