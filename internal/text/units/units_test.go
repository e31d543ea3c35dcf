package units

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0s": 0, "90m": 90 * time.Minute, "7d": 7 * day, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "2w": 14 * day, "1y": 365 * day,
		"5min": 5 * time.Minute, "1h30min": 90 * time.Minute, "1mo": 30 * day, "1y6mo": 545 * day, "250ms": 250 * time.Millisecond, "61s": 61 * time.Second,
	} {
		got, err := ParseDuration(text)
		if err != nil || got != want {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", text, got, err, want)
		}
		if again, err := ParseDuration(FormatDuration(want)); err != nil || again != want {
			t.Errorf("%v is spelled %q, which reads as %v, %v", want, FormatDuration(want), again, err)
		}
	}
	for _, text := range []string{"", "7", "d", "-1d", "1..2d", "7 days", "1000y", "1mon", "1MB"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) = %v; want an error", text, got)
		}
	}
}

func TestCapitalMNamesBothReadings(t *testing.T) {
	for _, text := range []string{"1M", "1y6M", "1h30M"} {
		if _, err := ParseDuration(text); !errors.Is(err, ErrAmbiguous) || !strings.Contains(err.Error(), "min") || !strings.Contains(err.Error(), "mo ") {
			t.Errorf("ParseDuration(%q): %v", text, err)
		}
	}
}

func TestStrictDurationsRefuseABareM(t *testing.T) {
	for text, refused := range map[string]bool{
		"1m": true, "90m": true, "1.5m": true, "1y6m": true, "6m15d": true, "6M": true,
		"1min": false, "1mo": false, "1h30m": false, "1m30s": false, "500ms": false, "30d": false,
	} {
		if _, err := ParseStrictDuration(text); errors.Is(err, ErrAmbiguous) != refused || !refused && err != nil {
			t.Errorf("ParseStrictDuration(%q): %v", text, err)
		}
	}
	for _, span := range []time.Duration{time.Minute, 61 * time.Second, 90 * time.Minute, time.Minute + time.Millisecond, day + time.Minute} {
		if again, err := ParseStrictDuration(FormatDuration(span)); err != nil || again != span {
			t.Errorf("%v is spelled %q, which reads as %v, %v", span, FormatDuration(span), again, err)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "64MiB": 64 << 20, "2 GB": 2e9, "1.5kib": 1536} {
		if got, err := ParseSize(text); err != nil || got != want {
			t.Errorf("ParseSize(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "lots", "-1MiB", "1,5GB", "9EiB"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("ParseSize(%q) = %v; want an error", text, got)
		}
	}
}
