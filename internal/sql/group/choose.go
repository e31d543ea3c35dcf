package group

import (
	"cmp"
	"fmt"

	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
	"edgelog/internal/text/units"
)

// A chooser keeps the first argument of the row that is least or greatest in some way.
type chooser struct {
	by   criterion
	sign int

	chosen  usage.List[value.Value]
	keys    usage.List[value.Value]
	places  usage.List[place]
	numbers int64
	skipped // the values that are no numbers
}

// A criterion is what a chooser goes by. It is also the number of its arguments.
type criterion int

const (
	byItself criterion = iota + 1 // min and max
	byKey
	byPlace
)

type place struct{ time, arrival int64 }

func (c *chooser) grow(groups int, account *usage.Account) {
	switch c.chosen.Grow(groups, account); c.by {
	case byKey:
		c.keys.Grow(groups, account)
	case byPlace:
		c.places.Grow(groups, account)
	}
}

func (c *chooser) add(r rows) {
	var borrowing []uint32
	for row := 0; row < len(r.groups); row++ {
		group := r.groups[row]
		chosen := c.chosen.At(group)
		if c.by == byItself && chosen.Kind.IsNumber() {
			row = c.passLosers(&r, row, chosen.Float())
		}
		v := r.args[0].At(row)
		if v.Kind == value.Null || !c.wins(r, row, v, *chosen) {
			continue
		}
		r.account.Add(v.Size() - chosen.Size())
		if *chosen = v; v.Kind.HasText() && (len(borrowing) == 0 || borrowing[len(borrowing)-1] != group) {
			borrowing = append(borrowing, group)
		}
	}
	// Text is copied only now, so that a run of ever better rows costs one copy.
	for _, group := range borrowing {
		*c.chosen.At(group) = c.chosen.At(group).Clone()
	}
}

// passLosers goes quickly over the numbers of one group that are plainly worse than the best so far.
// It returns the first row that is not, or else the last of the group's run.
func (c *chooser) passLosers(r *rows, row int, best float64) int {
	values, of, sign := r.args[0].Values, r.args[0].Of[:len(r.groups)], float64(c.sign)
	for group := r.groups[row]; row+1 < len(of) && r.groups[row+1] == group; row++ {
		if v := &values[of[row]]; !v.Kind.IsNumber() || sign*v.Float() >= sign*best {
			break
		}
	}
	return row
}

// wins reports whether a row beats the one chosen so far, and if so remembers by what.
func (c *chooser) wins(r rows, row int, v, chosen value.Value) bool {
	switch c.by {
	case byKey:
		key, best := r.args[1].At(row), c.keys.At(r.groups[row])
		if !value.Beats(key, *best, c.sign) {
			return key.Kind != value.Null && value.Compare(key, *best) == 0 && value.Beats(v, chosen, c.sign)
		}
		r.account.Add(key.Size() - best.Size())
		*best = key.Clone()
		return true
	case byPlace:
		at, best := place{r.args[1].At(row).Int(), r.args[2].At(row).Int()}, c.places.At(r.groups[row])
		if chosen.Kind != value.Null && cmp.Or(cmp.Compare(at.time, best.time), cmp.Compare(at.arrival, best.arrival)) != c.sign {
			return false
		}
		*best = at
		return true
	}
	if v.Kind.IsNumber() {
		c.numbers++
	} else {
		c.skipped += skipped(r.times(row))
	}
	return value.Beats(v, chosen, c.sign)
}

func (c *chooser) result(group uint32) value.Value { return *c.chosen.At(group) }

func (c *chooser) reset(group uint32, account *usage.Account) {
	account.Add(-c.chosen.At(group).Size())
	*c.chosen.At(group) = value.Value{}
	if c.by == byKey {
		account.Add(-c.keys.At(group).Size())
		*c.keys.At(group) = value.Value{}
	}
}

func (c *chooser) remark() string {
	if c.numbers == 0 || c.skipped == 0 {
		return ""
	}
	return fmt.Sprintf("skipped %s as not numbers, but for groups that have no number", units.Count(int64(c.skipped), "value"))
}
