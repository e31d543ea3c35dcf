package stamp

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/parse/lex"
	"edgelog/store/record"
)

// A zone is a time zone as it was written.
type zone struct {
	kind   zoneKind
	offset int    // of a fixedZone, in seconds east of UTC
	name   string // of the others, borrowed from the text
}

type zoneKind uint8

const (
	noZone          zoneKind = iota
	fixedZone                // +02:00
	abbreviatedZone          // CEST
	regionZone               // Europe/Berlin
)

// abbreviations gives the meanings of each, in minutes east of UTC.
// Those that are also common words, such as CAT, are left out.
var abbreviations = map[string][]int{
	"WET": {0}, "WEST": {60}, "BST": {60}, "CET": {60}, "CEST": {120}, "MEZ": {60}, "MESZ": {120}, "MEST": {120},
	"EET": {120}, "EEST": {180}, "MSK": {180}, "IDT": {180}, "SAST": {120}, "PKT": {300}, "ICT": {420},
	"WIB": {420}, "WITA": {480}, "HKT": {480}, "SGT": {480}, "JST": {540}, "KST": {540},
	"AWST": {480}, "ACST": {570}, "ACDT": {630}, "AEST": {600}, "AEDT": {660}, "NZST": {720}, "NZDT": {780},
	"NST": {-210}, "NDT": {-150}, "BRT": {-180}, "ADT": {-180}, "EST": {-300}, "EDT": {-240}, "CDT": {-300},
	"MST": {-420}, "MDT": {-360}, "PST": {-480}, "PDT": {-420}, "AKST": {-540}, "AKDT": {-480}, "HST": {-600},
	"TRT": {180}, "IRST": {210}, "NPT": {345}, "MYT": {480}, "PHT": {480}, "BRST": {-120}, "UYT": {-180}, "CLT": {-240}, "CLST": {-180},
	"CST": {-360, 480, -300}, "IST": {330, 60, 120}, "AST": {-240, 180},
}

var regions = []string{"Africa", "America", "Antarctica", "Asia", "Atlantic", "Australia", "Canada", "Etc", "Europe", "Indian", "Pacific", "US"}

// readZone reads the zone that follows a time of day, if one does.
func (r *reader) readZone() {
	start := r.at
	isSpaced := r.skip(" ")
	switch {
	case r.at == len(r.text):
	case r.text[r.at] == '+' || r.text[r.at] == '-':
		if r.offset(isSpaced) {
			r.zoneComment()
			return
		}
	case !isSpaced && r.word("Z"):
		r.zone.kind = fixedZone
		return
	case r.skip("("):
		if r.zoneName() && r.skip(")") {
			return
		}
	case r.zoneName():
		return
	}
	r.at, r.zone = start, zone{}
}

// zoneName reads UTC, GMT+2, an abbreviation or a region.
func (r *reader) zoneName() bool {
	rest := r.text[r.at:]
	name := rest[:lex.Run(rest, lex.Letters)]
	switch {
	case len(name) < len("US"):
		return false
	case len(name) == len("UTC") && (r.word("UTC") || r.word("GMT")):
		if r.zone.kind = fixedZone; r.offsetFromUTC() {
			r.zoneComment()
		}
		return true
	case r.has(r.at+len(name), '/') && slices.Contains(regions, lex.Borrow(name)):
		name = rest[:lex.Run(rest, lex.NameBytes)]
		r.zone = zone{kind: regionZone, name: lex.Borrow(bytes.TrimRight(name, ")."))}
	case len(name) <= len("CEST") && name[len(name)-1] >= 'T' && name[len(name)-1] <= 'Z' || string(name) == "MSK" || bytes.HasPrefix(name, []byte("WI")):
		// A longer name, as of the host EST-gw, is no zone.
		if abbreviations[string(name)] == nil || len(bytes.TrimRight(rest[:lex.Run(rest, lex.KeyBytes)], ".-")) > len(name) {
			return false
		}
		r.zone = zone{kind: abbreviatedZone, name: lex.Borrow(name)}
	default:
		return false
	}
	r.at += len(r.zone.name)
	return true
}

