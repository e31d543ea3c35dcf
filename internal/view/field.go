package view

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgelog/internal/query/history"
	"edgelog/internal/query/pick"
	"edgelog/internal/text/jsonvalue"
	"edgelog/store/record"
)

// maxAnswerBytes bounds the text that a look-up gives.
const maxAnswerBytes = 1 << 10

// A field is one column or row of a view. Which members it has depends on its kind.
type field struct {
	Header
	path     string
	number   *numberFormat
	names    *names
	bits     *bitNames
	source   source
	template pick.Template
	log      *history.Log
	changes  map[string]*field
}

// An answer is a value's translation, or why there is none. A partial translation has both.
type answer struct{ text, failure string }

// A source translates values. It is slow, so it is asked for all the values of a batch at once.
type source interface {
	fetch(ctx context.Context, r *run, keys []string) []answer
}

func (f *field) paths() []string {
	if f.log != nil {
		return f.log.Paths()
	}
	return append(slices.Clip(f.template.Paths), f.path)
}

// cell shows the field of a row. The change is that of a Diff.
func (f *field) cell(r *run, row *pick.Row, change *history.Change) Cell {
	c := Cell{Label: f.Label}
	var a answer
	switch f.Kind {
	case Diff:
		a = f.describe(r, change, &c)
	case Template:
		a = f.combine(row, &c)
	default:
		value := row.Get(f.path)
		a, c.Raw = f.translate(r, value), json.RawMessage(value.Raw)
	}
	c.Text, c.Untranslated, c.Reason = a.text, a.failure != "", a.failure
	return c
}

// translate gives the raw value where it has no better text.
func (f *field) translate(r *run, value gjson.Result) answer {
	return eachElement(value, func(value gjson.Result) (a answer) {
		raw := jsonvalue.Text(value)
		switch {
		case raw == "" && (f.names == nil || f.names.exact[""] == ""):
			return a
		case f.names != nil:
			a = f.names.find(value)
		case f.bits != nil:
			a = f.bits.find(value)
		case f.source != nil:
			a = r.lookUp(f, raw)
		case f.number != nil:
			if text, ok := f.number.format(value); ok {
				return answer{text: text + f.number.unit}
			}
			a.failure = "it is not a number"
		}
		a.text = cmp.Or(a.text, raw)
		return a
	})
}

// eachElement translates a value, or each element if it is an array.
func eachElement(value gjson.Result, translate func(gjson.Result) answer) (all answer) {
	if !value.IsArray() {
		return translate(value)
	}
	var texts []string
	for _, element := range value.Array() {
		a := translate(element)
		texts, all.failure = append(texts, a.text), cmp.Or(all.failure, a.failure)
	}
	all.text = strings.Join(texts, ", ")
	return all
}

func (f *field) combine(row *pick.Row, c *Cell) (a answer) {
	var raw []byte
	var seen []string
	a.text = f.template.Fill(func(path string) string {
		value := row.Get(path)
		if value.Type == gjson.Null {
			a.failure = "the record has no " + path
			return "?"
		}
		if !slices.Contains(seen, path) {
			seen, raw = append(seen, path), append(append(record.AppendQuoted(append(raw, ','), path), ':'), value.Raw...)
		}
		if f.number != nil {
			if text, ok := f.number.format(value); ok {
				return text
			}
		}
		return jsonvalue.Text(value)
	})
	if raw == nil {
		return answer{}
	}
	raw[0] = '{' // in place of the first comma
	c.Raw = append(raw, '}')
	if f.number != nil {
		a.text += f.number.unit
	}
	return a
}

func (f *field) describe(r *run, change *history.Change, c *Cell) (all answer) {
	var lines []string
	isUnknown := change.Action == history.Unknown
	for _, d := range change.Fields {
		shown := cmp.Or(f.changes[d.Field], &field{Header: Header{Label: d.Field}})
		old, now := shown.translate(r, gjson.ParseBytes(d.Old)), shown.translate(r, gjson.ParseBytes(d.New))
		failure := cmp.Or(now.failure, old.failure)
		line := Change{d, shown.Label, cmp.Or(old.text, string(d.Old)), cmp.Or(now.text, string(d.New)), failure != "" || isUnknown}
		c.Changes, lines, all.failure = append(c.Changes, line), append(lines, line.text()), cmp.Or(all.failure, failure)
	}
	all.text = strings.Join(lines, "; ")
	if isUnknown {
		all.failure = "the previous snapshot was not read, so this is the whole of it"
	}
	return all
}

// text uses only symbols, since the view may be in any language.
func (c *Change) text() string {
	switch c.Op {
	case history.Added:
		return "+ " + c.Label + ": " + c.NewText
	case history.Removed:
		return "- " + c.Label + ": " + c.OldText
	}
	return c.Label + ": " + c.OldText + " → " + c.NewText
}
