package units

import (
	"fmt"
	"strings"
	"time"
)

// RulePrefix marks a zone that is a POSIX rule, as in TZ=CST-8. A bare one would be a trap: its UTC+8 lies west.
const RulePrefix = "TZ="

// LoadZone reads a zone's name, a fixed offset such as +08:00, or a rule after RulePrefix.
func LoadZone(name string) (*time.Location, error) {
	signed := strings.Replace(name, " ", "+", 1) // a URL turns a + into a space
	for _, layout := range []string{"Z07:00", "Z0700"} {
		if fixed, err := time.Parse(layout, signed); err == nil {
			_, offset := fixed.Zone()
			return time.FixedZone(signed, offset), nil
		}
	}
	load := time.LoadLocation
	if strings.HasPrefix(name, RulePrefix) {
		load = loadRule
	}
	zone, err := load(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone: write it like UTC, Europe/Berlin or +08:00", name)
	}
	return zone, nil
}

// loadRule makes the rule the footer of an empty zone file (RFC 8536), the only place where Go reads one.
func loadRule(name string) (*time.Location, error) {
	start := "TZif2" + strings.Repeat("\x00", 15+4*4)
	const none, one, namelessUTC = "\x00\x00\x00\x00", "\x00\x00\x00\x01", "\x00\x00\x00\x00\x00\x00\x00"
	file := start + none + none + start + one + one + namelessUTC + "\n" + strings.TrimPrefix(name, RulePrefix) + "\n"
	zone, err := time.LoadLocationFromTZData(name, []byte(file))
	if err != nil {
		return nil, err
	}
	if abbreviation, _ := time.Now().In(zone).Zone(); abbreviation == "" {
		return nil, fmt.Errorf("%q is not a rule", name)
	}
	return zone, nil
}
