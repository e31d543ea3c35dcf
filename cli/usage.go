package cli

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

const (
	shownDays     = 14
	shareBarWidth = 20
)

func usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show bytes and cost by tier, stream, device, field and day",
		Long: `Show where the bytes go, what crossed the uplink, and what the month will cost at the prices under
[cost] in the configuration. It makes no network call. A figure with ~ is an estimate.`,
		Example: `  edgelog usage
  edgelog usage --stream metering --top 30
  edgelog usage -o json | jq .cost.flag`,
		Args: cobra.NoArgs,
	}
	params := addParams(cmd, api.UsageParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := decodeFlags(api.UsageParams, params, &api.UsageRequest{}); err != nil {
			return err
		}
		var u api.Usage
		err := call(cmd, http.MethodGet, "usage", params, &u)
		switch {
		case err != nil:
		case format.isJSON():
			err = printJSON(u)
		default:
			err = printUsage(u)
		}
		if err != nil {
			return err
		}
		return reportGaps(u.Incomplete)
	}
	return cmd
}

func printUsage(u api.Usage) error {
	for i, f := range u.Fields {
		if len(u.Streams) > 1 {
			u.Fields[i].Name = f.Stream + ": " + f.Name
		}
	}
	shares := slices.Concat(shareRows("TIER", append(u.Tiers, u.Total), ""), shareRows("STREAM", u.Streams, ""),
		shareRows("NOISIEST DEVICE", u.Devices, "~"), shareRows("COSTLIEST FIELD", u.Fields, "~"),
		shareRows("DAY (UTC)", u.Days[max(0, len(u.Days)-shownDays):], "~"))
	bill := [][]string{
		{"Uploaded this month", units.FormatSize(u.Traffic.UploadedBytes) + " in " + units.Count(u.Traffic.WriteRequests, "write")},
		{"Downloaded", units.FormatSize(u.Traffic.DownloadedBytes) + " in " + units.Count(u.Traffic.ReadRequests, "read")},
	}
	bill = append(bill, costRows("Forecast for "+u.Cost.Month, u.Cost)...)
	if growth := u.Cost.Growth; growth != nil {
		bill = append(bill, riseRow("Stream that grew", growth.Stream))
		if growth.Field.Name != "" {
			bill = append(bill, riseRow("Field that grew", growth.Field))
		}
	}
	return printTables(u.Estimates, shares, bill)
}

// shareRows is a table with a bar for each row's bytes, which about marks as estimates.
func shareRows(title string, shares []api.Share, about string) [][]string {
	if len(shares) == 0 {
		return nil
	}
	rows, most := [][]string{{title, "RECORDS", "STORED", "AS SENT", "RATIO"}}, int64(1)
	for _, s := range shares {
		most = max(most, s.Bytes)
	}
	for _, s := range shares {
		row := []string{s.Name, humanize.Comma(s.Records), about + units.FormatSize(s.Bytes), "-", "-"}
		if s.RawBytes > 0 {
			row[3], row[4] = "~"+units.FormatSize(s.RawBytes), fmt.Sprintf("~%.1fx", s.Ratio)
		}
		if s.Bytes > 0 {
			row = append(row, strings.Repeat("#", int(math.Ceil(shareBarWidth*float64(s.Bytes)/float64(most)))))
		}
		rows = append(rows, row)
	}
	return append(rows, nil)
}

func riseRow(title string, rise api.Rise) []string {
	return []string{title, fmt.Sprintf("%s: ~%s a day this week, ~%s before", rise.Name, units.FormatSize(rise.Now), units.FormatSize(rise.Before))}
}
