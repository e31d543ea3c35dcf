package config

import (
	"errors"
	"strings"

	"edgelog/internal/source/topic"
	"edgelog/store"
)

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
	{"ca-file", "with --server or --hub, trust only the CA or certificate in this `FILE`",
		func(c *Config, text []byte) error { c.TLS.CAFile = string(text); return nil }},
	{"cold", "move old records to this s3://, oss:// or file:// `URL`",
		(*Config).setColdURL},
	{"identity", "decrypt objects with the recovery key in this `FILE`",
		func(c *Config, text []byte) error { c.IdentityFile = string(text); return nil }},
	{"hub", "connect to the hub at this `URL`, which may then read the records",
		func(c *Config, text []byte) error { return c.Hub.URL.UnmarshalText(text) }},
	{"hub-invite-file", "enrol at the hub with the invitation in this `FILE`",
		func(c *Config, text []byte) error { c.Hub.InviteFile = string(text); return nil }},
	{"syslog", "take syslog at this `ADDRESS`: :514 for UDP and TCP, or udp://, tcp:// or unix://; repeatable", setSyslog},
	{"mqtt", "take messages from the MQTT broker at this `URL`", setMQTT},
	{"mqtt-topic", "subscribe to this `TOPIC`, in which {device} and {type} stand for a level; repeatable", setMQTTTopics},
	{"hot-window", "keep records on the gateway for this `DURATION` (default 30d)",
		func(c *Config, text []byte) error {
			return c.editLogs(func(s *Stream) error { return s.HotWindow.UnmarshalText(text) })
		}},
	{"upload-after", "copy the records of stream logs to the cold tier at this `AGE`, so a lost card costs no more (default the hot window)",
		func(c *Config, text []byte) error {
			return c.editLogs(func(s *Stream) error { return s.UploadAfter.UnmarshalText(text) })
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

func (c *Config) editLogs(edit func(*Stream) error) error {
	logs := c.Streams[store.DefaultStream]
	err := edit(&logs)
	c.Streams[store.DefaultStream] = logs
	return err
}

func (c *Config) setColdURL(text []byte) error {
	tier := c.Cold[DefaultTier]
	err := tier.URL.UnmarshalText(text)
	if c.Cold == nil {
		c.Cold = map[string]Tier{}
	}
	c.Cold[DefaultTier] = tier
	return err
}

// The flags of the sources replace the file's sources of their kind. Several values are joined by commas.

func setSyslog(c *Config, text []byte) error {
	c.Sources.Syslog = nil
	for address := range strings.SplitSeq(string(text), ",") {
		var source SyslogSource
		if err := source.Listen.UnmarshalText([]byte(strings.TrimSpace(address))); err != nil {
			return err
		}
		c.Sources.Syslog = append(c.Sources.Syslog, source)
	}
	return nil
}

func setMQTT(c *Config, text []byte) error {
	c.Sources.MQTT = make([]MQTTSource, 1)
	return c.Sources.MQTT[0].URL.UnmarshalText(text)
}

func setMQTTTopics(c *Config, text []byte) error {
	if len(c.Sources.MQTT) != 1 {
		return errors.New("it needs one broker: add --mqtt tcp://127.0.0.1:1883")
	}
	source := &c.Sources.MQTT[0]
	source.Topics = nil
	for pattern := range strings.SplitSeq(string(text), ",") {
		pattern = strings.TrimSpace(pattern)
		if _, err := topic.Parse(pattern); err != nil {
			return err
		}
		source.Topics = append(source.Topics, pattern)
	}
	return nil
}
