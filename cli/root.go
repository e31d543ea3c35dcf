// Package cli is the command line: one command a file.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe becomes an error, so the folder is closed properly
	adoptZone()

	root := Root()
	root.SetErr(stderr)
	root.SetFlagErrorFunc(suggestFlag)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		return refuseRepeats(cmd, os.Args[1:])
	}
	cmd, err := root.ExecuteC()
	if err != nil && !started {
		err = usageError{err}
	}
	return report(cmd, err)
}

// Root is the tree of commands, from which the reference and the man pages are made too.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "edgelog",
		Short: "A log database for IoT gateways",
		Long: `edgelog keeps the logs of a gateway's devices, answers questions about them on the spot,
and moves old records to S3, OSS or a folder. Commands work whether or not 'serve' is running.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done in part.`,
		Example: `  edgelog ingest pump.jsonl
  edgelog query timeout --device 'pump-*' --since 2h
  edgelog serve --cold 's3://logs/edge?endpoint=https://minio.example.com'`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	addSettings(flags, "data", "ca-file")
	flags.String("config", "", "read settings from this TOML `FILE` (see 'edgelog help config')")
	flags.String("server", "", "use the gateway at this `URL` in place of a local folder")
	_ = root.MarkPersistentFlagDirname("data")

	cobra.EnableCommandSorting = false
	addGroup(root, "Start:", demoCommand(), serveCommand(), ingestCommand(), profilesCommand())
	addGroup(root, "Ask:", queryCommand(), tailCommand(), patternsCommand(), sqlCommand(), devicesCommand(), historyCommand(), viewsCommand())
	addGroup(root, "Tell people:", alertsCommand())
	addGroup(root, "Look after the gateway:", statusCommand(), withAgainst(checkCommand()), compactCommand(), deleteCommand(),
		usageCommand(), planCommand(), configCommand())
	addGroup(root, "Cold tier and fleet:", flushCommand(), warmCommand(), exportCommand(), hubCommand(), gatewaysCommand(), restoreCommand(), keygenCommand(), forgetCommand())
	root.AddCommand(benchCommand(), versionCommand())
	addHubFlags(root)
	refuseUnknownTopics(root)
	return root
}

// addGroup lists commands under a heading of their own in the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// refuseUnknownTopics makes cobra's own commands fail on a wrong word. They would print help and
// exit with 0, even into a completion file.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Short, cmd.Example = "Explain a command, with its flags and examples", "  edgelog help query"
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.Short, cmd.Example = "Print a script that completes commands, devices, streams and views", "  source <(edgelog completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = "  edgelog completion " + shell.Name()
			}
			cmd.RunE = func(*cobra.Command, []string) error { return usagef("name a shell: bash, fish, powershell or zsh") }
		}
	}
}

// untilStopped gives a context that ends on Ctrl-C or SIGTERM. A second signal kills the process.
func untilStopped(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
