package table

import (
	"fmt"
	"strings"
	"time"

	"edgelog/internal/text/units"
	"edgelog/store/record"
)

// Explain says what the store was asked for.
func (t *Table) Explain() string {
	q := &t.Query
	terms := []string{q.Stream}
	add := func(applies bool, format string, args ...any) {
		if applies {
			terms = append(terms, fmt.Sprintf(format, args...))
		}
	}
	add(!q.Since.IsZero(), "since %s", q.Since.UTC().Format(time.RFC3339Nano))
	add(!q.Until.IsZero(), "until %s", q.Until.UTC().Format(time.RFC3339Nano))
	add(q.Devices != nil, "device in %q", q.Devices)
	add(q.Types != nil, "type in %q", q.Types)
	add(q.Modules != nil, "module in %q", q.Modules)
	add(q.Level != record.NoLevel, "level %s and worse", q.Level)
	add(q.Text != nil, "with the text %q", q.Text)
	for _, field := range q.Fields {
		add(true, "%s = %s", field.Path, field.Value)
	}
	for _, bound := range q.Bounds {
		add(bound.Texts == nil, "%s from %v to %v", bound.Path, bound.Least, bound.Most)
		add(bound.Texts != nil, "%s in a range of texts", bound.Path)
	}
	add(len(t.conditions) > 0, "%s tested on rows", units.Count(len(t.conditions), "condition"))
	add(q.Limit > 0, "at most %s", units.Count(q.Limit, "record"))
	return strings.Join(terms, ", ")
}
