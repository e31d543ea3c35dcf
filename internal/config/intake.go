package config

import (
	"fmt"
	"slices"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/sql/syntax"
	"edgelog/store"
	"edgelog/store/record"
)

// An Intake holds a stream's settings for the records that arrive.
type Intake struct {
	Keys
	Time         string            `toml:"time,omitempty"`
	DropWhen     Condition         `toml:"drop_when,omitempty"`
	KeepFields   []string          `toml:"keep_fields,omitempty"`
	DropFields   []string          `toml:"drop_fields,omitempty"`
	Redact       []parse.Redaction `toml:"redact,omitempty"`
	DedupeOn     []string          `toml:"dedupe_on,omitempty"`
	DedupeWindow Age               `toml:"dedupe_window,omitempty"`
	MetaZstd     int               `toml:"meta_zstd_level,omitempty"`
	DetailZstd   int               `toml:"detail_zstd_level,omitempty"`
}

const byStamp, byArrival = "stamp", "received"

// A Route sends the records that name no stream, and that meet a condition, to one.
type Route struct {
	When   Condition `toml:"when"`
	Stream string    `toml:"stream"`
}

// StoreOptions are the settings that concern the store, without its keys and its log.
func (c *Config) StoreOptions() store.Options {
	options := store.Options{Memory: c.Memory.Bytes, Disk: c.Disk.Bytes, DropOldest: c.WhenFull.DropOldest,
		Gateway: c.Gateway, Cold: c.ColdURL(), HotWindow: c.HotWindow(), Rates: c.rates(), Keywords: c.Keywords, Streams: map[string]store.Stream{}}
	for name, s := range c.Streams {
		stream := store.Stream{HotWindow: s.HotWindow.Span, UploadAfter: s.UploadAfter.Span, Retention: s.Retention.Span,
			Reading: s.reading(), DropWhen: s.DropWhen.SQL, Fields: store.Fields{Keep: s.KeepFields, Drop: s.DropFields, Redact: s.Redact},
			DedupeOn: s.DedupeOn, DedupeWindow: s.DedupeWindow.Span, Index: s.Index, Levels: store.Levels{Meta: s.MetaZstd, Detail: s.DetailZstd}}
		stream.Reading.ArrivalTime = s.Time == byArrival
		if s.Retention.isForever && slices.Contains(record.OwnStreams, name) { // for which the store takes 0 as its default
			stream.Retention = 100 * 366 * 24 * time.Hour
		}
		if s.Cold != DefaultTier {
			stream.Cold = c.Cold[s.Cold].URL.Canonical
		}
		options.Streams[name] = stream
	}
	for _, shift := range c.Schedule {
		options.Schedule = append(options.Schedule, store.Shift{From: shift.From.Span, Until: shift.Until.Span, Rates: shift.rates()})
	}
	for _, route := range c.Routes {
		options.Routes = append(options.Routes, store.Route{When: route.When.SQL, Stream: route.Stream})
	}
	return options
}

// checkIntake finds what no single value shows to be wrong.
func (c *Config) checkIntake() error {
	// From this level on, the encoder alone takes 35 MiB.
	const greedyLevel, greedyMemory, maxLevel = 10, 128 << 20, 22
	for name, s := range c.Streams {
		if err := syntax.CheckStrictSpans(s.DropWhen.SQL); err != nil {
			return fmt.Errorf("streams.%s.drop_when: %w", name, err)
		}
		switch least, most := min(s.MetaZstd, s.DetailZstd), max(s.MetaZstd, s.DetailZstd); {
		case least < 0 || most > maxLevel:
			return fmt.Errorf("streams.%s: a ZSTD level is from 1 to %d", name, maxLevel)
		case most >= greedyLevel && c.Memory.Bytes < greedyMemory:
			return fmt.Errorf("streams.%s: ZSTD level %d needs memory = \"%dMiB\" or more; up to %d fits any budget", name, most, greedyMemory>>20, greedyLevel-1)
		case s.Time != "" && s.Time != byStamp && s.Time != byArrival:
			return fmt.Errorf("streams.%s.time is %q or %q; the key of the stamp is time_key", name, byStamp, byArrival)
		case s.DedupeWindow.Span != 0 && len(s.DedupeOn) == 0:
			return fmt.Errorf("streams.%s: dedupe_window needs dedupe_on", name)
		}
	}
	for i, route := range c.Routes {
		if route.When.SQL == "" || route.Stream == "" {
			return fmt.Errorf("route %d needs both when and stream", i+1)
		}
	}
	return c.StoreOptions().Check()
}
