package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/units"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Verify every checksum, and name what is lost",
		Long:  "Verify the log, the catalog and every block on the gateway. The exit code is 1 if there is any problem.",
		Example: `  edgelog check
  edgelog check --cold-data`,
		Args: cobra.NoArgs,
	}
	params := addParams(cmd, api.CheckParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var result api.CheckResult
		err := call(cmd, http.MethodPost, "check", params, &result)
		switch {
		case err != nil:
		case format.isJSON():
			err = printJSON(result)
		default:
			err = printf("%s", checkReport(result))
		}
		if result.Unchecked > 0 {
			notef("Not checked: %s in the cold tier. --cold-data downloads and checks those too.", units.Count(result.Unchecked, "segment"))
		}
		if err == nil && len(result.Problems) > 0 {
			return errFailed
		}
		return err
	}
	return cmd
}

func checkReport(result api.CheckResult) string {
	verdict := "no problems."
	if len(result.Problems) > 0 {
		verdict = units.Count(len(result.Problems), "problem") + ".\n" + strings.Join(result.Problems, "\n")
	}
	return "Checked " + units.Count(result.Records, "record") + ", " + units.Count(result.Blocks, "block") +
		" and " + units.Count(result.Segments, "segment") + ": " + verdict
}
