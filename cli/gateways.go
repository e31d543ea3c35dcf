package cli

import (
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"edgelog/cold"
	"edgelog/internal/text/units"
)

func gatewaysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gateways [NAME]",
		Short: "List the gateways of a hub with their health, or those in a bucket",
		Long: `List all the gateways, or those that NAME picks. At a hub, this shows each one's connection, release,
configuration, backlog of uploads, problems and firing alerts.

With --cold it lists those that have objects in a bucket, with their size and newest upload. That needs only read-only
keys and no data folder, and downloads no object.

A gateway is marked as stopped once it has uploaded nothing for twice its usual pause, and at least a day.`,
		Example: `  edgelog gateways --server https://hub.example.com:9443
  edgelog gateways --cold 's3://logs/edge?endpoint=https://minio.example.com'
  edgelog gateways 'plant-*' --cold file:///mnt/usb/logs --silent 3d`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	addColdFlag(cmd)
	silent := cmd.Flags().String("silent", "", "only gateways with no connection, or no upload, in the last `DURATION`")
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		var silence time.Duration
		if *silent != "" {
			if silence, err = units.ParseDuration(*silent); err != nil {
				return usagef("--silent: %v", err)
			}
			silence = max(silence, 1)
		}
		if prefersHub(cmd) {
			return listHubGateways(cmd, names, silence, format)
		}
		cfg, err := loadBucketConfig(cmd)
		if err != nil {
			return err
		}
		objects, err := listBucket(cmd, cfg, append(names, "*")[0])
		if err != nil {
			return err
		}
		gateways := slices.DeleteFunc(cold.SumGateways(objects, time.Now(), silence), func(g cold.Gateway) bool { return silence > 0 && !g.Stopped })
		if format.isJSON() {
			return printJSONLines(gateways)
		}
		rows := [][]string{{"GATEWAY", "OBJECTS", "SIZE", "OLDEST", "NEWEST", "LAST UPLOAD", "STATE"}}
		for _, g := range gateways {
			rows = append(rows, gatewayRow(g))
		}
		return printTable(rows)
	}
	return cmd
}

func gatewayRow(g cold.Gateway) []string {
	state := "ok"
	if g.Stopped {
		state = "stopped"
	}
	return []string{g.Name, strconv.Itoa(g.Objects), units.FormatSize(g.Bytes), localTime(g.Oldest), localTime(g.Newest), localTime(g.LastUpload), state}
}
