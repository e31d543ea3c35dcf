package cli

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"edgelog/internal/api"
	"edgelog/internal/api/client"
)

const (
	completionWait = 2 * time.Second // a prompt must not hang on a busy folder or a distant gateway
	maxCompletions = 1000            // shells take seconds over many more
)

// A lister asks a gateway for the values of a flag.
type lister func(ctx context.Context, c *client.Client) ([]string, error)

// completion offers a flag's fixed choices, or the devices, streams or views that the gateway has now.
func completion(flag string, choices []string) cobra.CompletionFunc {
	switch flag {
	case "device":
		return lister(listDevices).complete
	case "stream":
		return lister(listStreams).complete
	case "view":
		return lister(listViews).complete
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func (list lister) complete(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if wantsBucket(cmd) { // that would download
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	stderr = io.Discard
	ctx, cancel := context.WithTimeout(context.Background(), completionWait)
	defer cancel()
	answer := make(chan []string, 1)
	go func() { // opening a folder cannot be cancelled, but the process may end at any point of it
		var names []string
		_ = withClient(cmd, existing, func(c *client.Client) (err error) {
			names, err = list(ctx, c)
			return err
		})
		answer <- names
	}()
	select {
	case names := <-answer:
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || !isPlainWord(name) })
		return names[:min(len(names), maxCompletions)], cobra.ShellCompDirectiveNoFileComp
	case <-ctx.Done():
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// isPlainWord reports whether a name means only itself to every shell, terminal and completion
// script. Any sender can choose a device's id, and those scripts pass words through eval.
func isPlainWord(name string) bool {
	for i, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune("-_.:/@+", r)) {
			return false
		}
	}
	return name != ""
}

func listDevices(ctx context.Context, c *client.Client) (ids []string, err error) {
	var list api.DeviceList
	err = c.Call(ctx, http.MethodGet, "devices", url.Values{"sort": {"last"}}, &list)
	for _, device := range list.Devices {
		ids = append(ids, device.ID)
	}
	return ids, err
}

func listStreams(ctx context.Context, c *client.Client) ([]string, error) {
	var list api.StreamList
	err := c.Call(ctx, http.MethodGet, "streams", nil, &list)
	return list.Streams, err
}

func listViews(ctx context.Context, c *client.Client) (names []string, err error) {
	var list api.ViewList
	err = c.Call(ctx, http.MethodGet, "views", nil, &list)
	for _, view := range list.Views {
		names = append(names, view.Name)
	}
	return names, err
}
