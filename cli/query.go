package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/client"
	"edgelog/internal/output"
)

func queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query [TEXT...]",
		Short: "Search the records, newest first",
		Long: `Search the records of every tier, newest first.

Each TEXT must occur in a record's message or in one of its values, in any letter case.
If the answer lacks anything, standard error says what, and the exit code is 3.`,
		Example: `  edgelog query --device pump-7
  edgelog query timeout --level error --since 2h
  edgelog query --field net.ip=10.0.1.15 --not heartbeat -o json
  edgelog query --since 2026-12-29 --until 2026-12-30 --forward --limit 0 -o raw > day.log`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.QueryParams)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		params["q"] = words
		passZone(params)
		if !params.Has("output") {
			params.Set("output", string(output.Text))
		}
		q := api.NewQuery(time.Now())
		if err := decodeFlags(api.QueryParams, params, q); err != nil {
			return err
		}
		out := stdout()
		if q.Format == output.Text && canDraw(os.Stdout) && os.Getenv("NO_COLOR") == "" {
			params.Set("color", "true")
			out = os.Stdout // text comes escaped, but for its colours
		}
		return withClient(cmd, existing, func(c *client.Client) error {
			records, end, err := c.Query(cmd.Context(), params, q.Limit, out)
			if err != nil {
				return err
			}
			if end.Next != "" {
				notef("There are more records: add --cursor %s", end.Next)
			} else if records == 0 && isTerminal(os.Stdout) {
				notef("No records match.")
			}
			return reportGaps(end.Incomplete)
		})
	}
	return cmd
}
