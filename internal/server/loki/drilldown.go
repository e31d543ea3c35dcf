package loki

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"edgelog/internal/logql"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// Volume answers with the estimated bytes of the largest groups of records.
func (a API) Volume(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	selection, scope, limit := f.selection(f.Form.Get("query")), f.scope(a.Store, querySpan), f.limit()
	names := strings.FieldsFunc(f.Form.Get("targetLabels"), func(r rune) bool { return r == ',' })
	by := f.Form.Get("aggregateBy")
	if by != "" && by != "series" && by != "labels" {
		f.fail("aggregateBy: %.40q is neither series nor labels", by)
	}
	if f.err != nil {
		return f.err
	}
	answer, err := selection.Volume(r.Context(), scope, names, by == "labels", limit)
	if err != nil {
		return err
	}
	return succeedWithResult(w, "vector", answer.Series, matrix{answer}.appendInstant, answer.Warnings)
}

// Patterns answers with the commonest kinds of line, and how many of each came in each step.
func (a API) Patterns(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	selection, scope := f.selection(f.Form.Get("query")), f.scope(a.Store, querySpan)
	step := f.step(scope)
	if f.err != nil {
		return f.err
	}
	answer, err := selection.Patterns(r.Context(), scope, step)
	if err != nil {
		return err
	}
	return succeed(w, "", "", answer.Series, matrix{answer}.appendPattern, answer.Warnings)
}

func (m matrix) appendPattern(dst []byte, series logql.Series) []byte {
	dst = append(record.AppendQuoted(append(dst, `{"pattern":`...), series.Labels[0].Value), `,"samples":[`...)
	for point, count := range series.Values {
		if count > 0 {
			dst = fmt.Appendf(dst, "[%d,%.0f],", m.Grid.At(point).Unix(), count)
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), "]}"...)
}

// DetectedLabels lists the labels of a selection, and how many values each has.
func (a API) DetectedLabels(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	selection, scope := f.selection(f.Form.Get("query")), f.scope(a.Store, querySpan)
	if f.err != nil {
		return f.err
	}
	counts, warnings, err := selection.Cardinalities(r.Context(), scope)
	if err != nil {
		return err
	}
	return writeObject(w, reply.AppendList([]byte(`{"detectedLabels":`), slices.Sorted(maps.Keys(counts)), func(dst []byte, name string) []byte {
		return fmt.Appendf(record.AppendQuoted(append(dst, `{"label":`...), name), `,"cardinality":%d}`, counts[name])
	}), warnings)
}

// DetectedFields lists what a parser would extract from a selection's newest lines.
func (a API) DetectedFields(w http.ResponseWriter, r *http.Request) error {
	fields, limit, warnings, err := a.fields(readForm(w, r))
	if err != nil {
		return err
	}
	text := reply.AppendList([]byte(`{"fields":`), fields[:min(limit, len(fields))], appendField)
	return writeObject(w, fmt.Appendf(text, `,"limit":%d`, limit), warnings)
}

func appendField(dst []byte, field logql.Field) []byte {
	dst = record.AppendQuoted(append(dst, `{"label":`...), field.Name)
	dst = fmt.Appendf(dst, `,"type":"%s","cardinality":%d,"parsers":`, field.Type, len(field.Values))
	if field.Parsers == nil {
		return append(dst, "null}"...)
	}
	return append(reply.AppendList(dst, field.Parsers, record.AppendQuoted), '}')
}

// DetectedFieldValues lists the values of the field that the path's wildcard "name" holds.
func (a API) DetectedFieldValues(w http.ResponseWriter, r *http.Request) error {
	fields, limit, warnings, err := a.fields(readForm(w, r))
	if err != nil {
		return err
	}
	var values []string
	if at := slices.IndexFunc(fields, func(f logql.Field) bool { return f.Name == r.PathValue("name") }); at >= 0 {
		values = fields[at].Values
	}
	text := reply.AppendList([]byte(`{"values":`), values[:min(limit, len(values))], record.AppendQuoted)
	return writeObject(w, fmt.Appendf(text, `,"limit":%d`, limit), warnings)
}

func (a API) fields(f *form) (fields []logql.Field, limit int, warnings []scan.Gap, err error) {
	const usual = 1000 // lines to read, and things to list
	selection, scope := f.selection(f.Form.Get("query")), f.scope(a.Store, querySpan)
	lines, limit := f.count("line_limit", usual), f.count("limit", usual)
	if f.err != nil {
		return nil, 0, nil, f.err
	}
	fields, warnings, err = selection.Fields(f.Context(), scope, lines)
	return fields, limit, warnings, err
}
