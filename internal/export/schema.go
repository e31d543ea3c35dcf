package export

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

const (
	// maxColumns bounds the fields that have columns. Rare fields may take only half, so that keys
	// which never repeat leave room for real ones.
	maxColumns, rareRecords = 256, 100
	// maxPathBytes is the longest name of a field that gets a column.
	maxPathBytes = 128
	// maxCandidates bounds the new fields that one file's survey counts.
	maxCandidates = 8192
)

// reserved are the columns of the parts and the partitions.
var reserved = []string{"ts", "ts_nanos", "device", "type", "level", "module", "msg", "seq", "seq_text", "received", "gateway", "fields", "stream", "date"}

// A schema lists a stream's columns for fields. It only grows and is kept with the files, so that a
// name has one type in all of them, whichever gateway wrote them.
type schema struct {
	Columns []column `json:"columns"`
}

type column struct {
	Name string `json:"name"`
	key
}

// A key is one type of value of one field.
type key struct {
	Field string `json:"field"`
	Kind  kind   `json:"type"`
}

func schemaName(stream string) string { return "stream=" + stream + "/_columns.json" }

func (r *run) readSchema(stream string) (*schema, error) {
	s := new(schema)
	if _, err := readJSON(r.ctx, r.outlet, schemaName(stream), s); err != nil {
		return nil, err
	}
	for i, c := range s.Columns {
		if before := (schema{s.Columns[:i]}); i >= maxColumns || !c.Kind.valid() || c.Name == "" || before.taken(c.Name) || before.has(c.key) {
			return nil, damaged(schemaName(stream))
		}
	}
	r.schemas[stream] = s
	return s, nil
}

func (s *schema) has(k key) bool {
	return slices.ContainsFunc(s.Columns, func(c column) bool { return c.key == k })
}

// taken ignores case, as the readers do.
func (s *schema) taken(name string) bool {
	same := func(other string) bool { return strings.EqualFold(name, other) }
	return slices.ContainsFunc(reserved, same) || slices.ContainsFunc(s.Columns, func(c column) bool { return same(c.Name) })
}

// add names a column so that SQL needs no quotes for it: net.ip is net_ip.
func (s *schema) add(k key) {
	name := cmp.Or(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, k.Field), "_")
	if s.taken(name) {
		name += "_" + string(k.Kind)
	}
	for base, n := name, 2; s.taken(name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	s.Columns = append(s.Columns, column{name, k})
}

// extendSchema gives columns to the new fields of the records that a query picks.
func (r *run) extendSchema(q scan.Query) (err error) {
	s := r.schemas[q.Stream]
	if s == nil {
		if s, err = r.readSchema(q.Stream); err != nil {
			return err
		}
	}
	if len(s.Columns) == maxColumns {
		return nil
	}
	found := newSurvey(s)
	if err := r.scan(q, found.visit); err != nil || len(found.wanted(s)) == 0 {
		return err
	}
	if s, err = r.readSchema(q.Stream); err != nil { // another gateway may have added some meanwhile
		return err
	}
	for _, k := range found.wanted(s) {
		s.add(k)
	}
	return writeJSON(r.ctx, r.outlet, schemaName(q.Stream), s)
}

// A survey counts the values that have no column.
type survey struct {
	known  map[key]bool
	mutex  sync.Mutex
	counts map[key]int
}

func newSurvey(s *schema) *survey {
	v := &survey{known: map[key]bool{}, counts: map[key]int{}}
	for _, c := range s.Columns {
		v.known[c.key] = true
	}
	return v
}

func (v *survey) visit(block *columnar.Block, _ string, rows []uint32) error {
	var reader valueReader
	for i, end := block.WithRole(columnar.Field); i < end; i++ {
		field, ok := fieldOf(block.Name(i))
		isNew := func(p columnar.Pattern) bool { k := kindOf(p); return k != none && !v.known[key{field, k}] }
		if !ok || len(field) > maxPathBytes || !block.Outline(i).Any(isNew) {
			continue
		}
		c, counts, last, run := block.Column(i), map[kind]int{}, none, 0
		for _, cell := range cellsOf(c, rows) {
			if k := reader.narrowKind(c, c.Values()[cell]); k != last {
				counts[last], last, run = counts[last]+run, k, 0
			}
			run++
		}
		counts[last] += run
		v.count(field, counts)
	}
	return nil
}

func (v *survey) count(field string, counts map[kind]int) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if len(v.counts) >= maxCandidates {
		for rare := 1; len(v.counts) > maxCandidates/2; rare *= 2 {
			maps.DeleteFunc(v.counts, func(_ key, count int) bool { return count <= rare })
		}
	}
	field = strings.Clone(field) // the name would keep its block alive
	for k, count := range counts {
		if k != none {
			v.counts[key{field, k}] += count
		}
	}
}

// wanted lists the columns to add, the most used first.
func (v *survey) wanted(s *schema) (keys []key) {
	counts := map[key]int{}
	for k, count := range v.counts {
		// Whole numbers share the column of fractions, so that an average has them all. Only a field
		// whose numbers are all whole, and some too long for a float, starts with integers.
		if k.Kind == smallInteger || k.Kind == integer {
			asInteger, asNumber := key{k.Field, integer}, key{k.Field, number}
			if k = asNumber; s.has(asInteger) || !s.has(asNumber) && v.counts[asNumber] == 0 && v.counts[asInteger] > 0 {
				k = asInteger
			}
		}
		if !s.has(k) {
			counts[k] += count
		}
	}
	for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b key) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Kind, b.Kind))
	}) {
		if columns := len(s.Columns) + len(keys); columns < maxColumns/2 || columns < maxColumns && counts[k] >= rareRecords {
			keys = append(keys, k)
		}
	}
	return keys
}