// unknownZone reads a few capitals in a place where only a zone can stand.
func (r *reader) unknownZone() bool {
	if r.zone.kind != noZone || !r.skip(" ") {
		return false
	}
	name := r.text[r.at:][:lex.Run(r.text[r.at:], lex.Letters)]
	r.zone, r.at = zone{kind: abbreviatedZone, name: lex.Borrow(name)}, r.at+len(name)
	return len(name) >= 3 && len(name) <= 5 && name[len(name)-1] == 'T'
}

// offset reads +02:00, +0200 or +02, and also +2:00, or +2 with no space before it.
func (r *reader) offset(isSpaced bool) bool {
	var hours, minutes int
	sign := r.at
	if !r.skip("+-") || !r.number(&hours, 1, 2) {
		return false
	}
	isShort, hasColon := r.at == sign+len("+2"), r.has(r.at, ':') && r.isDigitAt(r.at+1)
	if isShort && !hasColon && (isSpaced || r.text[sign] == '-' && !r.isAll || r.has(r.at, '.')) {
		return false
	}
	if hasColon {
		r.at++
	}
	hasMinutes := r.number(&minutes, 2, 2)
	isUsual := hours <= 14 && minutes%15 == 0 && (hasMinutes || !isSpaced || !r.mayBeReading(r.text[sign], hours))
	if !isUsual && !r.isAll || hours > 23 || minutes > 59 || r.inWord() {
		return false
	}
	r.setOffset(r.text[sign], hours, minutes)
	return true
}

// mayBeReading reports whether a signed number of two digits, which was just read, may start the message,
// as in "-12 C". An offset has a leading zero, or is followed by more of a prefix, or has a plus and no unit.
func (r *reader) mayBeReading(sign byte, number int) bool {
	rest := bytes.TrimLeft(r.text[r.at:], " ")
	switch {
	case len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && lex.Digits.Has(rest[1]):
		return true
	case number < 10:
		return false
	case len(rest) == 0:
		return true
	}
	word := rest[:lex.Run(rest, lex.Letters)]
	isLongWord := len(word) > len("dBm") && (sign == '+' || word[1] < 'a' || record.ParseLevel(lex.Borrow(word)) != record.NoLevel)
	return !isLongWord && strings.IndexByte(`[]"|`, rest[0]) < 0 && lex.Run(rest, lex.Digits) != len("2006")
}

// offsetFromUTC reads the end of UTC+8, GMT+0200 or GMT-03:30.
func (r *reader) offsetFromUTC() bool {
	var hours, minutes int
	sign := r.at
	if !r.skip("+-") || !r.number(&hours, 1, 2) || hours > 14 {
		r.at = sign
		return false
	}
	if r.has(r.at, ':') && r.isDigitAt(r.at+1) {
		r.at++
	}
	r.number(&minutes, 2, 2)
	r.setOffset(r.text[sign], hours, minutes)
	return true
}

func (r *reader) setOffset(sign byte, hours, minutes int) {
	r.zone = zone{kind: fixedZone, offset: hours*3600 + minutes*60}
	if sign == '-' {
		r.zone.offset = -r.zone.offset
	}
}

// zoneComment passes over the name that follows an offset in Go's +0200 CEST, Java's +02:00[Europe/Berlin]
// and JavaScript's GMT+0200 (Central European Summer Time).
func (r *reader) zoneComment() {
	start, written := r.at, r.zone
	rest := r.text[r.at:]
	switch {
	case r.isAll && r.isLastComment():
		r.at = len(r.text)
	case r.literal(" ("):
		if length := bytes.IndexByte(rest[:min(len(rest), 64)], ')'); length > 0 && bytes.HasSuffix(rest[:length], []byte(" Time")) {
			r.at = start + length + 1
		} else {
			r.at = start
		}
	case r.skip("[") && r.zoneName() && r.skip("]"):
	default:
		if r.at = start; !r.skip(" ") || !r.zoneName() {
			r.at = start
		}
	}
	r.zone = written
}

