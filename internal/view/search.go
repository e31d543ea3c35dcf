package view

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"edgelog/internal/query/pick"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/jsonvalue"
	"edgelog/store/record"
)

var parts = []string{"device", "type", "level", "module", "msg", "seq"}

// CheckConfined refuses a query whose filters would reveal hidden fields. It cannot inspect Where.
func (v *View) CheckConfined(q *scan.Query) error {
	used := map[string]bool{"type": q.Types != nil, "module": q.Modules != nil, "level": q.Level != record.NoLevel,
		"received": !q.ReceivedSince.IsZero()}
	for _, f := range q.Fields {
		if slices.Contains(parts, f.Path) { // it would also match a key of that name, which may be another
			return fmt.Errorf("this token may not filter by field=%s", f.Path)
		}
		used[f.Path] = true
	}
	for path, isUsed := range used {
		shows := func(f *field) bool { return f.Kind != Diff && slices.Contains(f.paths(), path) }
		if isUsed && !slices.ContainsFunc(v.fields, shows) {
			return fmt.Errorf("this token may filter only by what the view shows, which %s is not", path)
		}
	}
	return nil
}

// words are the text that a record must have, and must not: in what the view shows of it or,
// unless the caller is confined, in any of its values.
type words struct {
	wanted, unwanted []scan.Searcher
	anyValue         bool
}

func newWords(r Request) words {
	searchers := func(texts []string) (all []scan.Searcher) {
		for _, text := range texts {
			if text != "" {
				all = append(all, scan.NewSearcher(text, r.Query.WholeWords))
			}
		}
		return all
	}
	w := words{wanted: searchers(r.Query.Text), unwanted: searchers(r.Query.Not)}
	w.anyValue = !r.Confined && len(w.wanted)+len(w.unwanted) > 0
	return w
}

func (w *words) paths() []string {
	if !w.anyValue {
		return nil
	}
	return append(slices.Clip(parts), pick.AllFields)
}

func (w *words) match(row *pick.Row, shown *Record) bool {
	isIn := func(n scan.Searcher) bool {
		return n.In([]byte(shown.Device)) ||
			slices.ContainsFunc(shown.Cells, func(c Cell) bool { return n.In([]byte(c.Text)) || holds(gjson.ParseBytes(c.Raw), n) }) ||
			slices.ContainsFunc(w.paths(), func(path string) bool { return holds(row.Get(path), n) })
	}
	lacks := func(n scan.Searcher) bool { return !isIn(n) }
	return !slices.ContainsFunc(w.wanted, lacks) && !slices.ContainsFunc(w.unwanted, isIn)
}

func holds(value gjson.Result, n scan.Searcher) bool {
	if value.Type != gjson.JSON {
		return n.In([]byte(jsonvalue.Text(value)))
	}
	for _, member := range value.ForEach {
		if holds(member, n) {
			return true
		}
	}
	return false
}
