package config

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"edgelog/cold"
	"edgelog/internal/units"
)

// Each type here checks its own text, so that the file's errors come with a line. They are structs
// because the TOML decoder fills a string or a number directly, unchecked.

const (
	defaultListen = "127.0.0.1:9480"
	minMemory     = 32 << 20 // the program itself takes about half of this
)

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

// Memory is a budget.
type Memory struct{ Bytes int64 }

// UnmarshalText reads a size such as 64MiB.
func (m *Memory) UnmarshalText(text []byte) error {
	size, err := units.ParseSize(string(text))
	if err == nil && size < minMemory {
		err = fmt.Errorf("%s is too little memory: give at least %dMiB", text, minMemory>>20)
	}
	m.Bytes = size
	return err
}

// MarshalText spells the budget exactly.
func (m Memory) MarshalText() ([]byte, error) {
	if m.Bytes%(1<<20) != 0 {
		return fmt.Appendf(nil, "%dB", m.Bytes), nil
	}
	return fmt.Appendf(nil, "%dMiB", m.Bytes>>20), nil
}

// Window is the age at which records go to the cold tier.
type Window struct{ Span time.Duration }

// UnmarshalText reads a duration such as 30d.
func (w *Window) UnmarshalText(text []byte) error {
	span, err := units.ParseDuration(string(text))
	if err == nil && span < time.Second {
		err = fmt.Errorf("%s is too short: give at least 1s, or run 'edgelog flush --older-than 0s'", text)
	}
	w.Span = span
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (w Window) MarshalText() ([]byte, error) {
	return []byte(units.FormatDuration(w.Span)), nil
}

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
