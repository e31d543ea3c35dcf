package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// announceReady tells systemd, if it started this process, that serve is up. Until ctx ends, it then
// feeds the watchdog each time that ping returns.
func announceReady(ctx context.Context, ping func(), log *slog.Logger) (announceStop func()) {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			log.Warn("cannot notify systemd", "error", err)
		}
	}
	notify(daemon.SdNotifyReady)
	announceStop = func() { notify(daemon.SdNotifyStopping) }

	patience, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		log.Warn("cannot feed systemd's watchdog", "error", err)
	}
	if patience == 0 {
		return announceStop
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
	return announceStop
}
