package cli

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/text/units"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [TEXT...]",
		Short: "Copy new records to Parquet or JSON files for other engines",
		Long: `Write the records that a folder or a bucket does not have yet, as stream=NAME/date=DAY/part-*.parquet
or .jsonl. Run it again for those that came since, late ones included. Each record is written once, even
if an export is interrupted. A destination keeps the format and the filters that it started with.

Without --to, it runs each export under [[exports]] in the configuration, as 'serve' does on their schedule.`,
		Example: `  edgelog export --to ./lake
  edgelog export --to 's3://lake/logs?endpoint=https://minio.example.com' --stream metering
  edgelog export --to ./errors --format json --level error
  edgelog export --to ./fleet --cold 's3://logs/edge?region=eu-west-1' --gateway '*'
  duckdb -c "SELECT type, avg(temp) FROM read_parquet('lake/stream=logs/*/*.parquet', union_by_name = true) GROUP BY type"`,
	}
	params := addParams(cmd, api.ExportParams)
	addBucketFlags(cmd, params)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		params["q"] = words
		if slices.ContainsFunc([]string{"since", "until", "received_since"}, params.Has) {
			passZone(params)
		}
		if params.Has("to") {
			to, err := config.ExportURL(params.Get("to"))
			if err != nil {
				return usagef("--to: %s", strings.TrimPrefix(err.Error(), "bad cold URL: "))
			}
			params.Set("to", to)
		} else if wantsBucket(cmd) {
			return usagef("name a destination with --to")
		}
		request := api.NewExport()
		if err := decodeFlags(api.ExportParams, params, &request); err != nil {
			return err
		}
		if err := decodeFlags(api.FilterParams, request.Filter, api.NewQuery(time.Now())); err != nil {
			return err
		}
		var results api.ExportResults
		if err := call(cmd, http.MethodPost, "export", params, &results); err != nil {
			return err
		}
		return printExports(results, format)
	}
	return cmd
}

func printExports(results api.ExportResults, format *reportFormat) (partial error) {
	if format.isJSON() {
		if err := printJSON(results); err != nil {
			return err
		}
	}
	for _, r := range results.Exports {
		var err error
		to := r.To
		if path, isFolder := strings.CutPrefix(to, "file://"); isFolder {
			to, _ = url.PathUnescape(path)
		}
		switch {
		case format.isJSON():
		case r.Files == 0 && !r.Stopped:
			err = printf("Nothing new to export to %s.", to)
		default:
			err = printf("Exported %s to %s: %s in %s.", units.Count(r.Records, "record"), to, units.FormatSize(r.Bytes), units.Count(r.Files, "file"))
		}
		if err != nil {
			return err
		}
		if reportGaps(r.Incomplete) != nil {
			partial = errPartial
		}
		if r.Stopped {
			notef("The export stopped there, and the next one goes on from there. To give up records that are lost, add --skip-unreadable.")
		}
	}
	return partial
}
