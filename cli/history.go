package cli

import (
	"time"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/text/output"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [KEY]",
		Short: "List an entity's changes, field by field",
		Long: `List the changes of the entity that has this KEY, or of every entity, newest first.
A field is marked + if it was added, - if it was removed and ~ if it changed.

The configuration says which streams tell of changes, and how:

  [streams.settings.history]
  entity = "Settings"
  key    = "device"
  by     = "user"
  before = "before"    # with after; or snapshot = "state" for whole snapshots
  after  = "after"

A snapshot is compared with the entity's previous one, whether or not the filters match that.`,
		Example: `  edgelog history pump-7
  edgelog history --since 2h
  edgelog history order-1042 --stream orders --forward -o csv`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.HistoryParams)
	addBucketFlags(cmd, params)
	cmd.RunE = func(cmd *cobra.Command, key []string) error {
		if len(key) == 1 && key[0] == "" {
			return usagef("the key is empty: leave it out for the changes of every entity")
		}
		params["key"] = key
		passZone(params)
		if !params.Has("output") {
			params.Set("output", string(output.Text))
		}
		request := api.History{Query: api.NewQuery(time.Now())}
		if err := decodeFlags(api.HistoryParams, params, &request); err != nil {
			return err
		}
		return printList(cmd, list{"history", "changes", params, request.Limit}, stdout())
	}
	return cmd
}
