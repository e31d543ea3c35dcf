package cli

import (
	"os"

	"github.com/spf13/cobra"

	"edgelog/internal/text/output"
)

func profilesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profiles [NAME]",
		Short: "List the kinds of record that are known by their keys, or print one as TOML",
		Long: `List the profiles, in the order in which they are tried. A profile says how to recognise the records
of one program, and which of their keys give the time, the device and the other parts.

With a NAME, print that profile as TOML. Copy it into the configuration to change it, or to start your own.`,
		Example: `  edgelog profiles
  edgelog profiles things-stack`,
		Args: cobra.MaximumNArgs(1),
	}
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		if len(names) == 1 {
			found, err := cfg.ProfileSet().Find(names[0])
			if err != nil {
				return usageError{err}
			}
			_, err = output.Escaping(os.Stdout).Write(found.TOML())
			return err
		}
		type entry struct {
			Name        string `json:"name"`
			BuiltIn     bool   `json:"built_in"`
			Description string `json:"description,omitempty"`
		}
		var entries []entry
		rows := [][]string{{"PROFILE", "READS"}}
		for _, p := range cfg.ProfileSet().All {
			entries, rows = append(entries, entry{p.Name, p.IsBuiltIn, p.Description}), append(rows, []string{p.Name, p.Description})
		}
		if format.isJSON() {
			return printJSONLines(entries)
		}
		return printTable(rows)
	}
	return cmd
}
