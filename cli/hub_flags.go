package cli

import (
	"context"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
	"edgelog/internal/folder"
	"edgelog/internal/hub"
)

// localCommands never ask a server, or have a --gateway that means something else. Neither do those below them.
var localCommands = []string{"demo", "serve", "hub", "profiles", "config", "gateways", "restore", "keygen", "bench", "version"}

// addHubFlags gives --gateway to the commands below one that lack it, and --gateway-wait to all that may ask several gateways.
func addHubFlags(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if slices.Contains(localCommands, cmd.Name()) {
			continue
		}
		_, asksFleet := cmd.Annotations[readsBucket]
		if !asksFleet {
			cmd.Flags().Var(new(commaList), "gateway", "through the hub that --server names, run on the gateway of this `NAME`")
		}
		if asksFleet && cmd.Name() != "export" || cmd.Name() == "delete" {
			cmd.Flags().String("gateway-wait", "", "at a hub, go on without a gateway that takes longer than `DURATION` (default 20s; for delete, 5min)")
		}
		addHubFlags(cmd)
	}
}

// namedGateways gives the values of a --gateway that picks other machines. For serve and restore that flag is a setting.
func namedGateways(cmd *cobra.Command) []string {
	if flag := cmd.Flag("gateway"); flag != nil {
		if names, ok := flag.Value.(*commaList); ok {
			return *names
		}
	}
	return nil
}

// addressGateways makes a client's requests about the gateways that the flags name.
func addressGateways(cmd *cobra.Command, how access, c *client.Client) error {
	names := namedGateways(cmd)
	if how == creating && len(names) > 0 { // so that an INSERT is not taken for a question about the fleet
		if len(names) > 1 || strings.Contains(names[0], "*") {
			return usagef("records go to one gateway: give one --gateway NAME")
		}
		c.OnGateway(names[0])
		return nil
	}
	c.Params = url.Values{api.GatewayParam: names}
	if wait := cmd.Flag("gateway-wait"); wait != nil && wait.Changed {
		c.Params.Set(api.WaitParam, wait.Value.String())
	}
	return nil
}

// prefersHub reports whether a command that could read either a bucket or a hub is to ask a hub.
func prefersHub(cmd *cobra.Command) bool {
	switch {
	case cmd.Flag("cold").Changed:
		return false
	case cmd.Flag("server").Changed:
		return true
	case serverAddress(cmd) != "":
		return os.Getenv("EDGELOG_COLD") == ""
	}
	cfg, err := loadConfig(cmd)
	if err != nil || !hub.IsFolderOfHub(cfg.Data) {
		return false
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), holderPatience)
	defer cancel()
	conn, err := folder.DialHolder(ctx, cfg.Data)
	return err == nil && conn.Close() == nil
}
