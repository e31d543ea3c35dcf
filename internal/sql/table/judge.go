package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/filter"
)

// A Verdict says for which rows a condition is true, and for which false. For the others it is NULL.
// An empty set is nil. Verdicts share their sets, so never change one.
type Verdict struct{ True, False filter.Bitmap }

// A Judge tests many conditions on the same rows. It reads each column once. Most conditions of alert rules
// are true of no row of most blocks, and it finds that from a summary of the column, without a look at each row.
// It is not safe for concurrent use.
type Judge struct {
	table      *Table
	conditions []*expr.Node
	slots      []int

	batch     *expr.Batch
	summaries map[int]*summary // of the batch's columns, by slot; made on first use
	lowered   []byte
}

// NewJudge takes conditions on the table's columns.
func (t *Table) NewJudge(conditions []*expr.Node) *Judge {
	return &Judge{table: t, conditions: conditions, slots: expr.Slots(nil, conditions...), summaries: map[int]*summary{}}
}

// Names lists the columns that a condition reads.
func (j *Judge) Names(condition int) (names []string) {
	for _, slot := range expr.Slots(nil, j.conditions[condition]) {
		names = append(names, j.table.columns[slot].name)
	}
	return names
}

// Test takes some of a block's rows, and passes them on in batches, with a verdict for each condition.
// A verdict's sets hold places in that batch of rows, and may be kept.
func (j *Judge) Test(block *columnar.Block, rows []uint32, take func(rows []uint32, verdicts []Verdict)) error {
	return j.table.batches(block, rows, j.slots, func(read *expr.Batch, chunk []uint32) error {
		// A second batch holds what is computed, so that this takes the memory of one condition and not of all.
		j.batch, j.lowered = expr.NewBatch(len(read.Columns)), j.lowered[:0]
		defer j.batch.Release()
		defer clear(j.summaries)
		copy(j.batch.Columns, read.Columns)
		verdicts := make([]Verdict, len(j.conditions))
		for i, condition := range j.conditions {
			j.batch.Reset()
			j.batch.Len = read.Len
			verdicts[i] = j.decide(condition)
		}
		if j.batch.Err == nil {
			take(chunk, verdicts)
		}
		return j.batch.Err
	})
}

func (j *Judge) decide(n *expr.Node) Verdict {
	switch n.Name {
	case "not":
		a := j.decide(n.Args[0])
		return Verdict{True: a.False, False: a.True}
	case "and":
		a, b := j.decide(n.Args[0]), j.decide(n.Args[1])
		return Verdict{True: a.True.And(b.True), False: a.False.Or(b.False)}
	case "or":
		a, b := j.decide(n.Args[0]), j.decide(n.Args[1])
		return Verdict{True: a.True.Or(b.True), False: a.False.And(b.False)}
	}
	if verdict, isKnown := j.fromSummary(n); isKnown {
		return verdict
	}
	results := n.Eval(j.batch)
	return Verdict{
		True:  rowsWhere(results, value.Value.IsTrue),
		False: rowsWhere(results, func(v value.Value) bool { return v.Kind != value.Null && !v.IsTrue() }),
	}
}

// fromSummary decides a comparison of a column with a number, or its match with a pattern, if that is the same for all its values.
func (j *Judge) fromSummary(n *expr.Node) (_ Verdict, isKnown bool) {
	if len(n.Args) < 2 || n.Args[0].Slot() < 0 || n.Kind != value.Bool {
		return Verdict{}, false
	}
	operand, isConstant := n.Args[1].Constant()
	switch test := n.Name; {
	case !isConstant:
	case len(n.Implied) > 0:
		s := j.summaryOf(n.Args[0].Slot())
		return Verdict{False: s.present}, s.isText && slices.ContainsFunc(n.Implied, func(text string) bool { return j.lacks(s, text) })
	case mirrored[test] != "" && operand.Kind.IsNumber():
		s := j.summaryOf(n.Args[0].Slot())
		isAbove, isBelow := value.Compare(s.least, operand) > 0, value.Compare(s.most, operand) < 0
		if isAbove && test[0] == '>' || isBelow && test[0] == '<' {
			return Verdict{True: s.present}, s.isNumeric
		}
		return Verdict{False: s.present}, s.isNumeric && (isAbove || isBelow)
	}
	return Verdict{}, false
}

// A summary describes the values of a column that are not NULL.
type summary struct {
	values            []value.Value
	present           filter.Bitmap // the rows that have one
	isNumeric, isText bool          // all of them
	least, most       value.Value   // if they are numeric

	lowered []byte // all the texts in lower case; made on first use
	isASCII bool
}

func (j *Judge) summaryOf(slot int) *summary {
	if s := j.summaries[slot]; s != nil {
		return s
	}
	column := j.batch.Columns[slot]
	s := &summary{values: column.Values, isNumeric: true, isText: true}
	s.present = rowsWhere(column, func(v value.Value) bool { return v.Kind != value.Null })
	for _, v := range column.Values {
		if v.Kind == value.Null {
			continue
		}
		s.isNumeric, s.isText = s.isNumeric && v.Kind.IsNumber(), s.isText && v.Kind == value.Text
		if s.isNumeric && value.Beats(v, s.least, -1) {
			s.least = v
		}
		if s.isNumeric && value.Beats(v, s.most, 1) {
			s.most = v
		}
	}
	j.summaries[slot] = s
	return s
}

// lacks reports that no value holds the text, in any letter case. It gives false if it cannot tell.
func (j *Judge) lacks(s *summary, text string) bool {
	if s.lowered == nil {
		start := len(j.lowered)
		for _, v := range s.values {
			if v.Kind == value.Text {
				j.lowered = append(j.lowered, v.Text()...)
			}
			j.lowered = append(j.lowered, 0)
		}
		s.lowered = j.lowered[start:]
		s.isASCII = lowerASCII(s.lowered)
	}
	isPlain := !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
	return s.isASCII && isPlain && !bytes.Contains(s.lowered, []byte(strings.ToLower(text)))
}

// lowerASCII puts text in lower case, in place, and reports whether it is all ASCII.
func lowerASCII(text []byte) bool {
	var bits byte
	for i, c := range text {
		bits |= c
		if c-'A' < 26 {
			text[i] = c | 0x20
		}
	}
	return bits < utf8.RuneSelf
}

// rowsWhere gives the set of a vector's rows whose value passes a test.
func rowsWhere(v expr.Vector, passes func(value.Value) bool) filter.Bitmap {
	if !slices.ContainsFunc(v.Values, passes) {
		return nil
	}
	bits := make([]byte, len(v.Values))
	for i := range v.Values {
		if passes(v.Values[i]) {
			bits[i] = 1
		}
	}
	set := make(filter.Bitmap, (len(v.Of)+7)/8)
	for row, i := range v.Of {
		set[row>>3] |= bits[i] << (row & 7)
	}
	return set.Trimmed()
}
