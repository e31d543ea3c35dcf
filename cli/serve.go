package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	rights "edgelog/internal/access"
	"edgelog/internal/config"
	"edgelog/internal/folder"
	"edgelog/internal/server"
)

// stopGrace lets HTTP requests finish on SIGTERM, well within the time that init systems allow.
const stopGrace = 3 * time.Second

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the HTTP API and the background work",
		Long: `Take records and queries over HTTP, and seal, merge and upload in the background.

Listening on anything but loopback needs a token, from EDGELOG_TOKEN or --token-file.
SIGHUP reloads the configuration, and SIGTERM stops cleanly.`,
		Example: `  edgelog serve
  edgelog serve --cold file:///mnt/usb/logs --hot-window 7d
  edgelog serve --listen :9480 --token-file /etc/edgelog/token`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flag("server").Changed {
				return usagef("serve runs on a local folder: for its address, use --listen and not --server")
			}
			return serve(cmd)
		},
	}
	addSettings(cmd.Flags(), "listen", "gateway", "memory", "token-file", "cold", "hot-window")
	return cmd
}

// loadServeConfig also reads the files that the settings name, and refuses to expose the logs.
func loadServeConfig(cmd *cobra.Command) (cfg *config.Config, tokens rights.Tokens, err error) {
	if cfg, err = loadConfig(cmd); err != nil {
		return nil, nil, err
	}
	if _, err = cfg.Keys(); err != nil {
		return nil, nil, err
	}
	if tokens, err = cfg.Grants(); err != nil {
		return nil, nil, err
	}
	return cfg, tokens, requireToken(cfg.Listen.Address, tokens)
}

func requireToken(listen string, tokens rights.Tokens) error {
	if len(tokens) > 0 || server.IsLoopback(listen) {
		return nil
	}
	return usagef("listening on %s would open the logs to the network: set EDGELOG_TOKEN or --token-file, or listen on 127.0.0.1", listen)
}

func serve(cmd *cobra.Command) (err error) {
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)

	cfg, tokens, err := loadServeConfig(cmd)
	if err != nil {
		return err
	}
	if err := prepareFolder(cfg, creating); err != nil {
		return err
	}
	log := newLogger(slog.LevelInfo)
	holder, err := folder.Take(ctx, cfg, log)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, holder.Close()) }()

	listener, err := net.Listen("tcp", cfg.Listen.Address)
	if err != nil {
		return fmt.Errorf("%w\nchoose another address with --listen", err)
	}
	guard := server.NewGuard(holder.Server, tokens)
	web := server.NewHTTP(guard, log)
	defer server.Stop(web, stopGrace)
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	log.Info("serving", "url", "http://"+listener.Addr().String(), "data", cfg.Data)

	for {
		select {
		case <-hangUps:
			if err := reload(cmd, cfg, holder.Server, guard, log); err != nil {
				log.Error("keeping the old settings", "error", err)
			}
		case err := <-failed:
			return err
		case <-ctx.Done():
			log.Info("stopping")
			return nil
		}
	}
}

// reload applies the settings that can change while running, or none if any is wrong.
func reload(cmd *cobra.Command, atStart *config.Config, api *server.Server, guard *server.Guard, log *slog.Logger) error {
	cfg, tokens, err := loadServeConfig(cmd)
	if err != nil {
		return err
	}
	if err := requireToken(atStart.Listen.Address, tokens); err != nil {
		return err
	}
	if cfg.Data != atStart.Data || cfg.Listen != atStart.Listen || cfg.Memory != atStart.Memory ||
		!reflect.DeepEqual(cfg.Indexes(), atStart.Indexes()) {
		log.Warn("a change to data, listen, memory or index takes effect only after a restart")
	}
	cfg.Data = atStart.Data
	api.Reload(cfg)
	guard.SetTokens(tokens)
	log.Info("reloaded the settings")
	return nil
}
