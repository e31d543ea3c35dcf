package cli

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
	"edgelog/store"
)

// A reportFormat is the -o flag of a command that prints a report and not records.
type reportFormat output.Format

var reportFormats = []string{string(output.Text), string(output.JSON)}

func addReportFormat(cmd *cobra.Command) *reportFormat {
	format := reportFormat(output.Text)
	cmd.Flags().VarP(&format, "output", "o", "print as this `FORMAT`: text or json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(reportFormats, cobra.ShellCompDirectiveNoFileComp))
	return &format
}

func (f *reportFormat) String() string         { return string(*f) }
func (f *reportFormat) Type() string           { return "string" }
func (f *reportFormat) Set(value string) error { return api.SetChoice(f, value, reportFormats) }
func (f *reportFormat) isJSON() bool           { return output.Format(*f) == output.JSON }

func printJSON(value any) error {
	encoder := json.NewEncoder(stdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printJSONLines prints a line for each item.
func printJSONLines[T any](items []T) error {
	for i := range items {
		if err := printJSON(&items[i]); err != nil {
			return err
		}
	}
	return nil
}

func printTable(rows [][]string) error { return output.WriteTable(os.Stdout, slices.Values(rows)) }

func printTables(notes []string, tables ...[][]string) error {
	for _, rows := range tables {
		if err := printTable(rows); err != nil {
			return err
		}
	}
	return printf("\n%s", strings.Join(notes, "\n"))
}

func reportNote(note string) { notef("edgelog: note: %s", note) }

func reportNotes(notes []string) {
	for _, note := range notes {
		reportNote(note)
	}
}

// reportGaps says what an answer lacks.
func reportGaps(incomplete []string) error {
	for _, gap := range incomplete {
		notef("edgelog: incomplete: %s", gap)
	}
	if len(incomplete) > 0 {
		return errPartial
	}
	return nil
}

func localTime(t time.Time) string { return t.Local().Format(time.RFC3339) }

func inSegments(bytes int64, segments int) string {
	return units.FormatSize(bytes) + " in " + units.Count(segments, "segment")
}

func removed(r store.Removal) string {
	return units.Count(r.Records, "record") + " from " + r.Oldest.Format(time.RFC3339) + " to " + r.Newest.Format(time.RFC3339)
}
