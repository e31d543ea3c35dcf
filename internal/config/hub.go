package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/zeebo/xxh3"

	"edgelog/internal/api/access"
	"edgelog/internal/hub/identity"
)

// minHubLimit is what a gateway's pings and reports take in a day, with room for some answers.
const minHubLimit = 500_000

// Hub says which hub a gateway connects to, and what that may do. Only QuietAfter is for the hub itself.
type Hub struct {
	URL        HubURL     `toml:"url,omitempty"`
	InviteFile string     `toml:"invite_file,omitempty"`
	CAFile     string     `toml:"ca_file,omitempty"`
	Rights     []string   `toml:"rights,omitempty"`
	DailyLimit DailyLimit `toml:"daily_limit,omitempty"`
	QuietAfter Age        `toml:"quiet_after,omitempty"`
}

// A HubURL is where a hub is.
type HubURL struct{ Address string }

// UnmarshalText reads an https URL, or an http one on loopback.
func (h *HubURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	switch {
	case err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery+u.Fragment != "" || u.Scheme != "https" && u.Scheme != "http":
		return errors.New("write the hub's URL like https://hub.example.com:9443")
	case u.Scheme == "http" && !access.IsLoopback(u.Host):
		return errors.New("with http:// anybody on the way could pose as the hub and read the logs: use https://, and hub.ca_file if its certificate is your own")
	}
	h.Address = strings.TrimSuffix(u.String(), "/")
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (h HubURL) MarshalText() ([]byte, error) { return []byte(h.Address), nil }

// settleHub checks the table of a file, and passes the names of its files through resolve.
func (c *Config) settleHub(resolve func(*string)) error {
	resolve(&c.Hub.InviteFile)
	resolve(&c.Hub.CAFile)
	for _, right := range c.Hub.Rights {
		if access.ParseRight(right) == 0 {
			return fmt.Errorf("hub.rights: %q is not a right: use write, read or admin", right)
		}
	}
	if limit := c.Hub.DailyLimit.Bytes; limit > 0 && limit < minHubLimit {
		return errors.New("hub.daily_limit is too small, since even an idle connection takes a part of it: give at least 500kB")
	}
	return nil
}

// HubSettings are a gateway's, with their defaults. The URL is empty if it has no hub.
type HubSettings struct {
	URL, InviteFile, CAFile string
	Rights                  access.Rights
	DailyLimit              int64
}

// HubSettings gives them. An empty list of rights lets the hub see only the gateway's health.
func (c *Config) HubSettings() HubSettings {
	settings := HubSettings{URL: c.Hub.URL.Address, InviteFile: c.Hub.InviteFile, CAFile: cmp.Or(c.Hub.CAFile, c.TLS.CAFile), Rights: access.Read, DailyLimit: c.Hub.DailyLimit.Bytes}
	if c.Hub.Rights != nil {
		settings.Rights = Token{Rights: c.Hub.Rights}.grant("").Rights
	}
	return settings
}

// nameAtHub is empty unless the gateway has enrolled or is invited. Its objects must be under that name, or the hub
// would take them for another gateway's.
func (c *Config) nameAtHub() string {
	id, err := identity.Find(c.Data, c.Hub.InviteFile)
	if err != nil {
		return ""
	}
	return id.Name
}

// CheckHub reads the files that a gateway needs in order to connect.
func (c *Config) CheckHub() error {
	settings := c.HubSettings()
	if settings.URL == "" {
		if settings.InviteFile != "" {
			return errors.New("an invitation needs the hub's address: give --hub or hub.url")
		}
		return nil
	}
	if _, err := (TLS{CAFile: settings.CAFile}).Authorities(); err != nil {
		return fmt.Errorf("hub.ca_file: %w", err)
	}
	id, err := identity.Find(c.Data, settings.InviteFile)
	switch {
	case errors.Is(err, identity.ErrDamaged), errors.Is(err, identity.ErrNone):
		return nil // status says so, and the records are still worth taking
	case err == nil && id.Name != c.Gateway:
		return fmt.Errorf("this gateway is named %q, but its invitation is for %q: leave out the setting gateway, or invite it by that name", c.Gateway, id.Name)
	}
	return err
}

// Hash is equal for the settings of gateways that differ only in their name, their folder and their invitation.
func (c *Config) Hash() string {
	shared := *c
	shared.Gateway, shared.Data, shared.Hub.InviteFile = "", "", ""
	text, _ := shared.TOML() // what was read can be written
	return fmt.Sprintf("%08x", uint32(xxh3.Hash(text)))
}
