package cli

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"edgelog/compact"
	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/text/units"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [FILE...]",
		Short: "Forecast the flash, bucket, uplink and cost that a load needs",
		Long: `Measure what a record takes, and forecast a rate of them. Sample files are really stored, in a scratch
folder, with the configuration's rules and the reading flags of 'ingest'. With no file, it measures the
data folder. Prices come from [cost] in the configuration.`,
		Example: `  edgelog plan --retention 1y
  edgelog plan sample.jsonl.gz --rate 200/s --hot-window 7d --retention 2y
  edgelog plan console.log --format text --rate 1GB/d -o json`,
	}
	params := addParams(cmd, api.PlanParams)
	reading := addParams(cmd, readingParams("stream"))
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if err := decodeFlags(api.PlanParams, params, &api.PlanRequest{}); err != nil {
			return err
		}
		var plan api.Plan
		switch {
		case len(paths) > 0:
			err = planSample(cmd, paths, reading, params, &plan)
		case len(reading) > 0:
			err = usagef("those flags say how to read a sample: name its file")
		default:
			err = call(cmd, http.MethodGet, "plan", params, &plan)
		}
		if err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(plan)
		}
		return printTables(plan.Notes, planRows(plan))
	}
	return cmd
}

// readingParams are those of ingest that say how to read a file, less some that a command has of its own.
func readingParams(without ...string) api.Params[api.Ingest] {
	return api.IngestParams.Without("idempotency_key").Without(without...)
}

// planSample stores files in a scratch folder, and plans from that.
func planSample(cmd *cobra.Command, paths []string, reading, params url.Values, plan *api.Plan) (err error) {
	if cmd.Flag("server").Changed {
		return usagef("a sample is measured on this machine: leave out --server, or the file")
	}
	passZone(reading)
	if params.Has("stream") {
		reading.Set("stream", params.Get("stream"))
	}
	if err := decodeFlags(api.IngestParams, reading, &api.Ingest{}); err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	scratch, err := makeScratch("plan")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if err := cmd.Flags().Set("data", scratch); err != nil {
		return err
	}
	return withClient(cmd, existing, func(c *client.Client) error {
		job := &ingestJob{client: c, params: reading, progress: newProgress(paths)}
		job.read = job.send
		if err := job.readAll(ctx, paths); err != nil {
			return err
		}
		if job.summary.Accepted == 0 {
			return errors.New("the sample has no records")
		}
		if err := c.Call(ctx, http.MethodPost, "compact", nil, new(compact.CompactResult)); err != nil {
			return err
		}
		return c.Call(ctx, http.MethodGet, "plan", params, plan)
	})
}

func planRows(p api.Plan) [][]string {
	s, currency := p.Sample, p.Cost.Currency
	saving := "~" + money(p.Saving, currency) + " a month"
	if p.AllHotCost > 0 {
		saving += fmt.Sprintf(" (%.0f%%)", 100*p.Saving/p.AllHotCost)
	}
	if strings.HasPrefix(saving, "~-") {
		saving = "none: the cold tier costs ~" + money(-p.Saving, currency) + " a month more, but needs the smaller flash"
	}
	return slices.Concat([][]string{
		{"Sample", fmt.Sprintf("%s, each ~%.0f bytes as sent, %.1f hot and %.1f cold", units.Count(s.Records, "record"), s.RawBytes, s.HotBytes, s.ColdBytes)},
		{"Rate", fmt.Sprintf("%s records a second, %s a day", humanize.Commaf(math.Round(p.Rate*1000)/1000), humanize.Comma(int64(p.Rate*86400+0.5)))},
		{"Kept", p.HotWindow + " hot, " + p.Retention + " in all"},
		nil,
		{"Flash", "~" + units.FormatSize(p.FlashBytes)},
		{"Bucket", "~" + units.FormatSize(p.BucketBytes)},
		{"Uplink", "~" + units.FormatSize(p.UplinkBytes) + " a month"},
	}, costRows("Cost a month", p.Cost), [][]string{
		nil,
		{"All hot", "~" + units.FormatSize(p.AllHotBytes) + " of flash, ~" + money(p.AllHotCost, currency) + " a month"},
		{"Saving", saving},
	})
}