// isLastComment reports whether the rest of the text is in parentheses, or is one word that is no year.
func (r *reader) isLastComment() bool {
	rest, isSpaced := bytes.CutPrefix(r.text[r.at:], []byte(" "))
	if !isSpaced || len(rest) < len("UTC") {
		return false
	}
	return rest[0] == '(' && rest[len(rest)-1] == ')' || len(rest) <= len("+0530") && (rest[0] == '+' || rest[0] == '-' || rest[1] >= 'A' && rest[1] <= 'Z')
}

// IsZone reports whether text is a zone and nothing else.
func IsZone(text []byte) bool { return readZoneAlone(text).kind != noZone }

// seasonPairs are how loggers name a zone that has summer time, each with a region that keeps it.
var seasonPairs = map[string]string{
	"GMT/BST": "Europe/London", "WET/WEST": "Europe/Lisbon", "CET/CEST": "Europe/Berlin", "MEZ/MESZ": "Europe/Berlin", "EET/EEST": "Europe/Helsinki",
	"AST/ADT": "America/Halifax", "EST/EDT": "America/New_York", "CST/CDT": "America/Chicago", "MST/MDT": "America/Denver",
	"PST/PDT": "America/Los_Angeles", "AKST/AKDT": "America/Anchorage", "AEST/AEDT": "Australia/Sydney", "NZST/NZDT": "Pacific/Auckland",
}

// AppendOffset spells a number as a zone, if it can only be an offset from UTC in hours or in seconds.
// Minutes are left out, since programs disagree on their sign.
func AppendOffset(dst, number []byte) ([]byte, bool) {
	const most, step = 14 * 60, 15 // minutes
	value, err := strconv.ParseFloat(lex.Borrow(number), 64)
	minutes := math.Abs(value) * 60
	if math.Abs(value) >= 3600 {
		minutes = math.Abs(value) / 60
	}
	if err != nil || minutes > most || math.Mod(minutes, step) != 0 {
		return dst, false
	}
	sign := '+'
	if value < 0 {
		sign = '-'
	}
	return fmt.Appendf(dst, "%c%02d:%02d", sign, int(minutes)/60, int(minutes)%60), true
}

func readZoneAlone(text []byte) zone {
	if first, second, isPair := bytes.Cut(text, []byte{'/'}); isPair && len(text) <= len("AKST/AKDT") {
		if region := cmp.Or(seasonPairs[string(text)], seasonPairs[string(second)+"/"+string(first)]); region != "" {
			return zone{kind: regionZone, name: region}
		}
	}
	r := reader{text: text, isAll: true}
	if r.readZone(); r.at < len(text) {
		return zone{}
	}
	return r.zone
}

// offsetOf settles an abbreviation. The user's zone decides if it uses that name, or has one of its meanings.
func offsetOf(abbreviation string, year int, user *time.Location) (seconds int, ok bool) {
	meanings := abbreviations[abbreviation]
	for _, month := range [...]time.Month{time.January, time.July} {
		name, offset := time.Date(year, month, 1, 0, 0, 0, 0, user).Zone()
		if name == abbreviation {
			return offset, true
		}
		// A zone with another name of its own, such as Berlin's CET, says nothing of IST.
		if isUnnamed := name == "" || !lex.Letters.Has(name[0]) || name[:min(len(name), 3)] == "UTC"; isUnnamed && slices.Contains(meanings, offset/60) {
			return offset, true
		}
	}
	if len(meanings) != 1 {
		return 0, false
	}
	return meanings[0] * 60, true
}
