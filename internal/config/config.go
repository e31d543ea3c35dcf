// Package config gathers the settings: a flag beats the environment, which beats the file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"edgelog/compact"
	"edgelog/internal/history"
	"edgelog/internal/view"
	"edgelog/store"
)

// DefaultFile is read if it exists and no other file is named.
const DefaultFile = "/etc/edgelog/edgelog.toml"

// Config has the shape of the file. After Load, every setting that has a default has a value.
type Config struct {
	Data      string   `toml:"data"`
	Listen    Listen   `toml:"listen"`
	Gateway   string   `toml:"gateway"`
	Memory    Memory   `toml:"memory"`
	TokenFile string   `toml:"token_file,omitempty"`
	Keywords  []string `toml:"keywords,omitempty"`
	Disk      Disk     `toml:"disk,omitempty"`
	WhenFull  WhenFull `toml:"when_full"`
	Rates
	Schedule []Shift              `toml:"schedule,omitempty"`
	Cold     map[string]Tier      `toml:"cold,omitempty"`
	Streams  map[string]Stream    `toml:"streams"`
	Views    map[string]view.Spec `toml:"views,omitempty"`
	Routes   []Route              `toml:"routes,omitempty"`
	Tokens   map[string]Token     `toml:"tokens,omitempty"`
	TLS      TLS                  `toml:"tls,omitempty"`
	Cost     Cost                 `toml:"cost"`
	Exports  []Export             `toml:"exports,omitempty"`
	Warm     []Warm               `toml:"warm,omitempty"`
	Sources  Sources              `toml:"sources,omitempty"`

	File        string `toml:"-"` // the file that was read, if any
	DefaultData bool   `toml:"-"` // nobody named Data

	openedViews func() ([]*view.View, error)
}

// A Stream holds the settings of one stream.
type Stream struct {
	Life
	Index   []string      `toml:"index,omitempty"`
	History *history.Spec `toml:"history,omitempty"`
	Intake
}

// An Override is a setting that a flag or an environment variable can give.
type Override struct {
	Flag, Help string
	set        func(c *Config, text []byte) error
}

// Env names the override's environment variable.
func (o Override) Env() string {
	return "EDGELOG_" + strings.ToUpper(strings.ReplaceAll(o.Flag, "-", "_"))
}

// Overrides lists them all.
var Overrides = []Override{
	{"data", "keep the data in this `DIR` (default " + systemFolder + " if it exists, else your data folder)",
		func(c *Config, text []byte) error { c.Data = string(text); return nil }},
	{"listen", "serve HTTP at this `ADDRESS` (default " + defaultListen + ")",
		func(c *Config, text []byte) error { return c.Listen.UnmarshalText(text) }},
	{"gateway", "this gateway's `NAME` in the cold tier (default the host name)",
		func(c *Config, text []byte) error { c.Gateway = string(text); return nil }},
	{"memory", "stay within this `SIZE` of resident memory (default 64MiB)",
		func(c *Config, text []byte) error { return c.Memory.UnmarshalText(text) }},
	{"token-file", "read the HTTP token from this `FILE` (default $" + tokenEnv + ")",
		func(c *Config, text []byte) error { c.TokenFile = string(text); return nil }},
	{"tls-cert", "serve HTTPS with the certificate in this `FILE`",
		func(c *Config, text []byte) error { c.TLS.CertFile = string(text); return nil }},
	{"tls-key", "read the certificate's key from this `FILE`",
		func(c *Config, text []byte) error { c.TLS.KeyFile = string(text); return nil }},
	{"ca-file", "with --server, trust only the CA or certificate in this `FILE`",
		func(c *Config, text []byte) error { c.TLS.CAFile = string(text); return nil }},
	{"cold", "move old records to this s3://, oss:// or file:// `URL`",
		(*Config).setColdURL},
	{"syslog", "take syslog at this `ADDRESS`: :514 for UDP and TCP, or udp://, tcp:// or unix://; repeatable", setSyslog},
	{"mqtt", "take messages from the MQTT broker at this `URL`", setMQTT},
	{"mqtt-topic", "subscribe to this `TOPIC`, in which {device} and {type} stand for a level; repeatable", setMQTTTopics},
	{"hot-window", "keep records on the gateway for this `DURATION` (default 30d)",
		func(c *Config, text []byte) error {
			return c.editLogs(func(s *Stream) error { return s.HotWindow.UnmarshalText(text) })
		}},
	{"retention", "delete the records of stream logs, hot or cold, this `DURATION` after they arrive (default forever)",
		func(c *Config, text []byte) error {
			return c.editLogs(func(s *Stream) error { return s.Retention.UnmarshalText(text) })
		}},
	{"disk", "keep the data folder within this `SIZE` (default all but a reserve for the system)",
		func(c *Config, text []byte) error { return c.Disk.UnmarshalText(text) }},
	{"when-full", "`ACTION` when nothing else makes room: refuse or drop-oldest (default refuse)",
		func(c *Config, text []byte) error { return c.WhenFull.UnmarshalText(text) }},
}

// ErrOverride marks a bad value in a flag or an environment variable.
var ErrOverride = errors.New("invalid value")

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
	if err := c.checkIntake(); err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	return c, nil
}

func (c *Config) fillDefaults() {
	c.Listen = cmp.Or(c.Listen, Listen{defaultListen})
	c.Memory = cmp.Or(c.Memory, Memory{store.DefaultMemory})
	logs := c.Streams[store.DefaultStream]
	logs.HotWindow = cmp.Or(logs.HotWindow, Window{compact.DefaultHotWindow})
	c.Streams[store.DefaultStream] = logs
	if c.Gateway == "" {
		c.Gateway, _ = os.Hostname() // only a flush needs it, and says so
	}
	if c.DefaultData = c.Data == ""; c.DefaultData {
		c.Data = defaultFolder()
	}
}
