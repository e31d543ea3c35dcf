package pick

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// AllFields is the path of the object that holds every key that gave no part.
const AllFields = "fields"

const lengthBytes = 4

// A writer packs a row's values as JSON, each after its length. An absent one is empty.
type writer struct{ paths []string }

func newWriter(paths []string) *writer {
	all := slices.DeleteFunc(append([]string{"device"}, paths...), func(path string) bool { return path == "" })
	slices.Sort(all)
	return &writer{slices.Compact(all)}
}

func cutValue(packed string) (value, rest string) {
	end := lengthBytes + binary.LittleEndian.Uint32([]byte(packed[:lengthBytes]))
	return packed[lengthBytes:end], packed[end:]
}

func (w *writer) Size(block *columnar.Block) int {
	return block.WrittenBytes()/block.Rows() + lengthBytes*len(w.paths)
}

func (w *writer) Write(block *columnar.Block, rows []uint32, add func([]byte)) error {
	block.Limit(int(rows[len(rows)-1]) + 1)
	r := newReader(block, w.paths)
	var packed []byte
	for _, row := range rows {
		packed = packed[:0]
		for i := range w.paths {
			start := len(packed) + lengthBytes
			packed = r.appendValue(append(packed, 0, 0, 0, 0), i, row)
			binary.LittleEndian.PutUint32(packed[start-lengthBytes:], uint32(len(packed)-start))
		}
		add(packed)
	}
	return nil
}

// A reader finds the values at some paths in one block. It decodes only their own columns, unless one
// is an object or in an array.
type reader struct {
	block   *columnar.Block
	paths   []string
	columns [][]int // of each path

	text      []byte
	fields    string
	fieldsRow int
}

func newReader(block *columnar.Block, paths []string) *reader {
	r := &reader{block: block, paths: paths, columns: make([][]int, len(paths)), fieldsRow: -1}
	for i, path := range paths {
		in := scan.Columns(path)
		for column := range block.Columns() { // parts come first, so they win over a key of the same name
			if name := block.Name(column); !name.Role().IsVector() && in(name) {
				r.columns[i] = append(r.columns[i], column)
			}
		}
	}
	return r
}

func (r *reader) appendValue(dst []byte, i int, row uint32) []byte {
	switch r.paths[i] {
	case AllFields:
		return append(dst, r.allFields(row)...)
	case "received":
		return record.AppendQuoted(dst, time.Unix(r.block.Vector(columnar.Received)[row], 0).UTC().Format(time.RFC3339))
	}
	for _, column := range r.columns[i] {
		c := r.block.Column(column)
		cell, end := c.Cells(row)
		if cell == end {
			continue
		}
		value := c.Values()[cell]
		switch p := c.PatternOf(value); {
		case !p.IsScalar() || c.Name().Path().InArray():
			fields := gjson.Parse(r.allFields(row))
			found := Within(fields, r.paths[i])
			if !found.Exists() {
				found = Within(fields, strings.TrimPrefix(r.paths[i], AllFields+"."))
			}
			return append(dst, found.Raw...)
		case c.Name().Role() == columnar.Level && r.paths[i] == "level":
			r.text = c.AppendText(r.text[:0], value)
			return record.AppendQuoted(dst, columnar.LevelOf(r.text).String())
		case p.IsText():
			r.text = c.AppendText(r.text[:0], value)
			return record.AppendQuoted(dst, r.text)
		}
		return c.AppendText(dst, value)
	}
	return dst
}

// mayHave is false if none of a row's values is one of the texts.
func (r *reader) mayHave(row uint32, texts map[string]bool) bool {
	for i, columns := range r.columns {
		for _, column := range columns {
			c := r.block.Column(column)
			cell, end := c.Cells(row)
			if cell == end {
				continue
			}
			if value := c.Values()[cell]; c.PatternOf(value).IsScalar() && r.paths[i] != "level" {
				if r.text = c.AppendText(r.text[:0], value); !texts[string(r.text)] {
					continue
				}
			}
			return true
		}
	}
	return false
}

func (r *reader) allFields(row uint32) string {
	if r.fieldsRow != int(row) {
		r.text = r.block.AppendFields(r.text[:0], row)
		r.fields, r.fieldsRow = string(r.text), int(row)
	}
	return r.fields
}

// Within follows a path into a value. Through an array it gives an array of what it finds.
func Within(value gjson.Result, path string) (found gjson.Result) {
	if value.IsArray() {
		var all []string
		for _, element := range value.ForEach {
			if found := Within(element, path); found.Exists() {
				all = append(all, found.Raw)
			}
		}
		if all == nil {
			return found
		}
		return gjson.Parse("[" + strings.Join(all, ",") + "]")
	}
	if !value.IsObject() {
		return found
	}
	for key, member := range value.ForEach {
		if rest, ok := strings.CutPrefix(path, key.Str); ok && (rest == "" || rest == "[]") {
			return member
		} else if rest, deeper := strings.CutPrefix(strings.TrimPrefix(rest, "[]"), "."); ok && deeper && !found.Exists() {
			found = Within(member, rest)
		}
	}
	return found
}
