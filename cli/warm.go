package cli

import (
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

func warmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "warm [TEXT...]",
		Short: "Fetch cold records into the cache ahead of need",
		Long: `Download what a query with the same filters would read from the cold tier, newest first, so that it
is fast later and works with the uplink down. It stops when --cold-limit, or the cache, is full.

To keep some devices warm all the time, add a [[warm]] rule to the configuration.`,
		Example: `  edgelog warm --device pump-7 --since 90d
  edgelog warm --stream metering --since 2026-10-01 --until 2026-11-01`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.FilterParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) (err error) {
		if err := decodeSearch(api.FilterParams, params, words, api.NewQuery(time.Now())); err != nil {
			return err
		}
		var result api.WarmResult
		err = call(cmd, http.MethodPost, "warm", params, &result)
		switch {
		case err != nil:
		case format.isJSON():
			err = printJSON(result)
		case result.Cached == 0 && len(result.Incomplete) == 0:
			err = printf("No cold records match.")
		default:
			err = printf("%s of cold records are at hand, of which %s were downloaded now.", units.FormatSize(result.Cached), units.FormatSize(min(result.Cached, result.Downloaded)))
		}
		if err != nil {
			return err
		}
		return reportGaps(result.Incomplete)
	}
	return cmd
}
