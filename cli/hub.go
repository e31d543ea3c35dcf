package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/hub/identity"
	"edgelog/internal/server"
)

// hubMemory is a hub's default budget, which holds a thousand gateways.
const hubMemory = 256 << 20

func hubCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hub",
		Short: "Give one view of many gateways, which connect to it",
		Long: `Answer queries about a whole fleet. Gateways dial the hub, so they can be behind NAT. An answer joins what
they have uploaded to the bucket with what they still hold, each record once. The hub stores no records.

It listens as 'serve' does, and has the same API, web page and Loki API.`,
		Example: `  edgelog hub --data /var/lib/hub --listen :9443 --token-file token --tls-cert cert.pem --tls-key key.pem
  edgelog hub --data /var/lib/hub --cold 's3://logs/edge?endpoint=https://minio.example.com'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flag("server").Changed {
				return usagef("a hub runs on a local folder: for its address, use --listen and not --server")
			}
			return serve(cmd, server.Options{Hub: true})
		},
	}
	addSettings(cmd.Flags(), "listen", "memory", "token-file", "tls-cert", "tls-key", "identity")
	cmd.Flag("memory").Usage = strings.Replace(cmd.Flag("memory").Usage, "64MiB", fmt.Sprintf("%dMiB", hubMemory>>20), 1)
	cmd.Flags().String("cold", "", "read the gateways' objects at this s3://, oss:// or file:// `URL`")
	cmd.AddCommand(inviteCommand(), revokeCommand())
	return cmd
}

func inviteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "invite NAME",
		Short: "Print an invitation, with which one gateway can enrol",
		Long: `Print an invitation. The first machine that uses it makes a key of its own, and is the gateway NAME from then on.
If a gateway has that name, it keeps it until then. The hub need not be running.`,
		Example: `  edgelog hub invite plant-7 --data /var/lib/hub > invite
  edgelog hub invite plant-8 --server https://hub.example.com:9443 --expires 90d > invite`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	params := addParams(cmd, api.InviteParams)
	cmd.RunE = func(cmd *cobra.Command, name []string) error {
		if err := identity.CheckName(name[0]); err != nil {
			return usageError{err}
		}
		params.Set("name", name[0])
		if err := decodeFlags(api.InviteParams, params, &api.Invite{}); err != nil {
			return err
		}
		var made api.Invitation
		err := withClient(cmd, creating, func(c *client.Client) error {
			return c.Call(cmd.Context(), http.MethodPost, "hub/invite", params, &made)
		})
		if err != nil {
			return err
		}
		if made.Replaces {
			notef("edgelog: a gateway %s is enrolled; the machine that uses this invitation takes its place", made.Gateway)
		}
		return printf("%s", made.Invitation)
	}
	return cmd
}

func revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "Disconnect a gateway, and refuse its key from now on",
		Long: `Close a gateway's connection at once, and withdraw its key and any invitation. What it has uploaded stays in
the bucket, and in the hub's answers. Its keys for the bucket are not the hub's to withdraw.`,
		Example:           "  edgelog hub revoke plant-7 --data /var/lib/hub",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, name []string) error {
			var revoked api.Gateway
			if err := call(cmd, http.MethodPost, "hub/revoke", url.Values{"name": name}, &revoked); err != nil {
				return err
			}
			return printf("Revoked %s. If it is in other hands, withdraw its keys for the bucket too.", revoked.Name)
		},
	}
}

// fitToHub refuses the settings that only a gateway can follow.
func fitToHub(cfg *config.Config) error {
	if cfg.DefaultMemory {
		cfg.Memory.Bytes = hubMemory
	}
	if cfg.Hub.URL.Address != "" || !reflect.ValueOf(cfg.Sources).IsZero() || len(cfg.Exports)+len(cfg.Forwarders) > 0 {
		return usagef("a hub stores no records, so it has no sources, exports, forwarders or hub.url: give it a configuration of its own with --config")
	}
	for name, rule := range cfg.Alerts {
		if !rule.Problems {
			return usagef("[alerts.%s] would never fire, since a hub takes no records: put it on the gateways", name)
		}
	}
	return nil
}
