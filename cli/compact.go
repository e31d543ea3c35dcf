package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"edgelog/compact"
	"edgelog/internal/text/units"
)

func compactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compact",
		Short:   "Seal and merge now, and return when done",
		Long:    "Seal the newest records into segments and merge small segments. 'serve' does this by itself.",
		Example: "  edgelog compact",
		Args:    cobra.NoArgs,
	}
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var result compact.CompactResult
		if err := call(cmd, http.MethodPost, "compact", nil, &result); err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(result)
		}
		return printf("Sealed %s and made %s: the gateway now holds %s.", units.Count(result.SealedRecords, "record"),
			units.Count(result.Merges, "merge"), inSegments(result.BytesAfter, result.SegmentsAfter))
	}
	return cmd
}
