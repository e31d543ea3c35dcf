package cli

import (
	"cmp"
	"net/http"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/output"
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
	addBucketFlags(cmd, params)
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
			printDevices = printJSONLines[api.Device]
		}
		if err := printDevices(list.Devices); err != nil {
			return err
		}
		return reportGaps(list.Incomplete)
	}
	return cmd
}

func printDeviceTable(devices []api.Device) error {
	first := 1 // of the columns
	if len(devices) > 0 && devices[0].Gateway != "" {
		first = 0
	}
	return output.WriteTable(os.Stdout, func(yield func([]string) bool) {
		more := yield([]string{"GATEWAY", "DEVICE", "TYPE", "FIRST", "LAST", "RECORDS", "ERRORS"}[first:])
		for i := 0; more && i < len(devices); i++ {
			d := &devices[i]
			more = yield([]string{d.Gateway, d.ID, cmp.Or(d.Type, "-"), localTime(d.First), localTime(d.Last),
				strconv.FormatInt(d.Records, 10), strconv.FormatInt(d.Errors, 10)}[first:])
		}
	})
}
