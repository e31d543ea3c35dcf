package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// announceReady tells systemd, if it started this process, that serve is up. It then feeds the
// watchdog for as long as ping returns, and says when ctx ends that serve is stopping.
func announceReady(ctx context.Context, ping func(), log *slog.Logger) {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			log.Warn("cannot notify systemd", "error", err)
		}
	}
	notify(daemon.SdNotifyReady)
	context.AfterFunc(ctx, func() { notify(daemon.SdNotifyStopping) })

	patience, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		log.Warn("cannot feed systemd's watchdog", "error", err)
	}
	if patience == 0 {
		return
	}
	go func() {
		for {
			ping()
			notify(daemon.SdNotifyWatchdog)
			select {
			case <-time.After(patience / 3):
			case <-ctx.Done():
				return
			}
		}
	}()
}
