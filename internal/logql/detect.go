package logql

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"edgelog/internal/storage/scan"
)

// serviceLabel is the one by which Logs Drilldown divides everything at first.
const serviceLabel = "service_name"

// A serviceFallback makes the device the service of a record that came with none. It rules nothing out.
type serviceFallback struct{}

func (serviceFallback) reads() []string { return []string{serviceLabel, "device"} }

func (serviceFallback) apply(e *entry) bool {
	e.labels.add(serviceLabel, e.labels.get("device"))
	return true
}

// Volume estimates the bytes of the largest groups that some labels make. With no names, those of the selector
// make them. If byName is set, the answer has the bytes of the records that have each label, whatever its value.
func (s *Selection) Volume(ctx context.Context, scope Scope, names []string, byName bool, limit int) (*Matrix, error) {
	if len(names) == 0 {
		names = readBy(s.matchers)
	}
	if len(names) == 0 {
		names = LabelNames()
	}
	t := tally{grid: Grid{scope.End, 1, 1}, window: int64(scope.End.Sub(scope.Start)) + 1, grouping: grouping{names: names}, room: &room{maxSets, maxSeriesBytes}, weighs: true}
	result, err := t.run(ctx, s, scope)
	series := slices.DeleteFunc(t.series, func(s Series) bool { return len(s.Labels) == 0 })
	if byName {
		series = sumByName(series)
	}
	return &Matrix{t.grid, largest(series, limit), t.warnings(result)}, err
}

func sumByName(all []Series) (sums []Series) {
	bytes := map[string]float64{}
	for _, series := range all {
		for _, label := range series.Labels {
			bytes[label.Name] += series.Values[0]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(bytes)) {
		sums = append(sums, Series{Labels{{Name: name}}, []float64{bytes[name]}})
	}
	return sums
}

// Cardinalities counts the different values of each label that the selection's records have.
func (s *Selection) Cardinalities(ctx context.Context, scope Scope) (counts map[string]int, warnings []scan.Gap, err error) {
	const maxValues = 100_000 // of all labels together; past it, a label counts only its first
	var mutex sync.Mutex
	counts, seen, seed, isFull := map[string]int{}, map[uint64]struct{}{}, maphash.MakeSeed(), false
	result, err := s.eachLabelSet(ctx, scope, func(labels Labels) {
		mutex.Lock()
		defer mutex.Unlock()
		for _, label := range labels {
			hash := maphash.Comparable(seed, label)
			switch _, isSeen := seen[hash]; {
			case isSeen:
			case counts[label.Name] == 0 && len(counts) == maxLabels, counts[label.Name] > 0 && len(seen) >= maxValues:
				isFull = true
			default:
				seen[hash] = struct{}{}
				counts[strings.Clone(label.Name)]++
			}
		}
	})
	if warnings = result.Incomplete; isFull {
		warnings = append(warnings, tooManyToList)
	}
	return counts, warnings, err
}

// A Field is a label that a parser can extract from some lines.
type Field struct {
	Name    string
	Type    string   // int, float, boolean, duration, bytes or string
	Parsers []string // that find it; none for the level
	Values  []string // in order
}

// Fields lists, by name, the fields of the selection's newest lines, and their level as detected_level.
func (s *Selection) Fields(ctx context.Context, scope Scope, lines int) ([]Field, []scan.Gap, error) {
	const maxValues = 100_000 // of all fields together
	streams, warnings, err := s.Lines(ctx, scope, lines, false)
	found, room := map[string]*Field{}, maxValues
	add := func(label Label, parser string) {
		f := found[label.Name]
		if f == nil && len(found) < maxLabels {
			f = &Field{Name: label.Name}
			found[label.Name] = f
		}
		if f == nil {
			return
		}
		if at, has := slices.BinarySearch(f.Values, label.Value); !has && (room > 0 || len(f.Values) == 0) {
			f.Values, room = slices.Insert(f.Values, at, label.Value), room-1
		}
		if parser != "" && !slices.Contains(f.Parsers, parser) {
			f.Parsers = append(f.Parsers, parser)
		}
	}
	for _, stream := range streams {
		if level := stream.Labels.get(levelLabel); level != "" {
			add(Label{levelAlias, level}, "")
		}
		for _, line := range stream.Lines {
			labels, parser := parseAnyhow(line.Text)
			for _, label := range labels {
				add(label, parser)
			}
		}
	}
	var fields []Field
	for _, name := range slices.Sorted(maps.Keys(found)) {
		found[name].Type = typeOf(found[name].Values)
		fields = append(fields, *found[name])
	}
	return fields, warnings, err
}

// parseAnyhow reads a line as JSON, or else as logfmt.
func parseAnyhow(line string) (labels Labels, parser string) {
	e := entry{line: line}
	jsonParser{}.apply(&e)
	if e.labels.get(errorLabel) == "" {
		return e.labels, "json"
	}
	e = entry{line: line}
	logfmtParser{}.apply(&e)
	return e.labels, "logfmt"
}

func typeOf(values []string) string {
	allAre := func(read func(string) (float64, error)) bool {
		return !slices.ContainsFunc(values, func(text string) bool {
			_, err := read(text)
			return err != nil
		})
	}
	switch {
	case !slices.ContainsFunc(values, func(text string) bool { return text != "true" && text != "false" }):
		return "boolean"
	case allAre(readInteger):
		return "int"
	case allAre(readNumber):
		return "float"
	case allAre(readSeconds):
		return "duration"
	case allAre(readBytes):
		return "bytes"
	}
	return "string"
}

func readInteger(text string) (float64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	return float64(n), err
}
