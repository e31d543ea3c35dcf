package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

func devicesRetireCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retire ID...",
		Short: "Stop the alerts of devices that are gone for good",
		Long: `Resolve the alerts of some devices, and stop expecting records from them; * is any text.
Their records stay. A device that reports again is watched again.`,
		Example: `  edgelog devices retire door-12
  edgelog devices retire 'trial-*'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var result api.Retire
			if err := call(cmd, http.MethodPost, "devices/retire", url.Values{"device": args}, &result); err != nil {
				return err
			}
			return printf("Retired %s.", units.Count(result.Retired, "device"))
		},
	}
}
