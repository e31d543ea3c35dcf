package cli

import (
	"cmp"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/query/explore"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
)

func patternsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "patterns [TEXT...]",
		Short: "List the kinds of message, with counts, devices and an example",
		Long: `List the kinds of message among the records that match, commonest first. Numbers, hex and ids
are masked as <*>, but not the fault codes of errors. A record with no message has the kind of its
text fields. Under each kind is its newest record.`,
		Example: `  edgelog patterns --since 1h
  edgelog patterns --level error --device 'pump-*'
  edgelog patterns --new-since 24h`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.PatternsParams)
	addBucketFlags(cmd, params)
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		request := api.Patterns{Query: api.NewQuery(time.Now())}
		if err := decodeSearch(api.PatternsParams, params, words, &request); err != nil {
			return err
		}
		var list api.PatternList
		err := call(cmd, http.MethodGet, "patterns", params, &list)
		switch {
		case err != nil:
		case format.isJSON():
			err = printJSONLines(list.Patterns)
		case list.Kinds == 0:
			notef("No kinds of message match.")
		default:
			err = printPatternTable(list.Patterns, request.Zone)
		}
		if err != nil {
			return err
		}
		if list.Kinds > len(list.Patterns) {
			notef("These are the commonest of %s: add --limit 0 for all.", units.Count(list.Kinds, "kind"))
		}
		return reportGaps(list.Incomplete)
	}
	return cmd
}

// printPatternTable gives each kind two lines, which keeps the table narrow enough for a terminal.
func printPatternTable(patterns []explore.Pattern, zone *time.Location) error {
	return output.WriteTable(os.Stdout, func(yield func([]string) bool) {
		more := yield([]string{"COUNT", "DEVICES", "LEVEL", "FIRST, LAST", "PATTERN, EXAMPLE"})
		for i := 0; more && i < len(patterns); i++ {
			p := &patterns[i]
			first, last := p.First.In(zone).Format(time.RFC3339), p.Last.In(zone).Format(time.RFC3339)
			more = yield([]string{strconv.FormatInt(p.Count, 10), strconv.Itoa(p.Devices), cmp.Or(p.Level, "-"), first, cmp.Or(p.Text, "(no message)")}) &&
				yield([]string{"", "", "", last, "  " + p.Example.Device + ": " + cmp.Or(p.Example.Msg, p.Example.Fields)})
		}
	})
}
