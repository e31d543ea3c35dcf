package server

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An exposition keeps each family's samples together, in whatever order they are added.
type exposition struct{ families []*family }

type family struct {
	name string
	text bytes.Buffer
}

func (e *exposition) family(name, kind, help string) *family {
	if i := slices.IndexFunc(e.families, func(f *family) bool { return f.name == name }); i >= 0 {
		return e.families[i]
	}
	f := &family{name: name}
	fmt.Fprintf(&f.text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	e.families = append(e.families, f)
	return f
}

func (e *exposition) counter(name, help string, value int64, labels ...string) {
	e.family("edgelog_"+name+"_total", "counter", help).add("", float64(value), labels...)
}

func (e *exposition) gauge(name, help string, value int64, labels ...string) {
	e.family("edgelog_"+name, "gauge", help).add("", float64(value), labels...)
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// add takes labels as pairs of name and value.
func (f *family) add(suffix string, value float64, labels ...string) {
	f.text.WriteString(f.name + suffix)
	separator, end := "{", ""
	for pair := range slices.Chunk(labels, 2) {
		fmt.Fprintf(&f.text, `%s%s="%s"`, separator, pair[0], labelEscaper.Replace(strings.ToValidUTF8(pair[1], "?")))
		separator, end = ",", "}"
	}
	fmt.Fprintf(&f.text, "%s %s\n", end, strconv.FormatFloat(value, 'f', -1, 64))
}
