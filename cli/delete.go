package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
)

func deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete [TEXT...]",
		Short: "Erase the matching records from every tier",
		Long: `Erase the records that 'query' finds with the same filters: from the log, the segments, the cache
and the bucket. It shows what they are and asks first. This cannot be undone.

It refuses --level, which means "and worse": give --where "level = 'debug'" or --where "level <= 'debug'".
It also refuses a span such as 6m: write 6min or 6mo.

They leave every answer at once. If the bucket is out of reach, the exit code is 3 and 'serve' erases
them there when it is back; without 'serve', run 'edgelog delete --finish'.`,
		Example: `  edgelog delete --device lock-17 --dry-run
  edgelog delete --device lock-17
  edgelog delete --stream debug --until 2026-01-01 --yes`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.DeleteParams)
	_ = cmd.Flags().MarkHidden("level") // it exists only so that its use can be refused with advice
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		request := api.NewDelete(time.Now())
		if err := decodeSearch(api.DeleteParams, params, words, request); err != nil {
			return err
		}
		if err := decodeFlags(api.FilterParams, request.Filter, api.NewQuery(time.Now())); err != nil {
			return err
		}
		if err := request.Check(); err != nil {
			return usageError{err}
		}
		return withClient(cmd, existing, func(c *client.Client) error {
			ask := func(params url.Values) (result api.DeleteResult, err error) {
				return result, c.Call(cmd.Context(), http.MethodPost, "delete", params, &result)
			}
			if !*yes && !request.DryRun && !request.Finish {
				var err error
				if params, err = confirmDelete(params, ask); err != nil {
					return err
				}
			}
			result, err := ask(params)
			if err != nil {
				return err
			}
			return reportDelete(request, result, format)
		})
	}
	return cmd
}

const notCounted = "These gateways have not counted theirs:"

// confirmDelete returns the parameters that delete what was counted.
func confirmDelete(params url.Values, ask func(url.Values) (api.DeleteResult, error)) (url.Values, error) {
	dryRun := maps.Clone(params)
	dryRun.Set("dry_run", "true")
	found, err := ask(dryRun)
	if err != nil {
		return nil, err
	}
	reportNotes(found.Notes)
	uncounted := reportYetToDo(found.YetToDo, notCounted)
	if reportGaps(found.Incomplete) == nil && found.Records == 0 && uncounted == nil {
		return url.Values{"finish": {"true"}}, nil
	}
	showPreview(found.Preview)
	if !confirm(fmt.Sprintf("Delete %s for good?", describeCount(found))) {
		notef("Nothing was deleted. Answer y, or add --yes.")
		return nil, errFailed
	}
	params.Set("as_of", found.AsOf.Format(time.RFC3339Nano))
	return params, nil
}

// showPreview writes to standard error, beside the question.
func showPreview(preview *api.DeletePreview) {
	if preview == nil {
		return
	}
	rows := [][]string{
		{"Streams", describeBreakdown(preview.Streams)},
		{"Devices", describeBreakdown(preview.Devices)},
		{"Levels", describeBreakdown(preview.Levels)},
		{"Times", preview.Oldest.Format(time.RFC3339) + " to " + preview.Newest.Format(time.RFC3339)},
	}
	title := "Newest"
	for _, sample := range preview.Samples {
		rows, title = append(rows, []string{title, sample}), ""
	}
	_ = output.WriteTable(stderr, slices.Values(rows))
}

func describeBreakdown(breakdown api.Breakdown) string {
	var each []string
	for _, count := range breakdown.Most {
		each = append(each, fmt.Sprintf("%s (%s)", cmp.Or(count.Name, "none"), humanize.Comma(count.Records)))
	}
	if breakdown.OtherRecords > 0 {
		each = append(each, fmt.Sprintf("others (%s)", humanize.Comma(breakdown.OtherRecords)))
	}
	return strings.Join(each, ", ")
}

func describeCount(result api.DeleteResult) string {
	if len(result.Incomplete) > 0 {
		return units.Count(result.Records, "record") + " (and any others that match, in what could not be read)"
	}
	return units.Count(result.Records, "record")
}

func reportDelete(request *api.Delete, result api.DeleteResult, format *reportFormat) (err error) {
	matched := result.Records > 0 || len(result.Incomplete) > 0
	switch {
	case format.isJSON():
		err = printJSON(result)
	case request.Finish && result.Pending == "" && len(result.YetToDo) == 0:
		err = printf("Nothing is left to erase.")
	case request.Finish:
	case !matched:
		err = printf("No records match.")
	case request.DryRun:
		showPreview(result.Preview)
		err = printf("This would delete %s.", describeCount(result))
	case result.InBucket:
		err = printf("Deleted %s, but not yet from the cold tier.", describeCount(result))
	default:
		err = printf("Deleted %s.", describeCount(result))
	}
	reportNotes(result.Notes)
	for i := 0; i < len(result.Exports) && matched; i++ {
		notef("The export at %s may have copies, which edgelog does not reach: erase them there.", result.Exports[i])
	}
	if result.Damaged != "" && matched {
		notef("The damaged files in %s may have copies: remove them once you no longer need them.", result.Damaged)
	}
	switch {
	case err != nil:
		return err
	case request.DryRun:
		return cmp.Or(reportYetToDo(result.YetToDo, notCounted), reportGaps(result.Incomplete))
	case len(result.YetToDo) > 0:
		return reportYetToDo(result.YetToDo, "These gateways have yet to do it, and the hub does not remember it for them. Run the command again, with --gateway for each:")
	case result.Pending != "":
		notef("No answer of this gateway shows the deleted records, but erasing is not finished: %s", result.Pending)
		if result.InBucket {
			notef("The bucket still holds them. Whoever reads it finds them, and if this folder is lost, 'restore' may bring them back.")
		}
		notef("'serve' keeps trying; without it, run 'edgelog delete --finish' later.")
		return errPartial
	}
	return nil
}
