package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"edgelog/internal/text/units"
)

// Window is the age at which records go to the cold tier.
type Window struct{ Span time.Duration }

// UnmarshalText reads a duration such as 30d.
func (w *Window) UnmarshalText(text []byte) error {
	return readSpan(&w.Span, text, time.Second, fmt.Errorf("%s is too short: give at least 1s, or run 'edgelog flush --older-than 0s'", text))
}

// MarshalText is the inverse of UnmarshalText.
func (w Window) MarshalText() ([]byte, error) {
	return []byte(units.FormatDuration(w.Span)), nil
}

// Retention is how long records are kept. Zero is for ever.
type Retention struct {
	Span      time.Duration
	isForever bool // it was given as that
}

// UnmarshalText reads a duration such as 1y, or "forever". It refuses 1m, which may be meant as a month.
func (r *Retention) UnmarshalText(text []byte) error {
	if *r = (Retention{isForever: strings.EqualFold(string(text), "forever")}); r.isForever {
		return nil
	}
	if _, err := units.ParseStrictDuration(string(text)); err != nil {
		return err
	}
	return readSpan(&r.Span, text, time.Second, fmt.Errorf(`a retention of %s is too short: give at least 1s, or "forever" to keep everything`, text))
}

// MarshalText is the inverse of UnmarshalText.
func (r Retention) MarshalText() ([]byte, error) {
	if r.Span == 0 {
		return []byte("forever"), nil
	}
	return []byte(units.FormatDuration(r.Span)), nil
}

// A Period is the time between exports.
type Period struct{ Span time.Duration }

// UnmarshalText reads a duration such as 6h.
func (p *Period) UnmarshalText(text []byte) error {
	return readSpan(&p.Span, text, time.Minute, fmt.Errorf("an export every %s would make a great many small files: give at least 1m", text))
}

// MarshalText is the inverse of UnmarshalText.
func (p Period) MarshalText() ([]byte, error) { return []byte(units.FormatDuration(p.Span)), nil }

// An Age is a span of time that is longer than none.
type Age struct{ Span time.Duration }

// UnmarshalText reads a duration such as 90d.
func (a *Age) UnmarshalText(text []byte) error {
	return readSpan(&a.Span, text, time.Nanosecond, errors.New("give a duration longer than 0"))
}

// MarshalText is the inverse of UnmarshalText.
func (a Age) MarshalText() ([]byte, error) { return []byte(units.FormatDuration(a.Span)), nil }

// readSpan reads a duration, and fails with tooShort if that is under least.
func readSpan(to *time.Duration, text []byte, least time.Duration, tooShort error) (err error) {
	if *to, err = units.ParseDuration(string(text)); err == nil && *to < least {
		return tooShort
	}
	return err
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

// A Zone is a time zone's name, so that equal settings compare equal.
type Zone struct{ Name string }

// UnmarshalText reads a name such as Europe/Berlin, or an offset.
func (z *Zone) UnmarshalText(text []byte) error {
	z.Name = string(text)
	_, err := units.LoadZone(z.Name)
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (z Zone) MarshalText() ([]byte, error) { return []byte(z.Name), nil }

func (z Zone) location() *time.Location {
	if z.Name == "" {
		return nil
	}
	zone, _ := units.LoadZone(z.Name) // it was checked when it was read
	return zone
}
