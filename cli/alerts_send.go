package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
)

func alertsSendCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "send NOTIFIER",
		Short: "Send a test alert to a notifier",
		Long: `Send a made-up alert named "test" to one notifier, and say whether it was taken.
It is tried once, goes ahead of any alerts that wait, and is not stored.`,
		Example: "  edgelog alerts send ops",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var trial api.TrialAlert
			if err := call(cmd, http.MethodPost, "alerts/send", url.Values{"notifier": args}, &trial); err != nil {
				return err
			}
			return printf("Sent a test alert to %s (%s).", trial.Notifier, trial.To)
		},
	}
}
