package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/report/against"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
)

// withAgainst lets check compare source files with the store, in place of its usual work.
func withAgainst(cmd *cobra.Command) *cobra.Command {
	paths := cmd.Flags().StringArray("against", nil, "prove that every record of this `FILE` is stored; the flags below are then as for 'ingest'")
	reading := addParams(cmd, readingParams())
	limitParams := api.FilterParams.Only("cold_limit")
	limit := addParams(cmd, limitParams)
	cmd.Long += `

--against FILE looks for each of the file's records in every tier, and names the lines that are missing.
Give the flags that it was ingested with. The exit code is 3 if any is missing.`
	cmd.Example += "\n  edgelog check --against pump-*.jsonl.gz\n  edgelog check --against console.log --device esp32-kitchen"
	check, noArgs := cmd.RunE, cmd.Args
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, more []string) error {
		switch {
		case len(*paths) > 0 && (cmd.Flag("repair").Changed || cmd.Flag("cold-data").Changed):
			return usagef("--against verifies no checksums: run it apart from --repair and --cold-data")
		case len(*paths) > 0:
			passZone(reading)
			err := cmp.Or(decodeFlags(api.IngestParams, reading, &api.Ingest{}), decodeFlags(limitParams, limit, api.NewQuery(time.Now())))
			if err != nil {
				return err
			}
			return checkAgainst(cmd, append(*paths, more...), reading, limit)
		case len(reading)+len(limit) > 0 || noArgs(cmd, more) != nil:
			return usagef("to compare a file with what is stored, name it with --against")
		}
		return check(cmd, more)
	}
	return cmd
}

func checkAgainst(cmd *cobra.Command, paths []string, reading, limit url.Values) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	var result against.Result
	err = withClient(cmd, existing, func(c *client.Client) error {
		comparison, err := against.New(cfg.Data) // on a gateway, /tmp is RAM
		if err != nil {
			if comparison, err = against.New(""); err != nil {
				return noScratch(err)
			}
		}
		defer comparison.Close()
		job := &ingestJob{params: reading, again: true, progress: newProgress(nil)}
		job.read = func(_ context.Context, path string, input io.Reader, params url.Values) error {
			var options api.Ingest
			if err := decodeFlags(api.IngestParams, params, &options); err != nil {
				return err
			}
			options.Profiles = cfg.ProfileSet()
			return comparison.Read(inputName(path), input, cfg.StoreOptions(), options)
		}
		if err := job.readAll(cmd.Context(), paths); err != nil {
			return err
		}
		var end api.End
		if filter := comparison.Filter(); filter != nil {
			maps.Copy(filter, limit)
			if reading.Has("stream") {
				filter.Set("stream", reading.Get("stream"))
			}
			if end, err = c.Fingerprints(cmd.Context(), filter, comparison.Stored); err != nil {
				return err
			}
		}
		result, err = comparison.Finish()
		if result.Missing > 0 { // if nothing is missing, it does not matter what could not be read
			result.Incomplete = end.Incomplete
		}
		return err
	})
	switch {
	case err != nil:
	case cmd.Flag("output").Value.String() == string(output.JSON):
		err = printJSON(result)
	default:
		err = printf("%s", againstReport(result))
	}
	if err != nil || result.Missing == 0 {
		return err
	}
	if reportGaps(result.Incomplete) == nil && result.Missing == result.Records-result.Dropped {
		notef("If the file was ingested, give the same flags and configuration. Records that name no device are looked for under --device, or else the file's name.")
	}
	return errPartial
}

func againstReport(r against.Result) string {
	var report strings.Builder
	for _, gap := range r.Gaps {
		switch name := output.Escape(gap.File); {
		case gap.Refused != "":
			fmt.Fprintf(&report, "%s:%d: cannot be stored: %s\n", name, gap.First, output.Escape(gap.Refused))
		case gap.Records == 1:
			fmt.Fprintf(&report, "%s:%d: missing\n", name, gap.First)
		default:
			fmt.Fprintf(&report, "%s:%d-%d: %s missing\n", name, gap.First, gap.Last, units.Count(gap.Records, "record"))
		}
	}
	if r.Unlisted > 0 {
		fmt.Fprintf(&report, "... and %s\n", units.Count(r.Unlisted, "more record"))
	}
	fmt.Fprintf(&report, "Checked %s: %s missing.", units.Count(r.Records, "record"), humanize.Comma(r.Missing))
	if r.Duplicates > 0 {
		fmt.Fprintf(&report, " Not stored again: %s.", units.Count(r.Duplicates, "duplicate"))
	}
	if r.Dropped > 0 {
		fmt.Fprintf(&report, " Left out by drop_when: %s.", units.Count(r.Dropped, "record"))
	}
	return report.String()
}
