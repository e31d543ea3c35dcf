package config

import (
	"fmt"
	"strings"
	"time"

	"edgelog/compact"
	"edgelog/internal/units"
	"edgelog/store"
)

// Retention is how long records are kept. Zero is for ever.
type Retention struct{ Span time.Duration }

// UnmarshalText reads a duration such as 1y, or "forever".
func (r *Retention) UnmarshalText(text []byte) (err error) {
	if r.Span = 0; strings.EqualFold(string(text), "forever") {
		return nil
	}
	if r.Span, err = units.ParseDuration(string(text)); err == nil && r.Span < time.Second {
		err = fmt.Errorf(`a retention of %s is too short: give at least 1s, or "forever" to keep everything`, text)
	}
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (r Retention) MarshalText() ([]byte, error) {
	if r.Span == 0 {
		return []byte("forever"), nil
	}
	return []byte(units.FormatDuration(r.Span)), nil
}

// Disk is the folder's budget.
type Disk struct{ Bytes int64 }

// UnmarshalText reads a size such as 2GiB.
func (d *Disk) UnmarshalText(text []byte) (err error) {
	if d.Bytes, err = units.ParseSize(string(text)); err == nil && d.Bytes < store.MinDisk {
		err = fmt.Errorf("%s is too little disk: give at least %dMiB", text, store.MinDisk>>20)
	}
	return err
}

// MarshalText spells the budget exactly.
func (d Disk) MarshalText() ([]byte, error) { return Memory(d).MarshalText() }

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

// Rate is bytes a second.
type Rate struct{ compact.Rate }

// minRate still moves an upload often enough for its server not to give up.
const minRate = 1000

// UnmarshalText reads a rate such as 100KiB/s, or "pause" or "unlimited".
func (r *Rate) UnmarshalText(text []byte) error {
	size, perSecond := strings.CutSuffix(string(text), "/s")
	bytes, err := units.ParseSize(size)
	switch r.Rate = compact.Rate(bytes); {
	case string(text) == "pause":
		r.Rate = compact.Paused
	case string(text) == "unlimited":
		r.Rate = compact.Unlimited
	case err != nil || !perSecond || !strings.HasSuffix(size, "B"): // a small b would be bits to most
		return fmt.Errorf(`%q is not a rate: give bytes a second like 100KiB/s, or "pause" or "unlimited"`, text)
	case bytes < minRate:
		return fmt.Errorf(`%s is too slow: give at least 1KB/s, or "pause"`, text)
	}
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (r Rate) MarshalText() ([]byte, error) {
	switch {
	case r.Rate == compact.Paused:
		return []byte("pause"), nil
	case r.Rate == compact.Unlimited:
		return []byte("unlimited"), nil
	case r.Rate%1024 == 0:
		return fmt.Appendf(nil, "%dKiB/s", r.Rate/1024), nil
	}
	return fmt.Appendf(nil, "%dB/s", r.Rate), nil
}

// A TimeOfDay is in the machine's zone.
type TimeOfDay struct {
	Span  time.Duration // since midnight
	Given bool
}

// UnmarshalText reads a time such as 08:00.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	at, err := time.Parse("15:04", strings.Replace(string(text), "24:00", "00:00", 1))
	if err != nil {
		return fmt.Errorf(`%q is not a time of day: write it like "08:00" or "22:30"`, text)
	}
	t.Span, t.Given = time.Duration(at.Hour()*60+at.Minute())*time.Minute, true
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (t TimeOfDay) MarshalText() ([]byte, error) {
	return time.Time{}.Add(t.Span).AppendFormat(nil, "15:04"), nil
}
