package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"edgelog/compact"
	"edgelog/internal/api"
	"edgelog/internal/text/units"
	"edgelog/store"
)

func flushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flush",
		Short: "Move old records to the cold tier now",
		Long: `Move the records that are older than the hot window to the cold tier. A local copy goes only
after its upload is verified, and queries still find the records. A stream with a tier of its own
goes there, whatever --cold says. Objects that have expired are deleted too.

The bucket's keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or from the keys file
in the configuration. If 'serve' is running, it does the work, with its own keys.`,
		Example: `  edgelog flush --cold 's3://logs/edge?endpoint=https://minio.example.com'
  edgelog flush --cold 'oss://logs/edge?region=cn-hangzhou' --older-than 7d
  edgelog flush --cold file:///mnt/usb/logs --older-than 0s`,
		Args: cobra.NoArgs,
	}
	addSettings(cmd.Flags(), "cold")
	params := addParams(cmd, api.FlushParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := passColdSettings(cmd, params); err != nil {
			return err
		}
		if err := decodeFlags(api.FlushParams, params, &compact.FlushOptions{}); err != nil {
			return err
		}
		var result compact.FlushResult
		if err := call(cmd, http.MethodPost, "flush", params, &result); err != nil {
			return err
		}
		switch {
		case format.isJSON():
			return printJSON(result)
		case result.Segments == 0:
			return printf("Nothing on the gateway is old enough to move. '--older-than 0s' moves everything.")
		}
		return printf("Moved %s (%s) to %s.",
			units.Count(result.Records, "record"), inSegments(result.Bytes, result.Segments), result.ColdURL)
	}
	return cmd
}

// passColdSettings adds this command's cold-tier settings to the request, since the process that holds the
// folder may have others. A remote gateway gets only the flag, as this machine's configuration is not its own.
func passColdSettings(cmd *cobra.Command, params url.Values) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	local := serverAddress(cmd) == ""
	if tier := cfg.ColdURL(); tier != "" && (local || cmd.Flag("cold").Changed) {
		params.Set("cold", tier)
	}
	for name, stream := range cfg.Streams {
		if name != store.DefaultStream && stream.HotWindow.Span != 0 {
			return nil // a stream has a hot window of its own, so no one age fits all
		}
	}
	if window := cfg.HotWindow(); local && window != compact.DefaultHotWindow && !params.Has("older_than") {
		params.Set("older_than", window.String())
	}
	return nil
}
