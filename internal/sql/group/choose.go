package group

import (
	"fmt"

	"edgelog/internal/sql/memory"
	"edgelog/internal/sql/value"
	"edgelog/internal/units"
)

// A chooser keeps the row whose arguments are least or greatest, and gives its last argument.
// So it is min and max with one argument, and first and last with the time before it.
type chooser struct {
	sign           int
	best           []memory.List[value.Value] // by argument
	numbers, texts int64
}

func newChooser(sign, arguments int) *chooser {
	return &chooser{sign: sign, best: make([]memory.List[value.Value], arguments)}
}

func (c *chooser) grow(groups int, account *memory.Account) {
	for i := range c.best {
		c.best[i].Grow(groups, account)
	}
}

func (c *chooser) add(r rows) {
	results := r.args[len(r.args)-1]
	var changed []uint32
	for row, group := range r.groups {
		switch kind := results.At(row).Kind; {
		case kind == value.Null:
			continue
		case kind.IsNumber():
			c.numbers++
		default:
			c.texts++
		}
		if !c.beats(r, row, group) {
			continue
		}
		isNew := len(changed) == 0 || changed[len(changed)-1] != group
		for i, arg := range r.args {
			best, v := c.best[i].At(group), arg.At(row)
			r.account.Add(v.Size() - best.Size())
			if *best = v; isNew && v.Kind.HasText() {
				changed, isNew = append(changed, group), false
			}
		}
	}
	// Text is borrowed from the batch until now, so that a run of better rows is not copied each time.
	for _, group := range changed {
		for i := range c.best {
			*c.best[i].At(group) = c.best[i].At(group).Clone()
		}
	}
}

func (c *chooser) beats(r rows, row int, group uint32) bool {
	for i, arg := range r.args {
		v, best := arg.At(row), *c.best[i].At(group)
		if v.Kind != best.Kind && v.Kind.Class() != best.Kind.Class() {
			return value.Beats(v, best, c.sign)
		}
		if order := value.Compare(v, best); order != 0 || v.Kind == value.Null {
			return order == c.sign
		}
	}
	return false
}

func (c *chooser) result(group uint32) value.Value { return *c.best[len(c.best)-1].At(group) }

func (c *chooser) remark() string {
	if len(c.best) > 1 || c.numbers == 0 || c.texts == 0 {
		return ""
	}
	return fmt.Sprintf("skipped %s as not numbers, but for groups that have no number", units.Count(c.texts, "value"))
}
