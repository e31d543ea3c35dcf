package cli

import (
	"cmp"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/alert/event"
	"edgelog/internal/api"
)

func alertsHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List when alerts fired and were resolved, newest first",
		Example: `  edgelog alerts history --since 7d
  edgelog alerts history --rule crash --records`,
		Args: cobra.NoArgs,
	}
	params := addParams(cmd, api.AlertHistoryParams)
	addBucketFlags(cmd, params)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		passZone(params)
		if err := decodeFlags(api.AlertHistoryParams, params, api.NewAlerts(time.Now())); err != nil {
			return err
		}
		var history api.AlertHistory
		if err := call(cmd, http.MethodGet, "alerts/history", params, &history); err != nil {
			return err
		}
		if history.Next != "" {
			reportNote("there are more: add --cursor " + history.Next)
		}
		return cmp.Or(printEvents(history.Alerts, history.IsFleet, format, "No alert has fired."), reportGaps(history.Incomplete))
	}
	return cmd
}

func printEvents(events []event.Event, isFleet bool, format *reportFormat, ifNone string) error {
	if format.isJSON() {
		return printJSONLines(events)
	}
	return printAlerts(events, isFleet, "TIME", func(e *event.Event) time.Time { return e.Time }, ifNone)
}
