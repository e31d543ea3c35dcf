package cli

import (
	"io"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/text/output"
)

func queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query [TEXT...]",
		Short: "Search the records, newest first",
		Long: `Search the records of every tier, newest first.

Each TEXT must occur in a record's message or in one of its values, in any letter case.
If the answer lacks anything, standard error says what, and the exit code is 3.`,
		Example: `  edgelog query --device pump-7
  edgelog query timeout --level error --since 2h
  edgelog query panic -B 20
  edgelog query --view pumps --since today
  edgelog query --level warn --collapse 30s
  edgelog query --field net.ip=10.0.1.15 --not heartbeat -o json
  edgelog query --since 2026-12-29 --until 2026-12-30 --forward --limit 0 -o raw > day.log`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.QueryParams)
	addBucketFlags(cmd, params)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		q := api.NewQuery(time.Now())
		out, err := prepareSearch(cmd, api.QueryParams, params, words, q)
		if err != nil {
			return err
		}
		return printList(cmd, list{"query", "records", params, q.Limit}, out)
	}
	return cmd
}

// A list is a request to a route that answers a page at a time.
type list struct {
	route, items string
	params       url.Values
	limit        int
}

func printList(cmd *cobra.Command, l list, out io.Writer) error {
	return withClient(cmd, existing, func(c *client.Client) error {
		count, end, err := c.List(cmd.Context(), l.route, l.params, l.limit, out)
		if err != nil {
			return err
		}
		reportNotes(end.Notes)
		if end.Next != "" {
			notef("There are more %s: add --cursor %s", l.items, end.Next)
		} else if count == 0 && isTerminal(os.Stdout) {
			notef("No %s match.", l.items)
		}
		return reportGaps(end.Incomplete)
	})
}

// prepareSearch completes the parameters of a command that prints records, and says where to print.
func prepareSearch(cmd *cobra.Command, table api.Params[api.Query], params url.Values, words []string, q *api.Query) (io.Writer, error) {
	if !params.Has("output") {
		params.Set("output", string(output.Text))
	}
	if err := decodeSearch(table, params, words, q); err != nil {
		return nil, err
	}
	if q.Format == output.Text && isTerminal(os.Stdout) { // in a pipe, a record stays one line for grep
		params.Set("unfold", "true")
	}
	mayBeRelayed := q.ViewName != "" && namedGateways(cmd) != nil // and a gateway's own text is not trusted with the terminal
	if q.Format == output.Text && !mayBeRelayed && canDraw(os.Stdout) && os.Getenv("NO_COLOR") == "" {
		params.Set("color", "true")
		return os.Stdout, nil // text comes escaped, but for its colours
	}
	if q.Format == output.Raw && !isTerminal(os.Stdout) {
		return os.Stdout, nil // byte for byte
	}
	return stdout(), nil
}
