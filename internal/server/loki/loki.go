// Package loki answers the part of Loki's query API that Grafana's data source uses.
package loki

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"edgelog/internal/logql"
	"edgelog/internal/storage/scan"
	"edgelog/store"
	"edgelog/store/record"
)

// How far back a request looks unless it says.
const (
	querySpan = time.Hour
	labelSpan = 6 * time.Hour
)

// An API has a method for each route. Each returns an error only if it has written nothing.
type API struct{ Store *store.Store }

// QueryRange answers with lines, or with a metric's value at each step.
func (a API) QueryRange(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	q, scope := f.query(f.Form.Get("query")), f.scope(a.Store, querySpan)
	if q.Logs == nil {
		step := f.step(scope)
		if f.err != nil {
			return f.err
		}
		answer, err := logql.Evaluate(r.Context(), q.Metric, scope, step)
		if err != nil {
			return err
		}
		return succeedWithResult(w, "matrix", answer.Series, matrix{answer}.appendRange, answer.Warnings)
	}
	limit, forward := f.limit(), f.isForward()
	if f.err != nil {
		return f.err
	}
	streams, warnings, err := q.Logs.Lines(r.Context(), scope, limit, forward)
	if err != nil {
		return err
	}
	return succeedWithResult(w, "streams", streams, appendStream, warnings)
}

// Query answers with a metric's value at one time.
func (a API) Query(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	q, scope := f.query(f.Form.Get("query")), f.scope(a.Store, querySpan)
	scope.End = f.time("time", time.Now())
	if scope.Start = scope.End; q.Metric == nil {
		f.fail("lines have no value at an instant: make this a range query")
	}
	if f.err != nil {
		return f.err
	}
	answer, err := logql.Evaluate(r.Context(), q.Metric, scope, time.Second)
	if err != nil {
		return err
	}
	return succeedWithResult(w, "vector", answer.Series, matrix{answer}.appendInstant, answer.Warnings)
}

// Labels lists the names of labels.
func (a API) Labels(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	selection, scope := f.selection(f.Form.Get("query")), f.scope(a.Store, labelSpan)
	if f.err != nil {
		return f.err
	}
	names, warnings, err := selection.Names(r.Context(), scope)
	if err != nil {
		return err
	}
	return succeed(w, "", "", names, record.AppendQuoted, warnings)
}

// LabelValues lists the values of the label that the path's wildcard "name" holds.
func (a API) LabelValues(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	if r.PathValue("name") == "gateway" && f.Form.Get("query") == "" && f.err == nil {
		// A dashboard's variable should not cost every gateway's uplink a scan.
		if gateways, err := store.FleetOf(a.Store).Names(r.Context()); err == nil && len(gateways) > 0 {
			return succeed(w, "", "", gateways, record.AppendQuoted, nil)
		}
	}
	inventory, err := a.inventory(f, f.Form.Get("query"), r.PathValue("name"))
	if err != nil {
		return err
	}
	sets := slices.DeleteFunc(inventory.Sets, func(set logql.Labels) bool { return len(set) == 0 })
	appendValue := func(dst []byte, set logql.Labels) []byte { return record.AppendQuoted(dst, set[0].Value) }
	return succeed(w, "", "", sets, appendValue, inventory.Warnings)
}

// Series lists the sets of labels that some selectors match.
func (a API) Series(w http.ResponseWriter, r *http.Request) error {
	const maxSelectors, maxSets = 8, 20_000
	f := readForm(w, r)
	selectors := slices.Concat(f.Form["match[]"], f.Form["match"])
	if len(selectors) == 0 {
		selectors = []string{""}
	} else if len(selectors) > maxSelectors {
		f.fail("match: there are more than %d selectors", maxSelectors)
	}
	var sets []string
	var warnings []scan.Gap
	for _, selector := range selectors {
		if len(sets) > maxSets {
			warnings = append(warnings, scan.Gapf(scan.Truncated, "there are too many series to list, so some selectors were left out"))
			break
		}
		inventory, err := a.inventory(f, selector)
		if err != nil {
			return err
		}
		for _, set := range inventory.Sets {
			sets = append(sets, string(appendLabels(nil, set)))
		}
		slices.Sort(sets)
		sets, warnings = slices.Compact(sets), scan.AddGaps(warnings, inventory.Warnings...)
	}
	return succeed(w, "", "", sets, func(dst []byte, set string) []byte { return append(dst, set...) }, warnings)
}

// Stats says how much a selector matches. A chunk is a block that had to be read.
func (a API) Stats(w http.ResponseWriter, r *http.Request) error {
	f := readForm(w, r)
	inventory, err := a.inventory(f, f.Form.Get("query"), logql.LabelNames()...)
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, `{"streams":%d,"chunks":%d,"entries":%d,"bytes":%d`, len(inventory.Sets), inventory.Blocks, inventory.Entries, inventory.Bytes)
	return writeObject(w, text, inventory.Warnings)
}

func (a API) inventory(f *form, selector string, names ...string) (*logql.Inventory, error) {
	selection, scope := f.selection(selector), f.scope(a.Store, labelSpan)
	if f.err != nil {
		return nil, f.err
	}
	return selection.Inventory(f.Context(), scope, names...)
}
