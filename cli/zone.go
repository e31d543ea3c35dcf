package cli

import (
	"net/url"
	"os"
	"strings"
	"time"

	"edgelog/internal/text/units"
)

// namedZone reads a value of TZ. It is nil if that is neither a zone's name nor a rule.
func namedZone(tz string) *time.Location {
	tz = strings.TrimPrefix(strings.TrimSpace(tz), ":")
	if tz == "" {
		return nil
	}
	zone, err := time.LoadLocation(tz)
	if err != nil {
		zone, _ = units.LoadZone(units.RulePrefix + tz)
	}
	return zone
}

// adoptZone follows a rule such as CST-8, which Go alone takes for UTC. Gateways with no zone files
// have one in TZ or, as OpenWrt does, in /etc/TZ.
func adoptZone() {
	tz, set := os.LookupEnv("TZ")
	if _, err := os.Stat("/etc/localtime"); !set && err != nil {
		text, _ := os.ReadFile("/etc/TZ") // with neither file, the machine is on UTC
		tz = string(text)
	}
	if zone := namedZone(tz); zone != nil {
		time.Local = zone
	}
}

// passZone adds $TZ to the request, since the process that answers has its own environment.
func passZone(values url.Values) {
	if zone := namedZone(os.Getenv("TZ")); zone != nil && !values.Has("timezone") {
		values.Set("timezone", zone.String())
	}
}
