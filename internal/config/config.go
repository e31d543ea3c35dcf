// Package config gathers the settings: a flag beats the environment, which beats the file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"edgelog/compact"
	"edgelog/internal/alert"
	"edgelog/internal/parse/profile"
	"edgelog/internal/query/history"
	"edgelog/internal/view"
	"edgelog/store"
)

// DefaultFile is read if it exists and no other file is named.
const DefaultFile = "/etc/edgelog/edgelog.toml"

// Config has the shape of the file. After Load, every setting that has a default has a value.
type Config struct {
	Data         string   `toml:"data"`
	Listen       Listen   `toml:"listen"`
	Gateway      string   `toml:"gateway"`
	PageURL      PageURL  `toml:"page_url,omitempty"`
	Memory       Memory   `toml:"memory"`
	TokenFile    string   `toml:"token_file,omitempty"`
	Keywords     []string `toml:"keywords,omitempty"`
	Disk         Disk     `toml:"disk,omitempty"`
	WhenFull     WhenFull `toml:"when_full"`
	IdentityFile string   `toml:"identity_file,omitempty"`
	Rates
	Heartbeat
	Schedule []Shift                 `toml:"schedule,omitempty"`
	Cold     map[string]Tier         `toml:"cold,omitempty"`
	Streams  map[string]Stream       `toml:"streams"`
	Views    map[string]view.Spec    `toml:"views,omitempty"`
	Profiles map[string]profile.Spec `toml:"profiles,omitempty"`
	Routes   []Route                 `toml:"routes,omitempty"`
	Tokens   map[string]Token        `toml:"tokens,omitempty"`
	TLS      TLS                     `toml:"tls,omitempty"`
	Cost     Cost                    `toml:"cost"`
	Exports  []Export                `toml:"exports,omitempty"`
	Warm     []Warm                  `toml:"warm,omitempty"`
	Sources  Sources                 `toml:"sources,omitempty"`
	Hub      Hub                     `toml:"hub,omitempty"`

	Alerts     map[string]alert.Spec `toml:"alerts,omitempty"`
	Forwarders map[string]Forwarder  `toml:"forward,omitempty"`
	Notifiers  map[string]Notifier   `toml:"notify,omitempty"`

	File          string `toml:"-"` // the file that was read, if any
	DefaultData   bool   `toml:"-"` // nobody named Data
	DefaultMemory bool   `toml:"-"` // nobody gave Memory

	profileSet  *profile.Set // nil if the user has none
	openedViews func() ([]*view.View, error)
}

// A Stream holds the settings of one stream.
type Stream struct {
	Life
	Index   []string      `toml:"index,omitempty"`
	History *history.Spec `toml:"history,omitempty"`
	Intake
}

// Load reads the settings. The flags are those given, by name; "config" names the file.
func Load(flags map[string]string) (*Config, error) {
	c := &Config{Cost: DefaultCost, Streams: map[string]Stream{}}
	named := cmp.Or(flags["config"], os.Getenv("EDGELOG_CONFIG"))
	err := c.readFile(cmp.Or(named, DefaultFile))
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	if os.Getenv(tokenEnv) != "" {
		c.TokenFile = ""
	}
	for _, o := range Overrides {
		source := "--" + o.Flag
		text, given := flags[o.Flag]
		if !given {
			source, text = o.Env(), os.Getenv(o.Env())
		} else if text == "" {
			// Most likely an unset shell variable: falling back would use the wrong folder or tier.
			return nil, fmt.Errorf("%w for %s: it is empty", ErrOverride, source)
		}
		if text == "" {
			continue
		}
		if err := o.set(c, []byte(text)); err != nil {
			return nil, fmt.Errorf("%w for %s: %w", ErrOverride, source, err)
		}
	}
	c.fillDefaults()
	if err := c.loadProfiles(); err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	if err := c.checkIntake(); err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	return c, nil
}

func (c *Config) fillDefaults() {
	c.Listen = cmp.Or(c.Listen, Listen{defaultListen})
	c.DefaultMemory = c.Memory == Memory{}
	c.Memory = cmp.Or(c.Memory, Memory{store.DefaultMemory})
	logs := c.Streams[store.DefaultStream]
	logs.HotWindow = cmp.Or(logs.HotWindow, Window{compact.DefaultHotWindow})
	c.Streams[store.DefaultStream] = logs
	if c.DefaultData = c.Data == ""; c.DefaultData {
		c.Data = defaultFolder()
	}
	if c.Gateway == "" {
		host, _ := os.Hostname() // only a flush needs it, and says so
		c.Gateway = cmp.Or(c.nameAtHub(), host)
	}
}
