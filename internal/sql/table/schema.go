package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"edgelog/internal/sql/value"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/typo"
)

const (
	// maxNames bounds a list of fields, since keys may be ids that never repeat.
	maxNames = 10_000
	// noteBytes is the most that may be downloaded only to write a note.
	noteBytes = 256 << 10
)

// scanSerially visits blocks one at a time.
func scanSerially(ctx context.Context, db Records, q scan.Query, visit scan.Visitor) (scan.Result, error) {
	var mutex sync.Mutex
	return db.Scan(ctx, q, func() scan.Visitor {
		return func(block *columnar.Block, stream string, rows []uint32) error {
			mutex.Lock()
			defer mutex.Unlock()
			return visit(block, stream, rows)
		}
	})
}

// fieldName gives the name that reaches a stored column's key, or nothing if it has no key.
func fieldName(stored columnar.Name) string {
	name := stored.Path().Field()
	if _, isPart := parts[name]; isPart && name != "" {
		return "fields." + name
	}
	return name
}

var errAllSeen = errors.New("every field was found")

// Notes points out the names in a query that may not mean what its author thinks, once it has run.
func (t *Table) Notes(ctx context.Context, db Records) []string {
	return append(t.hiddenKeys(), t.unknownFields(ctx, db)...)
}

// hiddenKeys gives a note on each part that hides a key of the same name, as a tank's level of 3 is no severity.
func (t *Table) hiddenKeys() (notes []string) {
	for _, slot := range slices.Sorted(maps.Keys(t.columns)) {
		if c := t.columns[slot]; c.hidesKey.Load() && t.nodes["fields"] == nil && t.nodes["fields."+c.name] == nil {
			notes = append(notes, fmt.Sprintf("some records have a key %q that the column %[1]s does not hold: write fields.%[1]s to read it", c.name))
		}
	}
	return notes
}

// unknownFields gives a note on each field that the query named and no record has.
func (t *Table) unknownFields(ctx context.Context, db Records) (notes []string) {
	var unseen []*column
	for _, slot := range slices.Sorted(maps.Keys(t.columns)) {
		if c := t.columns[slot]; c.isField() && !c.seen.Load() {
			unseen = append(unseen, c)
		}
	}
	if len(unseen) == 0 {
		return nil
	}
	known := map[columnar.Name]bool{}
	sample := scan.Query{Stream: t.Query.Stream, Form: scan.Meta, ColdLimit: noteBytes, Sample: true}
	if t.Query.ColdLimit != 0 {
		sample.ColdLimit = min(noteBytes, t.Query.ColdLimit)
	}
	result, err := scanSerially(ctx, db, sample, func(block *columnar.Block, _ string, _ []uint32) error {
		for i := range block.Columns() {
			name := block.Name(i)
			if unseen = slices.DeleteFunc(unseen, func(c *column) bool { return c.in(name) }); len(known) < maxNames && !known[name] {
				known[columnar.Name(strings.Clone(string(name)))] = true
			}
		}
		if len(unseen) == 0 {
			return errAllSeen
		}
		return nil
	})
	if err != nil {
		return nil // all were found, or the answer can do without
	}
	names, which := slices.Clone(Star), "no record"
	for _, name := range slices.Sorted(maps.Keys(known)) {
		names = append(names, fieldName(name))
	}
	if len(result.Incomplete) > 0 {
		which = "no record that was read"
	}
	for _, c := range unseen {
		notes = append(notes, fmt.Sprintf("%s has the field %q, so it is NULL%s", which, c.name, typo.Suggest(c.name, names)))
	}
	return notes
}

// A Description says what one column holds.
type Description struct {
	Name    string
	Kinds   []string
	Records int64 // that have it
}

// Describe lists the parts and then the fields that the table's records have.
func (t *Table) Describe(ctx context.Context, db Records) (all []Description, err error) {
	found := map[string]*Description{}
	tooMany := false
	t.Result, err = scanSerially(ctx, db, t.Query, func(block *columnar.Block, _ string, _ []uint32) error {
		descriptions := describeBlock(block)
		for _, d := range descriptions {
			switch known := found[d.Name]; {
			case block.Err() != nil:
			case known != nil:
				known.Records += d.Records
				known.addKinds(d.Kinds...)
			case len(found) < maxNames:
				d.Name = strings.Clone(d.Name)
				found[d.Name] = &d
			default:
				tooMany = true
			}
		}
		return nil
	})
	if tooMany {
		t.Result.Incomplete = append(t.Result.Incomplete, scan.Gapf(scan.Truncated, "only %d of the fields are listed", maxNames))
	}
	for _, name := range slices.Concat(Star, slices.Sorted(maps.Keys(found))) {
		if d := found[name]; d != nil {
			all, found[name] = append(all, *d), nil
		}
	}
	return all, err
}

func (d *Description) addKinds(kinds ...string) {
	for _, kind := range kinds {
		if at, has := slices.BinarySearch(d.Kinds, kind); !has {
			d.Kinds = slices.Insert(d.Kinds, at, kind)
		}
	}
}

func describeBlock(block *columnar.Block) (all []Description) {
	for i := range block.Columns() {
		stored := block.Name(i)
		d := Description{Name: stored.Role().Part()}
		if stored.Role() == columnar.Field && !strings.HasSuffix(string(stored), "[]") {
			d.Name = fieldName(stored)
		}
		if d.Name == "" || stored.Role() == columnar.Stamp { // which only spells the time
			continue
		}
		if kind := parts[d.Name].kind; kind != value.Null {
			d.addKinds(kind.String())
		}
		if d.Records = int64(block.Rows()); !stored.Role().IsVector() {
			d.survey(block.Outline(i))
		}
		all = append(all, d)
	}
	return all
}

func (d *Description) survey(stored columnar.Outline) {
	d.Records = 0
	for cell, row := range stored.Rows() {
		if cell == 0 || row != stored.Rows()[cell-1] {
			d.Records++
		}
	}
	if len(d.Kinds) > 0 {
		return
	}
	for i := range stored.Patterns() {
		kind := string(stored.Pattern(i).Type())
		if stored.Name().Path().InArray() {
			kind += "[]"
		}
		d.addKinds(kind)
	}
}
