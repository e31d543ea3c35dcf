package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// Restrict adds a condition. What the store's query can say of it goes there, to skip blocks; and
// unless that is exactly the condition, the rows that are left are tested.
func (t *Table) Restrict(condition *expr.Node) {
	if !t.push(condition) {
		t.conditions = append(t.conditions, condition)
	}
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (t *Table) push(n *expr.Node) (exact bool) {
	if len(n.Args) < 2 {
		return false
	}
	test, args := n.Name, n.Args
	if args[0].Slot() < 0 && mirrored[test] != "" {
		test, args = mirrored[test], []*expr.Node{args[1], args[0]}
	}
	c, operands := t.columns[args[0].Slot()], make([]value.Value, len(args)-1)
	for i, arg := range args[1:] {
		if operands[i], _ = arg.Constant(); operands[i].Kind == value.Null || c == nil {
			return false
		}
	}
	switch names := t.names(c); {
	case names != nil && len(*names) == 0 && (test == "=" || test == "in" || test == "like"):
		*names = namePatterns(test, operands)
		return *names != nil
	case test == "between":
		from, to := t.compare(c, ">=", operands[0]), t.compare(c, "<=", operands[1])
		return from && to
	case test == "in":
		least, most := slices.MinFunc(operands, value.Compare), slices.MaxFunc(operands, value.Compare)
		if least.Kind.Class() == most.Kind.Class() {
			t.compare(c, ">=", least)
			t.compare(c, "<=", most)
		}
	case mirrored[test] != "":
		return t.compare(c, test, operands[0])
	case c.role == block.Msg && n.Kind == value.Bool && len(n.Implied) > 0:
		t.search(slices.MaxFunc(n.Implied, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	}
	return false
}

func (t *Table) names(c *column) *[]string {
	switch c.role {
	case block.Device:
		return &t.Query.Devices
	case block.Type:
		return &t.Query.Types
	case block.Module:
		return &t.Query.Modules
	}
	return nil
}

// namePatterns gives nil unless the store's patterns, in which * is any text, can say the same.
func namePatterns(test string, operands []value.Value) (patterns []string) {
	for _, operand := range operands {
		if operand.Kind != value.Text || strings.Contains(operand.Text(), "*") || strings.Trim(operand.Text(), "%") == "" {
			return nil
		}
		patterns = append(patterns, operand.Text())
	}
	switch {
	case test != "like":
		return patterns
	case len(patterns) > 1 || strings.ContainsAny(patterns[0], "_\ufffd"):
		return nil
	}
	return []string{strings.ReplaceAll(patterns[0], "%", "*")}
}

// search skips the blocks and rows in which no value has a text. A short one would rule out too few.
func (t *Table) search(text string) {
	if len(text) >= 3 && !t.Query.WholeWords && !strings.ContainsRune(text, utf8.RuneError) {
		t.Query.Text = append(t.Query.Text, text)
	}
}

func (t *Table) compare(c *column, test string, v value.Value) (exact bool) {
	q, from, to := &t.Query, test[0] != '<', test[0] != '>'
	switch {
	case c.role == block.Time && v.Kind == value.Time:
		*q = q.Within(timeRange(test, time.Unix(0, v.Int())))
		return true
	case c.role == block.Level && v.Kind == value.Level && from:
		least := record.Level(v.Int())
		if test == ">" {
			least++
		}
		q.Level = max(q.Level, min(least, record.Fatal))
		return !to && least <= record.Fatal
	case c.role == block.Msg && test == "=" && v.Kind == value.Text:
		t.search(v.Text())
	case c.isField() || c.role == block.Seq:
		t.compareField(c.name, from, to, v)
	}
	return false
}

// timeRange gives the times that pass a comparison with at.
func timeRange(test string, at time.Time) (since, until time.Time) {
	switch test {
	case "<":
		return since, at
	case "<=":
		return since, at.Add(1)
	case ">":
		return at.Add(1), until
	case ">=":
		return at, until
	}
	return at, at.Add(1)
}

func (t *Table) compareField(path string, from, to bool, v value.Value) {
	bound := scan.Bound{Path: path, Range: segment.Range{Least: math.Inf(-1), Most: math.Inf(1)}}
	switch isText := v.Kind == value.Text && v.Text() != ""; {
	case from && to && v.Kind == value.Float:
		t.Query.Fields = append(t.Query.Fields, scan.Field{Path: path, Value: strconv.FormatFloat(v.Float(), 'e', -1, 64)})
		return
	case from && to && (isText || v.Kind.IsNumber() || v.Kind == value.Bool):
		t.Query.Fields = append(t.Query.Fields, scan.Field{Path: path, Value: v.String()})
		return
	case isText && from:
		bound.Texts = &segment.TextRange{Least: v.Text()}
	case isText:
		bound.Texts = &segment.TextRange{Most: v.Text()}
	case !v.Kind.IsNumber():
		return
	case from:
		bound.Least = v.Float()
	default:
		bound.Most = v.Float()
	}
	t.Query.Bounds = append(t.Query.Bounds, bound)
}
