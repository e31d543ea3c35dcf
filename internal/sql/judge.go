package sql

import (
	"time"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/table"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/scan"
)

type (
	// A Judge tests many conditions on the same rows.
	Judge = table.Judge
	// A Verdict says for which rows a condition is true, and for which false.
	Verdict = table.Verdict
)

// NewJudge reads some conditions, each of which could follow WHERE. It refuses one whose type cannot be true.
func NewJudge(conditions []string, now time.Time) (*Judge, error) {
	p := newPlan("", now, scan.Query{})
	read := p.openTable(column(0, ""))
	nodes, heaviest := make([]*expr.Node, len(conditions)), 0
	for i, condition := range conditions {
		var err error
		if nodes[i], err = p.compileAlone(condition, read); err != nil {
			return nil, err
		}
		heaviest = max(heaviest, p.weight)
	}
	p.weight = max(heaviest, p.shape.Slots*nodeWeight) // they are computed one at a time, from columns that are all read
	p.sizeBatches()
	return read.table.NewJudge(nodes), nil
}

func (p *plan) compileAlone(condition string, read *scanStep) (_ *expr.Node, err error) {
	defer syntax.Catch(condition, &err)
	p.text, p.weight = condition, 0
	node := p.compile(syntax.ParseCondition(p.env.Dialect, condition), columnsOf(read.column))
	if kind := node.Kind; kind != value.Null && kind != value.Bool && !kind.IsNumber() {
		syntax.Fail(0, "this is a value and not a condition, so it is never true: write one such as msg LIKE '%%panic%%' or level >= 'error'")
	}
	return node, nil
}
