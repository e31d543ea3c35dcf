package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"edgelog/cold"
	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/folder"
	"edgelog/internal/resident"
	"edgelog/internal/server"
	"edgelog/internal/storage/reader"
)

var errNoBucket = usagef("name the bucket with --cold URL")

// holderPatience is how long a command that needs no folder waits for the one that holds it.
const holderPatience = 10 * time.Second

// readsBucket marks a command that can answer from a bucket in place of a folder.
const readsBucket = "reads a bucket"

func addColdFlag(cmd *cobra.Command) {
	cmd.Flags().String("cold", "", "the bucket at this s3://, oss:// or file:// `URL` (default that of a running serve, or of the configuration)")
}

// addBucketFlags lets withClient read a bucket directly.
func addBucketFlags(cmd *cobra.Command, params url.Values) {
	addColdFlag(cmd)
	addSettings(cmd.Flags(), "identity")
	cmd.Flags().Var(new(commaList), "gateway", "ask a hub or the bucket about the gateway of this `NAME`, in place of a data folder; * matches any characters (repeatable)")
	cmd.Annotations = map[string]string{readsBucket: ""}
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		// The default limit is for a gateway's metered uplink.
		if limit := cmd.Flag("cold-limit"); limit != nil && !limit.Changed && (cmd.Flag("gateway").Changed || wantsBucket(cmd)) {
			params.Set("cold_limit", "0")
		}
	}
}

// wantsBucket also holds for --cold alone, unless there is a data folder to ask. To that it does no harm.
func wantsBucket(cmd *cobra.Command) bool {
	switch _, can := cmd.Annotations[readsBucket]; {
	case !can:
		return false
	case cmd.Flag("gateway").Changed:
		return !prefersHub(cmd)
	case !cmd.Flag("cold").Changed:
		return false
	}
	cfg, err := loadConfig(cmd)
	return err == nil && (cfg.DefaultData || !exists(cfg.Data))
}

// bucketGateways are those that --gateway names, or else all.
func bucketGateways(cmd *cobra.Command) []string {
	if names := namedGateways(cmd); names != nil {
		return names
	}
	return []string{"*"}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// loadBucketConfig is loadConfig with the --cold of a running serve, unless the user names a bucket.
func loadBucketConfig(cmd *cobra.Command) (*config.Config, error) {
	cfg, err := loadConfig(cmd)
	if err != nil || cmd.Flag("cold").Changed || os.Getenv("EDGELOG_COLD") != "" || serverAddress(cmd) != "" {
		return cfg, err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), holderPatience)
	defer cancel()
	c := client.Local(func(ctx context.Context) (net.Conn, error) { return folder.DialHolder(ctx, cfg.Data) })
	defer c.Close()
	var status api.Status
	if c.Call(ctx, http.MethodGet, "status", nil, &status) == nil && status.Serving && status.ColdURL != "" && cmd.Flags().Set("cold", status.ColdURL) == nil {
		return loadConfig(cmd)
	}
	return cfg, nil
}

func listBucket(cmd *cobra.Command, cfg *config.Config, gateways string) ([]reader.Listed, error) {
	if cfg.ColdURL() == "" {
		return nil, errNoBucket
	}
	if cmd.Flag("server").Changed {
		return nil, usagef("--server and the bucket are two different places: give one")
	}
	options, err := cfg.ColdOptions()
	if err != nil {
		return nil, err
	}
	objects, err := cold.New(options).ListGateways(cmd.Context(), cfg.ColdURL(), gateways)
	if err == nil && len(objects) == 0 && gateways == "*" {
		err = fmt.Errorf("%s has no gateway's objects: check the bucket and the prefix", cfg.ColdURL())
	} else if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s has no objects of a gateway named %q: check the prefix, or list the names with 'edgelog gateways'", cfg.ColdURL(), gateways)
	}
	return objects, err
}

// listNamedGateways lists the objects of every --gateway. A gateway that several names match is listed once.
func listNamedGateways(cmd *cobra.Command, cfg *config.Config) (all []reader.Listed, err error) {
	listedBy := map[string]int{} // for each gateway, the first flag that matched it
	for i, name := range bucketGateways(cmd) {
		objects, err := listBucket(cmd, cfg, name)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if first, listed := listedBy[object.Gateway]; !listed || first == i {
				listedBy[object.Gateway] = i
				all = append(all, object)
			}
		}
	}
	return all, nil
}

// withBucket runs use with a client of a scratch folder that has the gateways' objects mounted.
func withBucket(cmd *cobra.Command, use func(*client.Client) error) (err error) {
	cfg, err := loadBucketConfig(cmd)
	if err != nil {
		return err
	}
	objects, err := listNamedGateways(cmd, cfg)
	if err != nil {
		return err
	}
	for _, g := range cold.SumGateways(objects, time.Now(), 0) {
		notef("edgelog: %s has uploaded up to %s", g.Name, localTime(g.UploadedUpTo))
	}
	scratch := *cfg
	if scratch.Data, err = makeScratch("bucket"); err != nil {
		return err
	}
	defer removeAtExit(scratch.Data)()
	resident.Limit(cfg.Memory.Bytes)
	shared := folder.New(&scratch, newLogger(slog.LevelWarn))
	isTail := cmd.Name() == "tail" // which must list the bucket again and again, as a hub does
	if isTail {
		shared.Mount(server.Options{Hub: true})
	} else {
		shared.Mount(server.Options{Fleet: objects})
	}
	defer func() { err = errors.Join(err, shared.Close()) }()
	c := client.Local(shared.Dial)
	defer c.Close()
	c.OnNote = reportNote
	if isTail {
		c.Params = url.Values{api.GatewayParam: bucketGateways(cmd)}
	}
	return use(c)
}
