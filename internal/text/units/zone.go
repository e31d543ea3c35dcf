package units

import (
	"fmt"
	"os"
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

// LocalZone spells the machine's zone for LoadZone, on any machine. It is empty if that cannot be done.
func LocalZone() string {
	names := []string{time.Local.String()}
	if names[0] == "Local" {
		link, _ := os.Readlink("/etc/localtime")
		_, name, _ := strings.Cut(link, "zoneinfo/")
		file, _ := os.ReadFile("/etc/localtime")
		footer := strings.TrimSuffix(string(file), "\n")
		names = []string{name, RulePrefix + footer[strings.LastIndexByte(footer, '\n')+1:]}
	}
	for _, name := range names {
		if _, err := LoadZone(name); err == nil && name != "" {
			return name
		}
	}
	return ""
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
