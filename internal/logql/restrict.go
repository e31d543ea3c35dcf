package logql

import (
	"slices"
	"strings"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

// Restrict narrows a query to the records of a selector and its pipeline. That must mean the same in
// any store, so the label stream is always edgelog's own, and can only be required to equal a name.
func Restrict(q *scan.Query, selection string) error {
	parsed, err := Parse(selection)
	if err != nil {
		return err
	}
	if parsed.Logs == nil {
		return invalidf(`a filter takes a selector such as {device="pump-7"} and its pipeline, not a metric`)
	}
	s := parsed.Logs.withSourceFallback(map[string][]string{levelLabel: levelNames()})
	if slices.ContainsFunc(s.stages, readsStream) || slices.ContainsFunc(s.matchers, func(f filter) bool { return readsStream(f) && !namesOneStream(f) }) {
		return invalidf(`a filter can only test the stream as in {stream="audit"}`)
	}
	q.WhereDetail = true
	*q = s.restrict(*q)
	return nil
}

func readsStream(s stage) bool {
	f, ok := s.(filter)
	return ok && slices.Contains(f.reads(), streamLabel)
}

// namesOneStream holds for a filter on the stream that its implied predicate says exactly.
func namesOneStream(f filter) bool {
	c, ok := f.(*textComparison)
	return ok && c.regexp == nil && !c.negated && c.text != "" && !strings.Contains(c.text, "*")
}

// restrict narrows a query by what the selection implies, and then runs the pipeline on the rows. A
// filter of rows does not know their stream, so tests of that are left out.
func (s *Selection) restrict(q scan.Query) scan.Query {
	streamless := Selection{
		matchers: slices.DeleteFunc(slices.Clone(s.matchers), func(f filter) bool { return readsStream(f) }),
		lines:    s.lines,
		stages:   slices.DeleteFunc(slices.Clone(s.stages), readsStream),
	}
	p := streamless.plan(grouping{})
	return s.narrow(q).And(func() scan.Filter {
		evaluator := p.newEvaluator()
		return func(block *columnar.Block, rows []uint32) ([]uint32, error) {
			kept := rows[:0]
			evaluator.evaluate(block, "", rows, func(Labels) int { return 0 }, func(row uint32, _ int) { kept = append(kept, row) })
			return kept, nil
		}
	})
}
