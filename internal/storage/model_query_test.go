package storage_test

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/scan"
	"edgelog/store"
	"edgelog/store/record"
)

// randomQuery takes its filters from one record, so that most queries find something.
func (m *model) randomQuery() (q store.Query) {
	g := m.generator
	r := oneOf(g, m.records...)
	for range g.IntN(4) {
		switch value := oneOf(g, r.values...); g.IntN(16) {
		case 0:
			q.Stream = r.Stream
		case 1, 2:
			q.Devices = append(q.Devices, oneOf(g, r.Device, r.Device, r.Device+"*", "*-1*7", "absent"))
		case 3:
			q.Types = append(q.Types, oneOf(g, "pump", "Valve", "valve", "m*r"))
		case 4:
			q.Modules = append(q.Modules, oneOf(g, "wifi", "adc2", "*t"))
		case 5:
			q.Level = r.Level
		case 6:
			q.Since = r.Time()
		case 7:
			q.Until = oneOf(g, m.records...).Time()
		case 8:
			q.ReceivedSince = r.Received
		case 9:
			q.Not = append(q.Not, m.needle(value.text))
		case 10, 11:
			q.Text = append(q.Text, m.needle(cmp.Or(r.Msg, value.text)))
		default:
			if value.path == "device" || value.path == "level" { // which also name parts that other keys gave
				continue
			}
			if g.oneIn(2) {
				m.addWhere(&q, value)
			} else {
				q.Fields = append(q.Fields, scan.Field{Path: value.path, Value: value.text})
			}
		}
	}
	q.WholeWords, q.Forward, q.Form = g.oneIn(3), g.oneIn(2), oneOf(g, scan.Full, scan.Meta, scan.Raw)
	return q
}

func (m *model) needle(text string) string {
	letters := []rune(cmp.Or(text, "7"))
	first := m.IntN(len(letters))
	piece := string(letters[first : first+1+m.IntN(len(letters)-first)])
	return oneOf(m.generator, piece, strings.ToUpper(piece), oneOf(m.generator, strings.Fields(string(letters))...), "failed", "timeout")
}

// answer is the plain way to run a query.
func (m *model) answer(q store.Query) (records []store.Record) {
	wanted, unwanted := textTests(q.Text, q.WholeWords), textTests(q.Not, q.WholeWords)
	for _, r := range m.records {
		has := func(test func(modelValue) bool) bool { return slices.ContainsFunc(r.values, test) }
		lacks := func(test func(modelValue) bool) bool { return !has(test) }
		lacksField := func(field scan.Field) bool { return lacks(func(v modelValue) bool { return v.equals(field) }) }
		isOutside := func(bound scan.Bound) bool { return lacks(func(v modelValue) bool { return v.isWithin(bound) }) }
		if r.fitsParts(q) && !slices.ContainsFunc(q.Fields, lacksField) && !slices.ContainsFunc(q.Bounds, isOutside) &&
			!slices.ContainsFunc(wanted, lacks) && !slices.ContainsFunc(unwanted, has) {
			records = append(records, r.inForm(q.Form))
		}
	}
	if !q.Forward {
		slices.Reverse(records)
	}
	return records
}

func textTests(texts []string, wholeWords bool) (tests []func(modelValue) bool) {
	for _, text := range texts {
		text = strings.ToLower(text)
		word := regexp.MustCompile(`(^|[^\pL\pN_])` + regexp.QuoteMeta(text) + `($|[^\pL\pN_])`)
		tests = append(tests, func(v modelValue) bool {
			value := strings.ToLower(v.text)
			return strings.Contains(value, text) && (!wholeWords || word.MatchString(value))
		})
	}
	return tests
}

func (v modelValue) equals(field scan.Field) bool {
	if v.path != field.Path || v.text == field.Value || v.kind != pattern.Number {
		return v.path == field.Path && v.text == field.Value
	}
	own, _ := strconv.ParseFloat(v.text, 64)
	wanted, err := strconv.ParseFloat(field.Value, 64)
	return err == nil && own == wanted
}

func (r *modelRecord) fitsParts(q store.Query) bool {
	named := func(globs []string, name string) bool {
		return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
			fits, _ := path.Match(glob, name)
			return fits
		})
	}
	return (q.Stream == "" || q.Stream == r.Stream) && named(q.Devices, r.Device) && named(q.Types, r.Type) && named(q.Modules, r.Module) &&
		r.Level >= q.Level && !r.Time().Before(q.Since) && (q.Until.IsZero() || r.Time().Before(q.Until)) && !r.Received.Before(q.ReceivedSince)
}

func (r *modelRecord) inForm(form scan.Form) store.Record {
	switch form {
	case scan.Raw:
		return store.Record{Place: r.Place, Stream: r.Stream, Raw: r.Raw}
	case scan.Meta:
		return store.Record{Place: r.Place, Stream: r.Stream, Device: r.Device, Type: r.Type, Level: r.Level, Module: r.Module}
	}
	full := r.Record
	full.Raw = ""
	return full
}

// compare runs a query in pages, and expects the model's answer.
func (m *model) compare(q store.Query, pages int) {
	m.t.Helper()
	want := m.answer(q)
	if counted := m.count(q); counted != len(want) {
		m.t.Fatalf("%+v\nscanned %d records, want %d", q, counted, len(want))
	}
	if pages > 1 {
		q.Limit = 1 + len(want)/pages
	}
	var got []store.Record
	for more := true; more; {
		page, result := m.query(q)
		if more = result.Next != nil; len(result.Incomplete) > 0 || more && len(page) != q.Limit || q.After != nil && len(page) == 0 {
			m.t.Fatalf("%+v\ngave a page of %d and %+v", q, len(page), result)
		}
		got, q.After = append(got, page...), result.Next
	}
	for i := range got { // the order shows that the rest of each place is right
		got[i].Place = record.Place{Time: got[i].Place.Time}
	}
	if err := difference(got, want); err != nil {
		m.t.Fatalf("%+v\n%v", q, err)
	}
}

func (m *model) compareDevices(stream string) {
	m.t.Helper()
	sums := map[string]store.Device{}
	for _, r := range m.records {
		if stream != "" && r.Stream != stream {
			continue
		}
		d := sums[r.Device]
		d.ID, d.Type, d.First, d.Last = r.Device, cmp.Or(r.Type, d.Type), cmp.Or(d.First, r.Time()), r.Time()
		if r.Received.After(d.Received) {
			d.Received = r.Received
		}
		if d.Records++; r.Level >= record.Error {
			d.Errors++
		}
		sums[r.Device] = d
	}
	m.must(difference(m.devices(stream), slices.SortedFunc(maps.Values(sums), func(a, b store.Device) int { return cmp.Compare(a.ID, b.ID) })))
	if status := m.status(); stream == "" && (status.Devices != int64(len(sums)) || status.Records != int64(len(m.records))) {
		m.t.Fatalf("want %d devices and %d records: %+v", len(sums), len(m.records), status)
	}
}
