package parse

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/block"
)

// defaultKeys give the parts of any record. They are in order of preference, as normalKey spells them.
var defaultKeys = [block.Field][]string{
	block.Stamp:  {"ts", "time", "datetime", "timestamp", "date", "realtimetimestamp", "reportedat"},
	block.Device: {"device", "deviceid", "deveui", "deviceinfo.deveui", "clientid", "host", "hostname"},
	block.Type:   {"devicetype", "type"},
	block.Level:  {"level", "severity", "lvl", "loglevel", "priority"},
	block.Module: {"module", "logger", "component", "tag", "app", "syslogidentifier"},
	block.Msg:    {"msg", "message", "log"},
	block.Seq:    {"seq", "sequence"},
}

// Among the keys that may give a part, the one with the lowest rank does. A default key's is its place in defaultKeys.
const (
	namedRank   = -3 // by the user; one more if it is spelled otherwise
	profileRank = -1
	notedRank   = 20 // added for a stamp's key that has a note, as "Time (UTC)" does
	guessedRank = 50
	prefixRank  = 100
)

var ignoredInKeys = strings.NewReplacer(" ", "", "_", "", "-", "", "@", "")

func normalKey(key string) string { return strings.ToLower(ignoredInKeys.Replace(key)) }

func (k *Keys) byRole() [block.Field]string {
	return [block.Field]string{block.Stamp: k.Time, block.Device: k.Device, block.Type: k.Type,
		block.Level: k.Level, block.Module: k.Module, block.Msg: k.Msg, block.Seq: k.Seq}
}

// roleOf says which part a key may give, and its rank. A key that the user named beats the defaults of any part.
func (k *Keys) roleOf(key string) (block.Role, int) {
	named, normal := k.byRole(), normalKey(key)
	for role, name := range named {
		switch {
		case name == "":
		case name == key:
			return block.Role(role), namedRank
		case normalKey(name) == normal:
			return block.Role(role), namedRank + 1
		}
	}
	for role, keys := range defaultKeys {
		if rank := slices.Index(keys, normal); rank >= 0 && named[role] == "" {
			return block.Role(role), rank
		}
	}
	if name, _ := splitNote(key); k.Time == "" && name != key {
		if rank := slices.Index(defaultKeys[block.Stamp], normalKey(name)); rank >= 0 {
			return block.Stamp, notedRank + rank
		}
	}
	if k.Device == "" && namesDevice(normal) {
		return block.Device, guessedRank
	}
	return block.Field, 0
}

// isDefaultKey reports whether a key gives a part when the user names none.
func isDefaultKey(key string) bool {
	role, rank := new(Keys).roleOf(key)
	return role != block.Field && rank < guessedRank
}

// splitNote parts a key from the unit or zone that loggers add, as in "Time (s)", "Date Time, GMT+02:00" and time_utc.
func splitNote(key string) (name, note string) {
	at := strings.IndexAny(key, "([,（")
	for _, zone := range [...]string{"UTC", "utc", "GMT"} {
		if start := strings.Index(key, zone); start > 0 && (at < 0 || start < at) {
			at = start
		}
	}
	if at <= 0 {
		return key, ""
	}
	return key[:at], strings.ReplaceAll(strings.Trim(key[at:], "()[],（） "), " ", "")
}

// zoneInKey returns the zone that a key's note names, or nil. UTC may also be any of its words, as in utcTime.
func zoneInKey(key string) []byte {
	if _, note := splitNote(key); note != "" && stamp.IsZone([]byte(note)) {
		return []byte(note)
	}
	if lower := strings.ToLower(key); strings.Contains(lower, "utc") && !strings.ContainsAny(key, "+-") &&
		(strings.HasPrefix(lower, "utc") || slices.Contains(wordsOf(key), "utc")) {
		return []byte("UTC")
	}
	return nil
}

func isZoneKey(normal string) bool {
	return slices.Contains([]string{"tz", "timezone", "utcoffset", "gmtoffset", "tzoffset", "timezoneoffset", "zone"}, normal)
}

// isZoneUnder is false for a value such as WEST under the key zone, which more likely names a place.
func isZoneUnder(key, value []byte) bool {
	return stamp.IsZone(value) && (len(value) >= len("+0200") || !mayNamePlace(key) || value[0] >= 'A' && value[0] != 'W')
}

func mayNamePlace(zoneKey []byte) bool { return bytes.EqualFold(zoneKey, []byte("zone")) }

var deviceNouns = []string{"device", "dev", "sensor", "node", "station", "machine", "meter", "mote", "thing", "asset"}

// namesDevice knows sensor_id, deviceName and their like.
func namesDevice(normal string) bool {
	return slices.ContainsFunc(deviceNouns, func(noun string) bool {
		rest, ok := strings.CutPrefix(normal, noun)
		return ok && slices.Contains([]string{"id", "name", "serial", "sn", "eui", "uid", "uuid", "mac"}, strings.TrimPrefix(rest, "."))
	})
}

// mayNameDevice knows the keys that often name a device, but too often something else.
func mayNameDevice(path string) bool {
	normal := normalKey(path[strings.LastIndexByte(path, '.')+1:])
	return namesDevice(normal) || slices.Contains(deviceNouns, normal) || slices.Contains(defaultKeys[block.Device], normal) ||
		slices.Contains([]string{"id", "serial", "serialnumber", "sn", "mac", "imei", "eui", "gatewayid", "unit", "unitid", "source"}, normal)
}

// A timeHint is what a key's words say of a date under it.
type timeHint uint8

const (
	unknownHint   timeHint = iota
	otherEvent             // it is the time of something else, as in expires_at
	noHint                 // a date under it may be the record's time
	likelyTheTime          // and so may a number of seconds
)

var (
	timeWords       = []string{"t", "ts", "tst", "dt", "at", "time", "timestamp", "stamp", "date", "datetime", "epoch", "unix", "unixtime", "utc", "created", "when"}
	otherEventWords = []string{"up", "uptime", "run", "boot", "reboot", "restart", "startup", "cpu", "total", "elapsed", "duration", "next", "due", "until", "since",
		"expires", "expiry", "expiration", "expire", "valid", "build", "built", "compiled", "birth", "born", "install", "installed", "installation",
		"manufactured", "calibration", "calibrated", "firmware", "release", "released", "sunrise", "sunset", "scheduled", "deadline", "registered", "minute"}
	updateWords = []string{"changed", "updated", "update", "seen", "reported"}
)

func hintOf(key string) timeHint {
	words := wordsOf(key)
	hasAny := func(of []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(of, word) })
	}
	switch {
	case hasAny(otherEventWords), slices.Contains(words, "last") && !hasAny(updateWords):
		return otherEvent
	case hasAny(timeWords):
		return likelyTheTime
	}
	return noHint
}

// wordsOf splits createdAt, created_at and "Created at" alike.
func wordsOf(key string) []string {
	var spaced []rune
	for _, r := range key {
		if len(spaced) > 0 && unicode.IsUpper(r) && unicode.IsLower(spaced[len(spaced)-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	return strings.FieldsFunc(strings.ToLower(string(spaced)), func(r rune) bool { return !unicode.IsLetter(r) })
}
