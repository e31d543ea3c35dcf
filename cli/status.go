package cli

import (
	"cmp"
	"net/http"
	"os"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/output"
	"edgelog/internal/units"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is stored where, and any problems",
		Example: `  edgelog status
  edgelog status --server http://plant-7:9480 -o json`,
		Args: cobra.NoArgs,
	}
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var status api.Status
		if err := call(cmd, http.MethodGet, "status", nil, &status); err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(status)
		}
		return output.WriteTable(os.Stdout, slices.Values(statusRows(status)))
	}
	return cmd
}

func statusRows(s api.Status) [][]string {
	serve := "not running"
	if s.Serving {
		serve = "running"
	}
	unset := "none set"
	if s.LastColdURL != "" {
		unset += "; the last used is " + s.LastColdURL
	}
	rows := [][]string{
		{"Gateway", s.Gateway},
		{"Folder", s.Data},
		{"Serve", serve},
		{"Records", humanize.Comma(s.Records) + " (" + humanize.Comma(s.HeadRecords) + " not yet sealed)"},
		{"Devices", humanize.Comma(s.Devices)},
		{"Hot", inSegments(s.HotBytes, s.HotSegments)},
		{"Cold", inSegments(s.ColdBytes, s.ColdSegments)},
		{"Cold tier", cmp.Or(s.ColdURL, unset)},
	}
	rows = append(rows, lifeRows(s)...)
	rows = append(rows, sourceRows(s.Sources)...)
	for _, problem := range s.Problems {
		rows = append(rows, []string{"Problem", problem})
	}
	if len(s.Problems) == 0 {
		rows = append(rows, []string{"Problems", "none"})
	}
	return rows
}

func inSegments(bytes int64, segments int) string {
	return units.FormatSize(bytes) + " in " + units.Count(segments, "segment")
}
