package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
)

func tailCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tail [TEXT...]",
		Short: "Show the last few records, then new ones as they come",
		Long: `Show the last few records that match, then each new one in order of arrival, until Ctrl-C.

A tail never slows the writers. If it falls far behind, it skips to the present, standard error
says so, and the exit code is 3.`,
		Example: `  edgelog tail --device pump-7
  edgelog tail timeout --level warn -n 50
  edgelog tail --view pumps
  edgelog tail -n 0 -o json | jq .fields.rssi`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.TailParams)
	addBucketFlags(cmd, params)
	cmd.Flags().BoolP("follow", "f", true, "")
	_ = cmd.Flags().MarkHidden("follow") // accepted for users who are used to tail(1)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		out, err := prepareSearch(cmd, api.TailParams, params, words, api.NewTail(time.Now()))
		if err != nil {
			return err
		}
		ctx, stop := untilStopped(cmd.Context())
		defer stop()
		ctx, unread := context.WithCancel(ctx)
		defer unread()
		go onReaderGone(unread)
		return withClient(cmd, existing, func(c *client.Client) error {
			var outcome error
			err := c.Tail(ctx, params, out, func(gap string) { outcome = reportGaps([]string{gap}) })
			if ctx.Err() != nil {
				return outcome
			}
			return err
		})
	}
	return cmd
}

// onReaderGone waits until nothing reads standard output. Otherwise 'tail | grep -m1 boot' would
// end only with the next record, which may never come.
func onReaderGone(do func()) {
	out := []unix.PollFd{{Fd: int32(unix.Stdout)}} // with no events, only a failure ends the wait
	for {
		if _, err := unix.Poll(out, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	if out[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
		do()
	}
}
