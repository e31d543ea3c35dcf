package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Verify every checksum, and name what is lost",
		Long: `Verify the log, the catalog and every block on the gateway. The exit code is 1 if there is any problem.

--repair replaces a damaged copy with a sound one, or else rewrites it without the blocks that cannot
be read. It lists what is lost, and from then on answers no longer say that they lack it. Damaged
files are kept in the data folder's damaged/. The exit code is then 3 if records were lost, and 1 if
a problem is left.`,
		Example: `  edgelog check
  edgelog check --cold-data
  edgelog check --repair`,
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
		switch {
		case err != nil:
			return err
		case len(result.Problems) > 0:
			if !cmd.Flag("repair").Changed && !slices.ContainsFunc(result.Problems, isDenial) {
				notef("'edgelog check --repair' saves what can be read.")
			}
			return errFailed
		case len(result.Lost) > 0:
			return errPartial
		}
		return nil
	}
	return cmd
}

func checkReport(result api.CheckResult) string {
	var report strings.Builder
	list := func(label string, lines []string) {
		for _, line := range lines {
			report.WriteString(label + output.Escape(withAdvice(line)) + "\n")
		}
	}
	list("Repaired: ", result.Repaired)
	list("Accepted: ", result.Lost)
	verdict := "no problems"
	if len(result.Problems) > 0 {
		verdict = units.Count(len(result.Problems), "problem")
	}
	fmt.Fprintf(&report, "Checked %s, %s and %s: %s.\n",
		units.Count(result.Records, "record"), units.Count(result.Blocks, "block"), units.Count(result.Segments, "segment"), verdict)
	list("", result.Problems)
	return strings.TrimSuffix(report.String(), "\n")
}
