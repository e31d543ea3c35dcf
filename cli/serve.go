package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"edgelog/internal/config"
	"edgelog/internal/folder"
	"edgelog/internal/resident"
	"edgelog/internal/server"
	"edgelog/internal/server/port"
)

// stopGrace lets HTTP requests finish on SIGTERM, well within the time that init systems allow.
const stopGrace = 3 * time.Second

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the sources, the HTTP API and the background work",
		Long: `Take records over HTTP, MQTT, syslog and Kafka and from files, answer queries,
and seal, merge and upload in the background.

Listening on anything but loopback needs a token, from EDGELOG_TOKEN, --token-file or the configuration.
SIGHUP reloads the configuration, tokens and certificate, and SIGTERM stops cleanly.`,
		Example: `  edgelog serve
  edgelog serve --syslog :514 --mqtt tcp://127.0.0.1:1883 --mqtt-topic 'site/{type}/{device}/log'
  edgelog serve --cold file:///mnt/usb/logs --hot-window 7d --retention 1y --disk 2GiB
  edgelog serve --listen :9480 --token-file /etc/edgelog/token --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flag("server").Changed {
				return usagef("serve runs on a local folder: for its address, use --listen and not --server")
			}
			return serve(cmd, server.Options{})
		},
	}
	addSettings(cmd.Flags(), "listen", "gateway", "memory", "token-file", "tls-cert", "tls-key", "cold", "hot-window", "upload-after", "retention", "disk", "when-full", "hub", "hub-invite-file")
	addSourceFlags(cmd.Flags())
	return cmd
}

// loadServeConfig also reads the files that the settings name.
func loadServeConfig(cmd *cobra.Command) (cfg *config.Config, credentials port.Credentials, err error) {
	if cfg, err = loadConfig(cmd); err != nil {
		return nil, credentials, err
	}
	if _, err = cfg.ColdOptions(); err != nil {
		return nil, credentials, err
	}
	if _, err = cfg.OpenViews(); err != nil {
		return nil, credentials, err
	}
	if err = cfg.CheckSources(); err != nil {
		return nil, credentials, err
	}
	if err = cfg.CheckSenders(); err != nil {
		return nil, credentials, err
	}
	if cmd.Name() == "hub" {
		err = fitToHub(cfg)
	} else {
		err = cfg.CheckHub()
	}
	if err != nil {
		return nil, credentials, err
	}
	credentials, err = loadCredentials(cfg)
	return cfg, credentials, err
}

func serve(cmd *cobra.Command, options server.Options) (err error) {
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)

	cfg, credentials, err := loadServeConfig(cmd)
	if err != nil {
		return err
	}
	if err := prepareFolder(cfg, creating); err != nil {
		return err
	}
	log := newLogger(slog.LevelInfo)
	options.Version = Version
	holder, err := folder.Take(ctx, cfg, options, log)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, holder.Close()) }()

	listener, err := holder.Server.Listen(cfg.Listen.Address, credentials)
	if err != nil {
		return fmt.Errorf("%w\nchoose another address with --listen", err)
	}
	defer listener.Stop(stopGrace)
	failed := make(chan error, 1)
	go func() { failed <- listener.Serve() }()
	resident.Shed() // the memory that only start-up needed
	log.Info("serving", "url", listener.URL(), "data", cfg.Data)
	announceStop := announceReady(ctx, holder.Server.Ping, log)
	defer announceStop()

	for {
		select {
		case <-hangUps:
			if err := reload(cmd, cfg, holder.Server, listener, log); err != nil {
				holder.Server.RejectReload(err)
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
func reload(cmd *cobra.Command, atStart *config.Config, api *server.Server, listener *port.Port, log *slog.Logger) error {
	cfg, credentials, err := loadServeConfig(cmd)
	if err != nil {
		return err
	}
	if err := requireToken(atStart.Listen.Address, credentials); err != nil {
		return err
	}
	if listener.IsTLS() != (credentials.Certificate != nil) {
		return errors.New("turning TLS on or off needs a restart")
	}
	if cfg.Data != atStart.Data || cfg.Listen != atStart.Listen || cfg.Memory != atStart.Memory {
		log.Warn("a change to data, listen or memory takes effect only after a restart")
	}
	cfg.Data = atStart.Data
	api.Reload(cfg)
	listener.SetCredentials(credentials)
	log.Info("reloaded the settings")
	return nil
}

// addSourceFlags lets --syslog and --mqtt-topic be given more than once.
func addSourceFlags(flags *pflag.FlagSet) {
	addSettings(flags, "syslog", "mqtt", "mqtt-topic")
	for _, name := range []string{"syslog", "mqtt-topic"} {
		flags.Lookup(name).Value = new(commaList)
	}
}
