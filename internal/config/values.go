package config

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"edgelog/cold"
	"edgelog/store"
)

// Each type of value checks its own text, so that the file's errors come with a line. They are structs
// because the TOML decoder fills a string or a number directly, unchecked.

const defaultListen = "127.0.0.1:9480"

// Listen is a TCP address.
type Listen struct{ Address string }

// UnmarshalText reads HOST:PORT.
func (l *Listen) UnmarshalText(text []byte) error {
	_, port, _ := net.SplitHostPort(string(text))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%q is not an address: write it like %s", text, defaultListen)
	}
	l.Address = string(text)
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (l Listen) MarshalText() ([]byte, error) { return []byte(l.Address), nil }

// ColdURL names a cold tier.
type ColdURL struct{ Canonical string }

// UnmarshalText reads an s3, oss or file URL.
func (u *ColdURL) UnmarshalText(text []byte) error {
	canonical, err := cold.ParseURL(string(text))
	u.Canonical = canonical
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (u ColdURL) MarshalText() ([]byte, error) { return []byte(u.Canonical), nil }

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
	return restrict(new(store.Query), c.SQL, time.Now())
}

// MarshalText is the inverse of UnmarshalText.
func (c Condition) MarshalText() ([]byte, error) { return []byte(c.SQL), nil }
