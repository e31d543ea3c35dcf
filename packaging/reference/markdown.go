package main

import (
	"fmt"
	"path"
	"strings"
)

// A table is one in Markdown.
type table struct{ strings.Builder }

func newTable(headings ...string) *table {
	t := &table{}
	t.row(headings...)
	t.WriteString(strings.Repeat("|---", len(headings)) + "|\n")
	return t
}

func (t *table) row(cells ...string) {
	for _, cell := range cells {
		t.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	t.WriteString("|\n")
}

// code lists words as code.
func code(words ...string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

// prose keeps Markdown from reading anything into plain text.
var prose = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "[", `\[`, "`", "\\`").Replace

// see links to pages.
func see(pages ...string) string {
	var links []string
	for _, page := range pages {
		name, _, _ := strings.Cut(path.Base(page), ".md")
		links = append(links, fmt.Sprintf("[%s](%s)", name, page))
	}
	return strings.Join(links, ", ")
}
