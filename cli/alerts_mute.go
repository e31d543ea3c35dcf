package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"edgelog/internal/alert"
	"edgelog/internal/api"
)

func alertsMuteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mute [RULE]",
		Short: "Keep some alerts from the notifiers for a time",
		Long: `Mute the alerts of a rule, of a device, or of both; * is any text. They are still listed and kept in the
history. Those that still fire when the mute ends are sent then.`,
		Example: `  edgelog alerts mute freezer-warm --device freezer-3 --for 2h --reason defrosting
  edgelog alerts mute --device 'line-2-*' --for 3d
  edgelog alerts mute '*' --for 30m`,
		Args: cobra.MaximumNArgs(1),
	}
	params := addParams(cmd, api.MuteParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params["rule"] = args
		var request api.Mute
		if err := decodeFlags(api.MuteParams, params, &request); err != nil {
			return err
		}
		if request.Rule == "" && request.Device == "" {
			return usagef("name a rule or a --device; the rule '*' is all of them")
		}
		var mute alert.Mute
		if err := call(cmd, http.MethodPost, "alerts/mute", params, &mute); err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(mute)
		}
		return printf("Muted until %s. To end it sooner: edgelog alerts unmute %s", localTime(mute.Until), mute.ID)
	}
	return cmd
}

func alertsUnmuteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unmute ID",
		Short:   "End a mute, which 'edgelog alerts' lists",
		Example: "  edgelog alerts unmute k3v7q2xa",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var mute alert.Mute
			if err := call(cmd, http.MethodPost, "alerts/unmute", url.Values{"id": args}, &mute); err != nil {
				return err
			}
			return printf("The mute has ended.")
		},
	}
}
