package config

import (
	"fmt"
	"time"

	"edgelog/internal/query/filters"
	"edgelog/store"
)

// Each type of value checks its own text, so that the file's errors come with a line. They are structs
// because the TOML decoder fills a string or a number directly, unchecked.

// WhenFull is what happens once nothing else makes room.
type WhenFull struct{ DropOldest bool }

// UnmarshalText reads "refuse" or "drop-oldest".
func (w *WhenFull) UnmarshalText(text []byte) error {
	if w.DropOldest = string(text) == "drop-oldest"; !w.DropOldest && string(text) != "refuse" {
		return fmt.Errorf(`when_full is "refuse" or "drop-oldest", not %q`, text)
	}
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (w WhenFull) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

func (w WhenFull) String() string {
	if w.DropOldest {
		return "drop-oldest"
	}
	return "refuse"
}

// A Condition is what could follow WHERE.
type Condition struct{ SQL string }

// UnmarshalText checks the condition.
func (c *Condition) UnmarshalText(text []byte) error {
	c.SQL = string(text)
	return filters.Restrict(new(store.Query), c.SQL, time.Now())
}

// MarshalText is the inverse of UnmarshalText.
func (c Condition) MarshalText() ([]byte, error) { return []byte(c.SQL), nil }
