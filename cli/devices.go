package cli

import (
	"bufio"
	"cmp"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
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
	cmd.AddCommand(devicesRetireCommand())
	params := addParams(cmd, api.DevicesParams)
	addBucketFlags(cmd, params)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := decodeFlags(api.DevicesParams, params, &api.Devices{}); err != nil {
			return err
		}
		table := deviceTable{out: bufio.NewWriter(os.Stdout)}
		emit := table.add
		if format.isJSON() {
			emit = func(d *api.Device) error { return printJSON(d) }
		}
		var end api.End
		err := withClient(cmd, existing, func(c *client.Client) (err error) {
			end, err = c.Devices(cmd.Context(), params, emit)
			return err
		})
		if err == nil && !format.isJSON() {
			err = table.printHeld()
		}
		if err = cmp.Or(err, table.out.Flush()); err != nil {
			return err
		}
		return reportGaps(end.Incomplete)
	}
	return cmd
}

// alignedDevices is how many rows are held back at a time. Later rows may widen the columns.
const alignedDevices = 20_000

// A deviceTable prints devices as they come.
type deviceTable struct {
	out         *bufio.Writer
	aligner     output.Aligner
	held        [][]string
	hasGateways bool
	hasHeader   bool
}

func (t *deviceTable) add(d *api.Device) error {
	t.hasGateways = d.Gateway != ""
	t.held = append(t.held, []string{d.Gateway, d.ID, cmp.Or(d.Type, "-"), localTime(d.First), localTime(d.Last),
		strconv.FormatInt(d.Records, 10), strconv.FormatInt(d.Errors, 10)})
	if len(t.held) < alignedDevices {
		return nil
	}
	return t.printHeld()
}

func (t *deviceTable) printHeld() error {
	rows, firstColumn := t.held, 1
	if t.hasGateways {
		firstColumn = 0
	}
	if !t.hasHeader {
		rows = slices.Insert(rows, 0, []string{"GATEWAY", "DEVICE", "TYPE", "FIRST", "LAST", "RECORDS", "ERRORS"})
	}
	t.held, t.hasHeader = nil, true
	for _, row := range rows {
		t.aligner.Fit(row[firstColumn:])
	}
	for _, row := range rows {
		if _, err := t.out.Write(t.aligner.Append(t.out.AvailableBuffer(), row[firstColumn:])); err != nil {
			return err
		}
	}
	return nil
}
