package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"edgelog/internal/config"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check or show the settings",
		Long: `A flag beats its EDGELOG_* variable, which beats the file. The file is the one that --config or
EDGELOG_CONFIG names, else ` + config.DefaultFile + ` if it exists. This one will do for a start:

  disk = "2GiB"

  [cold.default]
  url = "s3://logs/edge?endpoint=https://minio.example.com"

  [streams.logs]
  hot_window = "7d"
  retention  = "1y"

These are all the tables and their keys. Each table is optional; configuration.md in the manual explains them.

` + listKeys(),
		Example: `  edgelog config check --config edgelog.toml
  edgelog config show`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("say 'config check' or 'config show'") },
	}
	cmd.AddCommand(
		&cobra.Command{Use: "check", Short: "Say whether serve would accept the settings",
			Example: "  edgelog config check\n  edgelog config check --config edgelog.toml", Args: cobra.NoArgs, RunE: checkConfig},
		&cobra.Command{Use: "show", Short: "Print the settings in force, as TOML",
			Example: "  edgelog config show", Args: cobra.NoArgs, RunE: showConfig},
	)
	return cmd
}

// listKeys gives each table a line, or several where one would be too wide.
func listKeys() string {
	const indent, width = 31, 110
	var lines []string
	for _, table := range config.Tables() {
		line, words := "  "+cmp.Or(table.Header, "At the top"), table.Keys
		if table.Like != "" {
			words = []string{"(as " + table.Like + ")"}
		}
		for _, word := range words {
			if len(line)+len(word) >= width {
				lines, line = append(lines, line), ""
			}
			line = fmt.Sprintf("%-*s %s", indent, line, word)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func checkConfig(cmd *cobra.Command, _ []string) error {
	cfg, _, err := loadServeConfig(cmd)
	if err != nil {
		return err
	}
	for _, question := range cfg.Questions() {
		notef("edgelog: warning: %s", question)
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
