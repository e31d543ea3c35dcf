package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgelog/internal/text/units"
)

const (
	// maxForwarders bounds the memory of their batches, which take a few megabytes each.
	maxForwarders = 8
	// The least daily limits that leave room for a request, and for one that follows a TLS handshake.
	minDailyLimit, minDailyLimitWithTLS = 4000, 32_000
)

// LokiLabels are the parts of a record that can be its labels in Loki.
var LokiLabels = []string{"gateway", "stream", "device", "type", "level", "module"}

// A Forwarder passes records on to another system.
type Forwarder struct {
	Destination
	Format      string     `toml:"format,omitempty"`
	Stream      string     `toml:"stream,omitempty"`
	Where       Condition  `toml:"where,omitempty"`
	Start       string     `toml:"start,omitempty"`
	Compression string     `toml:"compression,omitempty"`
	BatchWait   Age        `toml:"batch_wait,omitempty"`
	DailyLimit  DailyLimit `toml:"daily_limit,omitempty"`
	Labels      []string   `toml:"labels,omitempty"`
}

// A DailyLimit bounds the bytes on the wire in one day. Zero is none.
type DailyLimit struct{ Bytes int64 }

// UnmarshalText reads a size such as 5MB.
func (l *DailyLimit) UnmarshalText(text []byte) (err error) {
	if l.Bytes, err = units.ParseSize(string(text)); err == nil && l.Bytes < minDailyLimit {
		err = fmt.Errorf("a daily limit of %s leaves no room for a request: give at least %dKB, or leave the key out", text, minDailyLimit/1000)
	}
	return err
}

// MarshalText spells the limit exactly.
func (l DailyLimit) MarshalText() ([]byte, error) { return Memory(l).MarshalText() }

// Load returns the settings with the URL read from its file, and the format filled in.
func (f Forwarder) Load() (Forwarder, error) {
	if err := f.readFiles(); err != nil {
		return f, err
	}
	f.Format = f.format()
	return f, f.check()
}

// format is the one that was given, or else the one that the URL leaves no doubt of.
func (f Forwarder) format() string {
	switch u := f.URL.Reveal(); {
	case f.Format != "":
		return f.Format
	case u.Scheme == "tcp", u.Scheme == "tls":
		return "syslog"
	case strings.HasSuffix(u.Path, "/loki/api/v1/push"):
		return "loki"
	case strings.HasSuffix(u.Path, "/v1/logs"):
		return "otlp"
	}
	return ""
}

func (f Forwarder) check() error {
	err := cmp.Or(f.Destination.check(),
		checkChoice("format", f.Format, "loki", "otlp", "syslog", "json"),
		checkChoice("start", f.Start, "latest", "earliest"),
		checkChoice("compression", f.Compression, "gzip", "zstd", "none"))
	for _, label := range f.Labels {
		err = cmp.Or(err, checkChoice("labels", label, LokiLabels...))
	}
	if err != nil || f.URLFile != "" {
		return err
	}
	u := f.URL.Reveal()
	switch format := f.format(); {
	case format == "":
		return errors.New(`say what the receiver takes: format = "loki", "otlp", "syslog" or "json"`)
	case format == "syslog" && (u.Scheme != "tcp" && u.Scheme != "tls" || u.RequestURI() != "/"):
		return errors.New("syslog needs a url like tcp://logs.example.com:514 or tls://logs.example.com:6514")
	case format == "syslog" && (f.Username != "" || cmp.Or(f.Compression, "none") != "none"):
		return errors.New("syslog has no login and no compression")
	case format != "syslog" && !f.URL.IsHTTP():
		return fmt.Errorf("the format %s needs an http:// or https:// url", format)
	case format == "loki" && f.Compression == "zstd":
		return errors.New(`Loki does not take zstd: use "gzip"`) //nolint:staticcheck // a name
	case format != "loki" && len(f.Labels) > 0:
		return errors.New("labels are only for the format loki")
	case len(f.Labels) > 0 && !slices.Contains(f.Labels, "gateway"):
		return errors.New(`labels must include "gateway", or the streams of different gateways would mix`)
	case f.URL.IsTLS() && f.DailyLimit.Bytes > 0 && f.DailyLimit.Bytes < minDailyLimitWithTLS:
		return fmt.Errorf("with TLS, daily_limit must be at least %dKB", minDailyLimitWithTLS/1000)
	}
	return nil
}

// checkChoice passes a key that was left out.
func checkChoice(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s: %q is not one of %s", key, value, strings.Join(choices, ", "))
}
