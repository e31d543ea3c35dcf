package config

import (
	"cmp"
	"encoding"
	"reflect"
	"slices"
	"strings"
)

// A Table lists the keys that one table of the file takes.
type Table struct {
	Header string // as in the file, such as [[routes]] or [streams.NAME]; empty for the top level
	Keys   []string
	Like   string // in place of Keys, the header of an earlier table that has the same
}

// Tables describes every key that the file may have.
func Tables() []Table {
	w := tableWalk{seen: map[reflect.Type]string{}}
	w.add("", "", reflect.TypeFor[Config]())
	w.add("[[sources.*]]", "", reflect.TypeFor[Reading]()) // once, and not under each kind
	return slices.DeleteFunc(w.tables, func(t Table) bool { return t.Keys == nil && t.Like == "" })
}

type tableWalk struct {
	tables []Table
	seen   map[reflect.Type]string
}

func (w *tableWalk) add(header, prefix string, shape reflect.Type) {
	at := len(w.tables)
	w.tables = append(w.tables, Table{Header: header, Like: w.seen[shape]})
	if w.seen[shape] != "" {
		return
	}
	w.seen[shape] = header
	for _, field := range reflect.VisibleFields(shape) {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if key == "-" || !field.IsExported() || field.Anonymous && key == "" || shape.Field(field.Index[0]).Type == reflect.TypeFor[Reading]() {
			continue
		}
		key = cmp.Or(key, field.Name)
		path, form, inner := prefix+key, "[%]", field.Type
		switch inner.Kind() {
		case reflect.Map:
			path, inner = path+".NAME", inner.Elem()
		case reflect.Slice:
			form, inner = "[[%]]", inner.Elem()
		case reflect.Pointer:
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && !reflect.PointerTo(inner).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
			w.add(strings.Replace(form, "%", path, 1), path+".", inner)
		} else {
			w.tables[at].Keys = append(w.tables[at].Keys, key)
		}
	}
}
