package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"edgelog/bench"
	"edgelog/bench/drive"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure this machine and its storage",
		Long: `Store and query made-up records, narrow and wide, sized to take about a minute on a small board.
Report speed, memory, flash writes and how long an SD card would last.

It runs a server of its own in a scratch folder on the data folder's storage, and removes it
afterwards. Your records are not touched, but a running 'serve' will lower the figures.
The card's life is a projection: set the assumptions from its data sheet.`,
		Example: `  edgelog bench
  edgelog bench --data /mnt/sd -o json
  edgelog bench --card-size 32GB --card-cycles 3000 --trickle-rate 5`,
		Args: cobra.NoArgs,
	}
	options := bench.Options{Card: bench.DefaultCard, Progress: func(step string) { notef("%s...", step) }}
	card, flags := &options.Card, cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&options.Records, "records", 0, "store `N` records (default as many as suit the machine)")
	addSettings(flags, "memory")
	format := addReportFormat(cmd)
	flags.Var((*sizeFlag)(&card.Bytes), "card-size", "assume a card of this `SIZE`")
	flags.Var((*positiveFlag)(&card.Cycles), "card-cycles", "assume that its cells last `N` erase cycles")
	flags.Var((*positiveFlag)(&card.Amplification), "card-amplification", "assume that it programs `N` bytes for each written")
	flags.Var((*sizeFlag)(&card.SyncBytes), "sync-cost", "assume that the file system adds this `SIZE` to each sync")
	flags.Var((*positiveFlag)(&card.BatchedRate), "batched-rate", "project for `N` records a second in batches")
	flags.Var((*positiveFlag)(&card.TrickleRate), "trickle-rate", "project for `N` records a second, one a request")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Records < 0 || card.Bytes == 0 {
			return usagef("--records and --card-size must be more than 0")
		}
		report, err := runBench(cmd, options)
		if err != nil {
			return err
		}
		report.Version = version()
		if format.isJSON() {
			return printJSON(report)
		}
		return report.WriteText(stdout())
	}
	return cmd
}

func runBench(cmd *cobra.Command, options bench.Options) (report bench.Report, err error) {
	if options.Edgelog, err = ownServer(cmd); err != nil {
		return report, err
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return report, err
	}
	if cfg.DataInRAM() {
		notef("edgelog: warning: %s is in RAM, so these are not the figures of flash: name a folder with --data", cfg.Data)
	}
	options.Data, options.Edgelog.Flags = cfg.Data, []string{fmt.Sprint("--memory=", cfg.Memory.Bytes)}

	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	report, err = bench.Run(ctx, options)
	if ctx.Err() != nil {
		return report, errInterrupted
	}
	return report, err
}

// ownServer runs this binary again, for a command that works in a scratch folder.
func ownServer(cmd *cobra.Command) (*drive.Edgelog, error) {
	if cmd.Flag("server").Changed {
		return nil, usagef("%s runs a server of its own, so it takes no --server", cmd.Name())
	}
	binary, err := os.Executable()
	return &drive.Edgelog{Binary: binary}, err
}
