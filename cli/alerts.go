package cli

import "github.com/spf13/cobra"

func alertsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "alerts",
		Short:   "Try the notifiers",
		Example: "  edgelog alerts send ops",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usagef("say 'alerts send NOTIFIER'") },
	}
	cmd.AddCommand(alertsSendCommand())
	return cmd
}
