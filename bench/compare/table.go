package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"edgelog/internal/text/output"
)

// A table's first row is its header.
type table struct {
	title, note string
	rows        [][]string
}

func (t table) print(w io.Writer) error {
	var body strings.Builder
	if err := output.WriteTable(&body, slices.Values(t.rows)); err != nil {
		return err
	}
	_, err := io.WriteString(w, t.around(body.String()))
	return err
}

func (t table) markdown() string {
	var body strings.Builder
	for i, row := range t.rows {
		fmt.Fprintf(&body, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&body, "|---|%s\n", strings.Repeat("--:|", len(row)-1))
		}
	}
	return t.around(body.String())
}

func (t table) around(body string) string {
	return strings.TrimRight(fmt.Sprintf("\n%s\n\n%s\n%s", t.title, body, t.note), "\n") + "\n"
}
