package predicate

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"edgelog/store/record"
)

// maxDepth bounds nesting. Each level of Any and Not holds its own lists of a block's rows.
const maxDepth = 32

// A filter of rows does not know their stream, so only the query as a whole can pick one.
var errNestedStream = errors.New(`a filter cannot name a stream within "any" or "not"`)

// Check says what is wrong with a predicate, apart from its expressions.
func (p *Predicate) Check() error { return p.check(0, true) }

// check is told whether every matching record must meet p, as it need not within Any or Not.
func (p *Predicate) check(depth int, required bool) error {
	switch {
	case depth > maxDepth:
		return fmt.Errorf("the filter is nested more than %d deep", maxDepth)
	case p.Stream != "" && !required:
		return errNestedStream
	case p.Level != "" && record.ParseLevel(p.Level) == record.NoLevel:
		return fmt.Errorf("%q is not a level", p.Level)
	case isEmpty(p.Devices) || isEmpty(p.Types) || isEmpty(p.Modules) || isEmpty(p.Any):
		// Its writer may mean no record, and it would pick them all.
		return errors.New("a list of choices in the filter is empty")
	}
	for i := range p.All {
		if err := p.All[i].check(depth+1, required); err != nil {
			return err
		}
	}
	for i := range p.Any {
		if err := p.Any[i].check(depth+1, false); err != nil {
			return err
		}
	}
	if p.Not != nil {
		return p.Not.check(depth+1, false)
	}
	return nil
}

// IsBlank reports whether a predicate picks every record because nothing in it was filled in, as when
// it was built from an empty list or an empty text. A Hint does not count, since a scan need not test it.
func (p *Predicate) IsBlank() bool {
	for i := range p.All {
		if !p.All[i].IsBlank() {
			return false
		}
	}
	if len(p.Any) > 0 && !slices.ContainsFunc(p.Any, func(choice Predicate) bool { return choice.IsBlank() }) {
		return false
	}
	rest := *p
	rest.All, rest.Any, rest.Hint = nil, nil, nil
	if p.Text != nil && p.Text.Contains == "" {
		rest.Text = nil
	}
	// A zero time is not set, whatever its zone.
	rest.Since, rest.Until, rest.ReceivedSince = p.Since.UTC(), p.Until.UTC(), p.ReceivedSince.UTC()
	return reflect.ValueOf(rest).IsZero()
}

// isEmpty holds for a list that is there but has nothing in it.
func isEmpty[T any](list []T) bool { return list != nil && len(list) == 0 }
