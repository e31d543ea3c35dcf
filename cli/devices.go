package cli

import (
	"cmp"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/output"
)

func devicesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the devices, with their first and last record, count and errors",
		Example: `  edgelog devices --sort errors | head
  edgelog devices --silent 1h
  edgelog devices --stream metering -o json`,
		Args: cobra.NoArgs,
	}
	params := addParams(cmd, api.DevicesParams)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := decodeFlags(api.DevicesParams, params, &api.Devices{}); err != nil {
			return err
		}
		var list api.DeviceList
		if err := call(cmd, http.MethodGet, "devices", params, &list); err != nil {
			return err
		}
		printDevices := printDeviceTable
		if format.isJSON() {
			printDevices = printDeviceLines
		}
		if err := printDevices(list.Devices); err != nil {
			return err
		}
		return reportGaps(list.Incomplete)
	}
	return cmd
}

func printDeviceTable(devices []api.Device) error {
	return output.WriteTable(os.Stdout, func(yield func([]string) bool) {
		more := yield([]string{"DEVICE", "TYPE", "FIRST", "LAST", "RECORDS", "ERRORS"})
		for i := 0; more && i < len(devices); i++ {
			d := &devices[i]
			more = yield([]string{
				d.ID, cmp.Or(d.Type, "-"), d.First.Local().Format(time.RFC3339), d.Last.Local().Format(time.RFC3339),
				strconv.FormatInt(d.Records, 10), strconv.FormatInt(d.Errors, 10),
			})
		}
	})
}

func printDeviceLines(devices []api.Device) error {
	for i := range devices {
		if err := printJSON(&devices[i]); err != nil {
			return err
		}
	}
	return nil
}
