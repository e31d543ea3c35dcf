package config

import (
	"time"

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
