package logql_test

import (
	"slices"
	"strings"
	"testing"

	"edgelog/internal/logql"
	"edgelog/store"
)

func TestAMessageThatIsANumberComparesAsOne(t *testing.T) {
	db, err := store.Open(t.TempDir(), store.Options{ShortLived: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	const inJSON = `{"msg":"-4"}`
	if _, err := db.Append(t.Context(), strings.NewReader("-21.5\n-3\n10.50\noffline\n"+inJSON), store.AppendOptions{}); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string][]string{
		`{} | msg > -15`:        {"-3", "10.50"},
		`{} | json | msg > -15`: {"-3", "10.50", inJSON},
		`{} | msg == 10.5`:      {"10.50"},
	} {
		var got []string
		streams, _, err := mustParse(t, query).Logs.Lines(t.Context(), logql.Scope{Store: db}, 10, true)
		for _, stream := range streams {
			for _, line := range stream.Lines {
				got = append(got, line.Text)
			}
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q and %v, want %q", query, got, err, want)
		}
	}
}
