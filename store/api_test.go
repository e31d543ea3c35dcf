package store_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"edgelog/store"
)

// internalMembers are those that only edgelog's own packages fill in. An embedder leaves them zero.
var internalMembers = map[string]bool{
	"store.Options.FS": true, "parse.Options.Context": true, "parse.Options.Profiles": true, "scan.Query.Bounds": true, "scan.Query.Clauses": true, "scan.Query.Write": true,
	"predicate.Predicate.Hint": true, "predicate.Predicate.Expression": true, // Where makes one
}

// Another module cannot import an internal package, so each type of those that it must write needs an alias.
func TestEveryArgumentHasAPublicName(t *testing.T) {
	var source []byte
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		data, err := os.ReadFile(name)
		check(t, err)
		source = append(source, data...)
	}
	seen := map[reflect.Type]bool{}
	var visit func(path string, typ reflect.Type)
	visit = func(path string, typ reflect.Type) {
		if seen[typ] || typ.PkgPath() != "" && !strings.HasPrefix(typ.PkgPath(), "edgelog/") {
			return
		}
		seen[typ] = true
		alias := regexp.MustCompile(`(?m)^(\t|type )[A-Z]\w* += ` + regexp.QuoteMeta(typ.String()) + `$`)
		needsName := typ.Kind() != reflect.Slice // a plain slice can be assigned to a named one
		if needsName && strings.Contains(typ.PkgPath(), "/internal/") && !alias.Match(source) {
			t.Errorf("%s is a %s, which has no public name", path, typ)
		}
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(path, typ.Elem())
		case reflect.Func:
			for in := range typ.Ins() {
				visit(path, in)
			}
			for out := range typ.Outs() {
				visit(path, out)
			}
		case reflect.Struct:
			for field := range typ.Fields() {
				if name := typ.String() + "." + field.Name; field.IsExported() && !internalMembers[name] {
					visit(name, field.Type)
				}
			}
		}
	}
	door := reflect.TypeFor[*store.Store]()
	for method := range door.Methods() {
		for in := range method.Type.Ins() {
			visit(method.Name, in)
		}
	}
	if door.NumMethod() > 23 {
		t.Errorf("Store has %d methods: fold the new one into another, or give it a type of its own", door.NumMethod())
	}
}
