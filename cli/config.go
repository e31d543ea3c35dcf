package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"edgelog/internal/config"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check or show the settings",
		Long: `A flag beats its EDGELOG_* variable, which beats the file. The file is the one that --config or
EDGELOG_CONFIG names, else ` + config.DefaultFile + ` if it exists. Every key is optional:

  data       = "/var/lib/edgelog"
  listen     = "127.0.0.1:9480"
  gateway    = "plant-7"
  memory     = "64MiB"
  disk       = "2GiB"
  when_full  = "refuse"  # or "drop-oldest"
  upload_rate = "100KiB/s"
  merge_rate  = "1MiB/s"
  token_file = "/etc/edgelog/token"

  [tokens.shippers]
  file   = "/etc/edgelog/shippers.token"
  rights = ["write"]     # or read, admin; a reader may be confined by views and devices

  [tls]
  cert_file = "/etc/edgelog/cert.pem"
  key_file  = "/etc/edgelog/key.pem"
  ca_file   = "/etc/edgelog/ca.pem"

  [[exports]]            # also format, stream and where
  to    = "s3://lake/logs?endpoint=https://minio.example.com"
  every = "1d"

  [cost]                 # for 'usage' and 'plan'; 'config show' lists every price
  budget     = 5
  uplink_gib = 2.5

  [cold.default]
  url       = "s3://logs/edge?endpoint=https://minio.example.com"
  keys_file = "/etc/edgelog/keys"

  [cold.archive]         # a tier for the streams that name it
  url           = "s3://audit/edge?region=eu-west-1"
  keys_file     = "/etc/edgelog/audit-keys"
  storage_class = "STANDARD_IA"

  [[schedule]]           # other rates for a part of the day
  from        = "08:00"
  until       = "20:00"
  upload_rate = "pause"

  [streams.audit]
  cold         = "archive"
  upload_after = "1h"
  retention    = "1y"

  [streams.settings.history]    # see 'edgelog help history'
  by = "user"

  [views.pumps]          # see 'edgelog help views'
  fields = [{ label = "Pressure", field = "bar", unit = "bar" }]

  [streams.logs]
  hot_window = "30d"
  index      = ["order_id"]`,
		Example: `  edgelog config check --config edgelog.toml
  edgelog config show`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("say 'config check' or 'config show'") },
	}
	cmd.AddCommand(
		&cobra.Command{Use: "check", Short: "Say whether serve would accept the settings", Args: cobra.NoArgs, RunE: checkConfig},
		&cobra.Command{Use: "show", Short: "Print the settings in force, as TOML", Args: cobra.NoArgs, RunE: showConfig},
	)
	return cmd
}

func checkConfig(cmd *cobra.Command, _ []string) error {
	cfg, _, err := loadServeConfig(cmd)
	if err != nil {
		return err
	}
	if cfg.File == "" {
		return printf("There is no %s, and the other settings are valid.", config.DefaultFile)
	}
	return printf("%s is valid.", cfg.File)
}

func showConfig(cmd *cobra.Command, _ []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	text, err := cfg.TOML()
	if err != nil {
		return err
	}
	return printf("%s", bytes.TrimSpace(text))
}
