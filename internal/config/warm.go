package config

import (
	"errors"
	"time"

	"edgelog/internal/units"
	"edgelog/store"
)

// A Warm rule keeps some devices' recent cold records in the cache.
type Warm struct {
	Stream  string   `toml:"stream,omitempty"`
	Devices []string `toml:"devices,omitempty"`
	Since   Age      `toml:"since,omitempty"`
}

// Query picks the rule's records as of now.
func (w Warm) Query(now time.Time) store.Query {
	q := store.Query{Stream: w.Stream, Devices: w.Devices}
	if w.Since.Span > 0 {
		q.Since = now.Add(-w.Since.Span)
	}
	return q
}

// An Age is a span of time that is longer than none.
type Age struct{ Span time.Duration }

// UnmarshalText reads a duration such as 90d.
func (a *Age) UnmarshalText(text []byte) (err error) {
	if a.Span, err = units.ParseDuration(string(text)); err == nil && a.Span <= 0 {
		return errors.New("give a duration longer than 0")
	}
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (a Age) MarshalText() ([]byte, error) { return []byte(units.FormatDuration(a.Span)), nil }
