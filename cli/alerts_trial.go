package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

func alertsTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test RULE",
		Short: "Say what a rule would have raised",
		Long: `Run a rule over the stored records of the last day, or since --since, as if each had arrived at its own time.
Nothing is stored or sent. The rule is read from the configuration file as it is now, so you can test
a change before you reload it. With --server it is the server's, unless you also give --config.`,
		Example: `  edgelog alerts test freezer-warm --since 7d
  edgelog alerts test freezer-warm --since 7d --for 30m`,
		Args: cobra.ExactArgs(1),
	}
	params := addParams(cmd, api.AlertTestParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		passZone(params)
		params.Set("rule", args[0])
		if err := decodeFlags(api.AlertTestParams, params, api.NewAlertTest(time.Now())); err != nil {
			return err
		}
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		if spec, isLocal := cfg.Alerts[args[0]]; isLocal && (serverAddress(cmd) == "" || cmd.Flag("config").Changed) {
			text, err := json.Marshal(spec)
			if err != nil {
				return err
			}
			params.Set("spec", string(text))
		}
		var result api.AlertTestResult
		if err := call(cmd, http.MethodGet, "alerts/test", params, &result); err != nil {
			return err
		}
		reportNotes(result.Notes)
		if result.Total > len(result.Events) {
			reportNote(fmt.Sprintf("these are the first %d of %d notifications: --limit shows more", len(result.Events), result.Total))
		}
		span := "from " + localTime(result.Since) + " to " + localTime(result.Until)
		err = printEvents(result.Events, false, format, "It would not have fired "+span+".")
		if err == nil && result.Fired > 0 && !format.isJSON() {
			err = printf("\nIt would have fired %s %s.", units.Count(result.Fired, "time"), span)
		}
		return cmp.Or(err, reportGaps(result.Incomplete))
	}
	return cmd
}
