package cli

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/sql"
	"edgelog/internal/text/output"
)

const tableFormat output.Format = "table"

var sqlFormats = []string{string(tableFormat), string(output.JSON), string(output.CSV)}

func sqlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql STATEMENT",
		Short: "Answer a question in SQL",
		Long: `Answer a question in SQL, over every tier. A STATEMENT of - is read from standard input.

A stream is a table, and the default one is logs. The columns are ts, device, type, level, module,
msg, seq, received and every field; a missing one is NULL. 'DESCRIBE logs' lists them.

Aggregates: count, sum, avg, min, max, first, last, median, percentile, stddev, regr_slope.
Also: time_bucket, now, INTERVAL, regexp_extract, try_cast, OVER, JOIN, unnest, WITH, EXPLAIN.
For sensors: time_bucket_gapfill with locf and interpolate, time_weight, counter_agg and state_agg.`,
		Example: `  edgelog sql "SELECT device, count(*) FROM logs WHERE level >= 'error' GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
  edgelog sql --plot "SELECT time_bucket('5m', ts) AS t, type, avg(temp) FROM logs WHERE ts >= now() - INTERVAL '6 hours' GROUP BY t, type"
  edgelog sql "INSERT INTO logs (device, msg) VALUES ('pump-7', 'filter changed')"`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.SQLParams)
	addBucketFlags(cmd, params)
	formatName := cmd.Flags().StringP("output", "o", string(tableFormat), "print as this `FORMAT`: table, json or csv")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(sqlFormats, cobra.ShellCompDirectiveNoFileComp))
	plot := cmd.Flags().Bool("plot", false, "draw the numbers against the time in the first column")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var format output.Format
		if err := api.SetChoice(&format, *formatName, sqlFormats); err != nil {
			return usagef("--output: %v", err)
		}
		if *plot && format != tableFormat {
			return usagef("--plot draws in place of the rows, so it cannot go with --output %s", format)
		}
		passZone(params)
		if format == tableFormat {
			params.Set("zoned", "true")
		}
		if err := decodeFlags(api.SQLParams, params, &api.SQL{Query: api.NewQuery(time.Now())}); err != nil {
			return err
		}
		statement, err := statementOf(args)
		if err != nil {
			return err
		}
		writes, err := sql.Writes(statement)
		if err != nil {
			return usageError{err}
		}
		return withClient(cmd, access(writes), func(c *client.Client) error {
			result, err := c.SQL(cmd.Context(), statement, writes, params, sqlPrinter(format, *plot))
			if err != nil {
				return err
			}
			reportNotes(result.Notes)
			return reportGaps(result.Incomplete)
		})
	}
	return cmd
}

func statementOf(args []string) (string, error) {
	switch {
	case len(args) != 1:
		return "", usagef(`give one statement, in quotes: edgelog sql "SELECT count(*) FROM logs"`)
	case args[0] != "-":
		return args[0], nil
	}
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(os.Stdin, sql.MaxBytes+1))
	return text.String(), err
}

func sqlPrinter(format output.Format, plot bool) output.Rows {
	switch {
	case plot:
		width, _, err := term.GetSize(int(os.Stdout.Fd()))
		if err != nil || width == 0 {
			width = 80
		}
		return output.NewPlot(os.Stdout, width)
	case format == tableFormat:
		return output.NewTable(os.Stdout) // it escapes for itself
	}
	return output.NewLines(stdout(), format)
}
