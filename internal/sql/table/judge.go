package table

import (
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

	trigrams     []*trigrams // for the summaries to use again
	usedTrigrams int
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
		j.batch, j.usedTrigrams = expr.NewBatch(len(read.Columns)), 0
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
	return j.verdictOf(n.Eval(j.batch), (*value.Value).IsTrue)
}

// fromSummary decides the usual tests of a column against a constant, where that takes no evaluation of each value.
func (j *Judge) fromSummary(n *expr.Node) (_ Verdict, isKnown bool) {
	const fewValues = 32 // which cost less to test than to sum up
	if len(n.Args) < 2 || n.Args[0].Slot() < 0 || n.Kind != value.Bool {
		return Verdict{}, false
	}
	operand, isConstant := n.Args[1].Constant()
	switch test := n.Name; {
	case !isConstant:
	case len(n.Implied) > 0 && len(j.batch.Columns[n.Args[0].Slot()].Values) > fewValues:
		s := j.summaryOf(n.Args[0].Slot())
		return Verdict{False: s.present}, s.isText && slices.ContainsFunc(n.Implied, func(text string) bool { return j.lacks(s, text) })
	case test == "=" && operand.Kind == value.Text && j.summaryOf(n.Args[0].Slot()).isText:
		return j.equalsText(n.Args[0].Slot(), operand.Text()), true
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

// equalsText remembers its verdicts, since many rules are narrowed to the same type or site.
func (j *Judge) equalsText(slot int, text string) Verdict {
	s := j.summaryOf(slot)
	verdict, isKnown := s.equals[text]
	if isKnown {
		return verdict
	}
	verdict = Verdict{False: s.present}
	if isEqual := func(v value.Value) bool { return v.Kind == value.Text && v.Text() == text }; slices.ContainsFunc(s.values, isEqual) {
		verdict = j.verdictOf(j.batch.Columns[slot], func(v *value.Value) bool { return v.Text() == text })
	}
	s.equals[text] = verdict
	return verdict
}

// A summary describes the values of a column that are not NULL.
type summary struct {
	values            []value.Value
	present           filter.Bitmap // the rows that have one
	isNumeric, isText bool          // all of them
	least, most       value.Value   // if they are numeric

	equals   map[string]Verdict
	trigrams *trigrams // of the texts; made on first use
}

func (j *Judge) summaryOf(slot int) *summary {
	if s := j.summaries[slot]; s != nil {
		return s
	}
	column := j.batch.Columns[slot]
	s := &summary{values: column.Values, isNumeric: true, isText: true, equals: map[string]Verdict{}}
	s.present = j.verdictOf(column, func(*value.Value) bool { return true }).True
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

// lacks reports that no value of a column of texts holds a text, in any letter case. It gives false if it cannot tell.
func (j *Judge) lacks(s *summary, text string) bool {
	if s.trigrams == nil {
		if j.usedTrigrams == len(j.trigrams) {
			j.trigrams = append(j.trigrams, new(trigrams))
		}
		s.trigrams = j.trigrams[j.usedTrigrams]
		j.usedTrigrams++
		clear(s.trigrams[:])
		for _, v := range s.values {
			if v.Kind == value.Text {
				s.trigrams.add(v.Text())
			}
		}
	}
	// Only ASCII letters have their other case one bit away.
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) && !s.trigrams.mayHave(text)
}

// trigrams is a set of runs of three bytes. It goes by their low five bits, which a letter has the same in both cases.
type trigrams [1 << 15]bool

func nextTrigram(previous uint16, c byte) uint16 { return (previous<<5 | uint16(c&31)) & (1<<15 - 1) }

func (t *trigrams) add(text string) {
	var trigram uint16
	for i := range len(text) {
		trigram = nextTrigram(trigram, text[i])
		t[trigram] = true
	}
}

func (t *trigrams) mayHave(text string) bool {
	var trigram uint16
	for i := range len(text) {
		if trigram = nextTrigram(trigram, text[i]); i >= 2 && !t[trigram] {
			return false
		}
	}
	return true
}

// verdictOf sorts a vector's rows by a test of their values. The test is not given NULL.
func (j *Judge) verdictOf(v expr.Vector, holds func(*value.Value) bool) Verdict {
	// Each value has a bit in one of two bytes, so that one pass over the rows makes both sets.
	const isTrue, isFalse = 1, 1 << 8
	bits, seen := j.batch.Indexes(len(v.Values)), uint32(0)
	for i := range v.Values {
		switch each := &v.Values[i]; {
		case each.Kind == value.Null:
			bits[i] = 0
		case holds(each):
			bits[i] = isTrue
		default:
			bits[i] = isFalse
		}
		seen |= bits[i]
	}
	if seen == 0 {
		return Verdict{}
	}
	size := (len(v.Of) + 7) / 8
	sets := make(filter.Bitmap, 2*size)
	for at := range size {
		var eight uint32
		for row, i := range v.Of[8*at : min(8*at+8, len(v.Of))] {
			eight |= bits[i] << (row & 7)
		}
		sets[at], sets[size+at] = byte(eight), byte(eight>>8)
	}
	return Verdict{True: sets[:size:size].Trimmed(), False: sets[size:].Trimmed()}
}
