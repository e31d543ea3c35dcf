package table

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"edgelog/internal/query/predicate"
	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/columnar"
	"edgelog/store/record"
)

// Restrict adds a condition. As much of it as a predicate can say narrows the query, which then skips
// blocks. Unless that is the whole condition, the rows that are left are tested too.
func (t *Table) Restrict(condition *expr.Node) {
	var l lowering
	if exact := l.lower(condition, t.columns); !exact {
		t.conditions = append(t.conditions, condition)
	}
	implied := predicate.Predicate{All: l.implied}
	_ = implied.Narrow(&t.Query, nil) // only an expression can fail
}

// A lowering collects the predicates that a condition implies.
type lowering struct{ implied []predicate.Predicate }

func (l *lowering) add(p predicate.Predicate) { l.implied = append(l.implied, p) }

// mirrored gives the comparison that means the same with its sides swapped.
var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// lower adds what a condition implies, and reports whether that is all that it says.
func (l *lowering) lower(n *expr.Node, columns map[int]*column) (exact bool) {
	if len(n.Args) < 2 {
		return false
	}
	test, args := n.Name, n.Args
	if args[0].Slot() < 0 && mirrored[test] != "" {
		test, args = mirrored[test], []*expr.Node{args[1], args[0]}
	}
	c, operands := columns[args[0].Slot()], make([]value.Value, len(args)-1)
	for i, arg := range args[1:] {
		if operands[i], _ = arg.Constant(); operands[i].Kind == value.Null || c == nil {
			return false
		}
	}
	switch {
	case isName(c.role) && (test == "=" || test == "in" || test == "like"):
		return l.oneOf(c.role, namePatterns(test, operands))
	case test == "between":
		from, to := l.compare(c, ">=", operands[0]), l.compare(c, "<=", operands[1])
		return from && to
	case test == "in":
		least, most := slices.MinFunc(operands, value.Compare), slices.MaxFunc(operands, value.Compare)
		if least.Kind.Class() == most.Kind.Class() {
			l.compare(c, ">=", least)
			l.compare(c, "<=", most)
		}
	case mirrored[test] != "":
		return l.compare(c, test, operands[0])
	case c.role == columnar.Msg && n.Kind == value.Bool && len(n.Implied) > 0:
		l.search(slices.MaxFunc(n.Implied, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	}
	return false
}

func isName(role columnar.Role) bool {
	return role == columnar.Device || role == columnar.Type || role == columnar.Module
}

func (l *lowering) oneOf(role columnar.Role, patterns []string) (exact bool) {
	switch {
	case patterns == nil:
		return false
	case role == columnar.Device:
		l.add(predicate.Predicate{Devices: patterns})
	case role == columnar.Type:
		l.add(predicate.Predicate{Types: patterns})
	default:
		l.add(predicate.Predicate{Modules: patterns})
	}
	return true
}

// namePatterns turns the operands into names in which * is any text. It gives nil if those cannot say the same.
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

// search hints that some value has a text. A short one would rule out too little to pay.
func (l *lowering) search(text string) {
	if len(text) >= 3 && !strings.ContainsRune(text, utf8.RuneError) {
		l.add(predicate.Predicate{Hint: &predicate.Hint{Contains: predicate.String(text)}})
	}
}

func (l *lowering) compare(c *column, test string, v value.Value) (exact bool) {
	from, to := test[0] != '<', test[0] != '>'
	switch {
	case c.role == columnar.Time && v.Kind == value.Time:
		since, until := timeRange(test, time.Unix(0, v.Int()).UTC())
		l.add(predicate.Predicate{Since: since, Until: until})
		return true
	case c.role == columnar.Level && v.Kind == value.Level && from:
		least := record.Level(v.Int())
		if test == ">" {
			least++
		}
		l.add(predicate.Predicate{Level: min(least, record.Fatal).String()})
		return !to && least <= record.Fatal
	case c.role == columnar.Msg && test == "=" && v.Kind == value.Text:
		l.search(v.Text())
	case c.isField() || c.role == columnar.Seq:
		l.compareField(c.name, from, to, v)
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

// compareField is told whether v is a lower end, an upper end, or both.
func (l *lowering) compareField(name string, from, to bool, v value.Value) {
	path := predicate.String(name)
	hint := predicate.Hint{Path: path}
	switch isText := v.Kind == value.Text && v.Text() != ""; {
	case from && to && v.Kind == value.Float:
		l.add(predicate.Predicate{Field: &predicate.Field{Path: path, Equals: predicate.String(strconv.FormatFloat(v.Float(), 'e', -1, 64))}})
		return
	case from && to && (isText || v.Kind.IsNumber() || v.Kind == value.Bool):
		l.add(predicate.Predicate{Field: &predicate.Field{Path: path, Equals: predicate.String(v.String())}})
		return
	case isText && from:
		hint.LeastText = predicate.String(v.Text())
	case isText:
		hint.MostText = predicate.String(v.Text())
	case !v.Kind.IsNumber():
		return
	case from:
		hint.Least = new(v.Float())
	default:
		hint.Most = new(v.Float())
	}
	l.add(predicate.Predicate{Hint: &hint})
}
