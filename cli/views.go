package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
)

func viewsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "views",
		Short: "List the views, which 'query --view' shows",
		Long: `List the views. A view picks records, and labels and translates their fields:

  [views.pumps]
  title  = "Pumps"
  where  = "type = 'pump'"
  layout = "columns"    # a table; "rows" gives each record a card
  fields = [
    { label = "Pressure", field = "bar", unit = "bar", decimals = 1 },
    { label = "Fault", field = "fault", lookup = { csv = "faults.csv", key = "code", value = "text" } },
    { label = "Place", field = "device", lookup = { stream = "assets", key = "id", value = "place" } },
    { label = "Mode", field = "mode", enum = { 0 = "Off", 1 = "Automatic" } },
    { label = "State", field = "state", flags = { 0 = "Running", 3 = "Dry" } },
    { label = "Range", template = "{min} to {max}" },
    { label = "Order", field = "order", http = { url = "http://erp.example/orders/{value}", value = "title" } },
    { label = "Change", diff = { before = "old", after = "new" } },
  ]

A value that cannot be translated is shown as it is, followed by (?).`,
		Example: `  edgelog views
  edgelog query --view pumps --since 2h`,
		Args: cobra.NoArgs,
	}
	format := addReportFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var list api.ViewList
		if err := call(cmd, http.MethodGet, "views", nil, &list); err != nil {
			return err
		}
		if format.isJSON() {
			return printJSONLines(list.Views)
		}
		if len(list.Views) == 0 {
			notef("There are no views: 'edgelog help views' shows how to add one.")
			return nil
		}
		rows := [][]string{{"VIEW", "TITLE", "FIELDS"}}
		for _, v := range list.Views {
			var labels []string
			for _, f := range v.Fields {
				labels = append(labels, f.Label)
			}
			rows = append(rows, []string{v.Name, v.Title, strings.Join(labels, ", ")})
		}
		return printTable(rows)
	}
	return cmd
}
