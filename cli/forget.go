package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/store"
)

func forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget URL",
		Short: "Give up a cold tier that is gone for good",
		Long: `Stop looking for records in a bucket that was deleted or on a disk that has died, so that answers
are complete again. Records that are also on the gateway stay, and are uploaded anew.

Nothing in the tier is touched, and a tier that can be reached is refused. In a folder that has a
new disk, only the objects of the earlier disks are given up.`,
		Example: `  edgelog forget file:///mnt/usb/logs
  edgelog forget 's3://logs/edge?region=eu-west-1' --yes`,
		Args: cobra.ExactArgs(1),
	}
	params := addParams(cmd, api.ForgetParams)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params.Set("cold", args[0])
		var request api.Forget
		if err := decodeFlags(api.ForgetParams, params, &request); err != nil {
			return err
		}
		var lost store.Removal
		if err := call(cmd, http.MethodPost, "forget", params, &lost); err != nil {
			return err
		}
		records := "any records that are only there"
		if lost.Records > 0 {
			records = removed(lost)
		}
		if !request.Yes {
			return usagef("this would give up %s: add --yes to go ahead", records)
		}
		return printf("Gave up %s, and %s.", request.ColdURL, records)
	}
	return cmd
}
