package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/store"
)

// DefaultTier takes the streams that name no other.
const DefaultTier = "default"

// A Tier is where old records go.
type Tier struct {
	URL          ColdURL `toml:"url,omitempty"`
	KeysFile     string  `toml:"keys_file,omitempty"`
	StorageClass string  `toml:"storage_class,omitempty"`

	EncryptTo    []string `toml:"encrypt_to,omitempty"`
	AllowPlain   bool     `toml:"allow_plain,omitempty"`
	IdentityFile string   `toml:"identity_file,omitempty"`
}

// Life says how long a stream's records stay where.
type Life struct {
	HotWindow   Window    `toml:"hot_window,omitempty"`
	UploadAfter Window    `toml:"upload_after,omitempty"`
	Retention   Retention `toml:"retention,omitempty"`
	Cold        string    `toml:"cold,omitempty"` // a tier's name
}

// Rates bound the background's work.
type Rates struct {
	UploadRate Rate `toml:"upload_rate,omitempty"`
	MergeRate  Rate `toml:"merge_rate,omitempty"`
}

func (r Rates) rates() compact.Rates {
	return compact.Rates{Upload: r.UploadRate.Rate, Merge: r.MergeRate.Rate}
}

// A Shift gives other rates to a part of each day.
type Shift struct {
	From  TimeOfDay `toml:"from"`
	Until TimeOfDay `toml:"until"`
	Rates
}

// settleLife checks a file's tiers and rates, and passes the names of its files through resolve.
func (c *Config) settleLife(resolve func(*string)) error {
	named := map[ColdURL]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Cold)) {
		tier := c.Cold[name]
		resolve(&tier.KeysFile)
		resolve(&tier.IdentityFile)
		tier.StorageClass = strings.ToUpper(tier.StorageClass)
		c.Cold[name] = tier
		if err := tier.check(name); err != nil {
			return fmt.Errorf("cold.%s: %w", name, err)
		}
		if other := named[tier.URL]; other != "" {
			return fmt.Errorf("cold.%s and cold.%s have the same url: streams can share a tier, so keep one", other, name)
		}
		named[tier.URL] = name
	}
	for _, name := range slices.Sorted(maps.Keys(c.Streams)) {
		tier := c.Streams[name].Cold
		if _, known := c.Cold[tier]; !known && tier != "" && tier != DefaultTier {
			return fmt.Errorf("streams.%s.cold takes the name of a tier: add a table such as [cold.archive] with its url, and set cold = \"archive\"", name)
		}
	}
	if c.UploadRate.Rate == compact.Paused || c.MergeRate.Rate == compact.Paused {
		return errors.New("only a [[schedule]] can pause uploads or merges, since they must run at some time")
	}
	for i, shift := range c.Schedule {
		if !shift.From.Given || !shift.Until.Given || shift.From == shift.Until || shift.Rates == (Rates{}) {
			return fmt.Errorf(`schedule %d needs two different times and a rate, such as from = "08:00", until = "20:00", upload_rate = "pause"`, i+1)
		}
	}
	return nil
}

func (t Tier) check(name string) error {
	switch {
	case t.URL.Canonical == "" && name != DefaultTier:
		return errors.New("give its url")
	case t.StorageClass != "" && strings.HasPrefix(t.URL.Canonical, "file:"):
		return errors.New("a folder has no storage_class: remove it")
	case t.StorageClass == "GLACIER" || strings.Contains(t.StorageClass, "ARCHIVE"):
		return fmt.Errorf("objects of class %s cannot be read back, so no upload could be verified: use STANDARD_IA or GLACIER_IR", t.StorageClass)
	case strings.Trim(t.StorageClass, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "":
		return errors.New("storage_class is a name such as STANDARD_IA")
	case t.EncryptTo != nil && len(t.EncryptTo) == 0:
		return errors.New("encrypt_to is empty: give it what 'edgelog keygen' prints, or remove it")
	case t.EncryptTo != nil && t.AllowPlain:
		return errors.New("give encrypt_to or allow_plain, not both")
	}
	if err := cold.CheckRecipients(t.EncryptTo); err != nil {
		return fmt.Errorf("encrypt_to: %w", err)
	}
	return nil
}

// ColdURL is where the old records of most streams go. It is empty if no tier is set.
func (c *Config) ColdURL() string { return c.Cold[DefaultTier].URL.Canonical }

// HotWindow is how long records stay on the gateway, unless their stream has a window of its own.
func (c *Config) HotWindow() time.Duration { return c.Streams[store.DefaultStream].HotWindow.Span }
