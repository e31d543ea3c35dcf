package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"runtime"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/folder"
	"edgelog/internal/resident"
)

// access says whether a command brings data, and so may create the folder.
type access bool

const (
	existing access = false
	creating access = true
)

// loadConfig gathers the settings in force for cmd.
func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	given := map[string]string{}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		_, isParam := flag.Value.(paramFlag) // a request's parameter may have a setting's name
		if !isParam && (flag.Name != "gateway" || namedGateways(cmd) == nil) {
			given[flag.Name] = flag.Value.String()
		}
	})
	return config.Load(given)
}

// serverAddress is empty if cmd is to use a local folder.
func serverAddress(cmd *cobra.Command) string {
	if flag := cmd.Flag("server"); flag.Changed || cmd.Flag("data").Changed {
		return flag.Value.String()
	}
	return os.Getenv("EDGELOG_SERVER")
}

// checkIdentityFlag refuses an --identity that is no key, or that a server would never get.
func checkIdentityFlag(cmd *cobra.Command, cfg *config.Config) error {
	if flag := cmd.Flag("identity"); flag == nil || !flag.Changed {
		return nil
	}
	if serverAddress(cmd) != "" {
		return usagef("a recovery key is not sent to a server: run the command there, give the server an identity_file, or read the bucket with --cold")
	}
	_, err := cfg.Identity()
	return err
}

// withClient runs use with a client of the gateway or the folder that cmd names.
func withClient(cmd *cobra.Command, how access, use func(*client.Client) error) (err error) {
	if wantsBucket(cmd) {
		return withBucket(cmd, use)
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if err := checkIdentityFlag(cmd, cfg); err != nil {
		return err
	}
	var c *client.Client
	if address := serverAddress(cmd); address != "" || cmd.Flag("server").Changed {
		if c, err = remoteClient(cmd, cfg, address); err != nil {
			return err
		}
	} else {
		if err := prepareFolder(cfg, how); err != nil {
			return err
		}
		shared := folder.New(cfg, newLogger(slog.LevelWarn))
		defer func() {
			if closeErr := shared.Close(); closeErr != nil {
				notef("edgelog: cannot close %s cleanly: %v", cfg.Data, closeErr)
				err = errors.Join(errFailed, err)
			}
		}()
		c = client.Local(shared.Dial)
	}
	defer c.Close()
	c.OnWait = func(cause error) { notef("edgelog: %v; trying again", cause) }
	c.OnNote = reportNote
	if err := addressGateways(cmd, how, c); err != nil {
		return err
	}
	return use(c)
}

func remoteClient(cmd *cobra.Command, cfg *config.Config, address string) (*client.Client, error) {
	if cmd.Flag("data").Changed {
		return nil, usagef("--data and --server name two different places: give one")
	}
	token, err := cfg.Token()
	if err != nil {
		return nil, err
	}
	c, err := client.Remote(address, token)
	if err != nil {
		return nil, usagef("--server: %v", err)
	}
	authorities, err := cfg.TLS.Authorities()
	if authorities != nil {
		c.Trust(authorities)
	}
	return c, err
}

// call is withClient for a command that is one request.
func call(cmd *cobra.Command, method, route string, params url.Values, reply any) error {
	return withClient(cmd, existing, func(c *client.Client) error {
		return c.Call(cmd.Context(), method, route, params, reply)
	})
}

// prepareFolder checks the data folder, and readies this process to hold it.
func prepareFolder(cfg *config.Config, how access) error {
	info, err := os.Stat(cfg.Data)
	switch {
	case errors.Is(err, fs.ErrNotExist) && how == existing:
		return fmt.Errorf("there is no data folder at %s: name yours with --data, or start one with 'edgelog ingest FILE'", cfg.Data)
	case err == nil && !info.IsDir():
		return usagef("%s is a file, and --data takes a folder", cfg.Data)
	case how == creating && cfg.DataInRAM():
		if cfg.DefaultData {
			return fmt.Errorf("the default data folder, %s, is in RAM and would not survive a power cut: name one on flash with --data", cfg.Data)
		}
		notef("edgelog: warning: %s is in RAM, so its records will not survive a power cut", cfg.Data)
	}
	shareWithGroup(info)
	resident.Limit(cfg.Memory.Bytes)
	addThread()
	return nil
}

// addThread gives the runtime one more thread, so that all cores stay busy while one thread is blocked in a sync.
var addThread = sync.OnceFunc(func() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
})

func newLogger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: level, ReplaceAttr: adviseInLog}))
}
