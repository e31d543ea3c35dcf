package predicate

import (
	"math"
	"reflect"
	"slices"

	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// An Interpreter narrows a query by an expression.
type Interpreter func(q *scan.Query, e Expression) error

// Narrow leaves in a query only the records for which p holds. The predicate must pass Check.
// The interpreter may be nil if p has no Expression, and then there is no error.
func (p *Predicate) Narrow(q *scan.Query, interpret Interpreter) error {
	// Queries are copied freely, so q may share these with others.
	q.Fields, q.Text, q.Not, q.Bounds = slices.Clip(q.Fields), slices.Clip(q.Text), slices.Clip(q.Not), slices.Clip(q.Bounds)
	return p.narrow(q, interpret)
}

func (p *Predicate) narrow(q *scan.Query, interpret Interpreter) error {
	p.narrowByParts(q)
	if p.Field != nil {
		q.Fields = append(q.Fields, scan.Field{Path: string(p.Field.Path), Value: string(p.Field.Equals)})
	}
	if p.Text != nil {
		p.Text.narrow(q, false)
	}
	if p.Hint != nil {
		p.Hint.narrow(q)
	}
	if p.Expression != nil {
		if err := interpret(q, *p.Expression); err != nil {
			return err
		}
	}
	for i := range p.All {
		if err := p.All[i].narrow(q, interpret); err != nil {
			return err
		}
	}
	if err := requireAny(q, p.Any, interpret); err != nil {
		return err
	}
	return exclude(q, p.Not, interpret)
}

func (p *Predicate) narrowByParts(q *scan.Query) {
	switch stream := string(p.Stream); {
	case q.Stream == "":
		q.Stream = stream
	case stream != "" && stream != q.Stream:
		*q = q.Except(scan.Query{}) // no record is in both
	}
	// A query has room for one list of each kind, so a second one is tested on the rows.
	if !fill(&q.Devices, p.Devices) {
		*q = q.AndAny(scan.Query{Devices: p.Devices})
	}
	if !fill(&q.Types, p.Types) {
		*q = q.AndAny(scan.Query{Types: p.Types})
	}
	if !fill(&q.Modules, p.Modules) {
		*q = q.AndAny(scan.Query{Modules: p.Modules})
	}
	q.Level = max(q.Level, record.ParseLevel(p.Level))
	*q = q.Within(p.Since, p.Until)
	if p.ReceivedSince.After(q.ReceivedSince) {
		q.ReceivedSince = p.ReceivedSince
	}
}

// fill gives a query's list the names, if any. It reports false if the list is taken.
func fill(list *[]string, names []string) bool {
	if len(*list) > 0 {
		return len(names) == 0
	}
	*list = names
	return true
}

func (t *Text) narrow(q *scan.Query, negated bool) {
	if t.Contains == "" { // it is in every record
		if negated {
			*q = q.Except(scan.Query{})
		}
		return
	}
	// All the texts of a query are looked for in one way, so one that differs is tested on the rows.
	if len(q.Text)+len(q.Not) > 0 && (q.WholeWords != t.WholeWords || q.InKeys != t.InKeys || q.InParts) {
		var own scan.Query
		t.narrow(&own, negated)
		*q = q.AndAny(own)
		return
	}
	q.WholeWords, q.InKeys, q.InParts = t.WholeWords, t.InKeys, false
	if negated {
		q.Not = append(q.Not, string(t.Contains))
	} else {
		q.Text = append(q.Text, string(t.Contains))
	}
}

func (h *Hint) narrow(q *scan.Query) {
	if h.Contains != "" && !q.WholeWords {
		q.Text = append(q.Text, string(h.Contains))
	}
	if h.Path == "" {
		return
	}
	bound := scan.Bound{Path: string(h.Path), Range: scan.Range{Least: math.Inf(-1), Most: math.Inf(1)}}
	if h.Least != nil {
		bound.Least = *h.Least
	}
	if h.Most != nil {
		bound.Most = *h.Most
	}
	if h.LeastText != "" || h.MostText != "" {
		bound.Texts = &scan.TextRange{Least: string(h.LeastText), Most: string(h.MostText)}
	}
	q.Bounds = append(q.Bounds, bound)
}

// narrowNested is narrow within Any or Not, where Check cannot see that an expression names a stream.
func (p *Predicate) narrowNested(q *scan.Query, interpret Interpreter) error {
	err := p.narrow(q, interpret)
	if err == nil && q.Stream != "" {
		return errNestedStream
	}
	return err
}

func requireAny(q *scan.Query, choices []Predicate, interpret Interpreter) error {
	if len(choices) == 0 {
		return nil
	}
	queries := make([]scan.Query, len(choices))
	for i := range choices {
		if err := choices[i].narrowNested(&queries[i], interpret); err != nil {
			return err
		}
	}
	*q = q.AndAny(queries...)
	return nil
}

func exclude(q *scan.Query, unwanted *Predicate, interpret Interpreter) error {
	if unwanted == nil {
		return nil
	}
	if unwanted.Text != nil && reflect.DeepEqual(unwanted, &Predicate{Text: unwanted.Text}) {
		unwanted.Text.narrow(q, true) // a scan has a faster way for a text alone
		return nil
	}
	var own scan.Query
	if err := unwanted.narrowNested(&own, interpret); err != nil {
		return err
	}
	*q = q.Except(own)
	return nil
}
