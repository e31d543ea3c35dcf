package parse

import (
	"fmt"
	"slices"
	"strconv"

	"edgelog/internal/parse/lex"
	"edgelog/internal/storage/block"
)

// Weather stations and meters often give each number of a stamp a column of its own.

// A calendarUnit is what such a key counts.
type calendarUnit uint8

const (
	noUnit calendarUnit = iota
	yearUnit
	monthUnit
	dayUnit
	hourUnit
	minuteUnit
	secondUnit
	clockUnit // the whole time of day
	calendarUnits
)

var calendarKeys = [calendarUnits][]string{yearUnit: {"year", "yyyy", "yr"}, monthUnit: {"month", "mon", "mo"}, dayUnit: {"day", "dd", "dy"},
	hourUnit: {"hour", "hh", "hr"}, minuteUnit: {"minute", "min", "mn"}, secondUnit: {"second", "sec", "ss"},
	clockUnit: {"localtime", "timelocal", "utctime", "gpstime", "rtctime", "timeofday", "uhrzeit", "zeit", "heure", "hora"}}

func calendarUnitOf(normal string) calendarUnit {
	return calendarUnit(max(0, slices.IndexFunc(calendarKeys[:], func(keys []string) bool { return slices.Contains(keys, normal) })))
}

// calendarNumbers returns the record's numbers for the units from first on, as far as they follow each other. The rest are zero.
// That order tells min, the minute, from min, the least reading, and hr, the hour, from a heart rate.
func (p *Parser) calendarNumbers(first calendarUnit) (numbers [calendarUnits]int, last calendarUnit) {
	at := slices.IndexFunc(p.items, func(it item) bool { return it.node != nil && it.node.unit == first })
	for unit := first; at >= 0 && at < len(p.items) && unit <= secondUnit; at, unit = at+1, unit+1 {
		it := &p.items[at]
		if it.node == nil || it.node.unit != unit || !it.kind.Scalar() || p.rules != nil && p.rules.treatmentOf(it.node).dropped {
			break
		}
		number, err := strconv.Atoi(lex.Borrow(p.text(it)))
		if err != nil {
			break
		}
		numbers[unit], last = number, unit
	}
	return numbers, last
}

// withHour adds to a bare date the time of day that the record has under the key hour, if it has.
func (p *Parser) withHour(date []byte) []byte {
	n, last := p.calendarNumbers(hourUnit)
	isNamedInFull := slices.ContainsFunc(p.items, func(it item) bool {
		return it.node != nil && it.node.unit == hourUnit && len(it.node.key) == len("hour")
	})
	if last == noUnit || last == hourUnit && !isNamedInFull || n[hourUnit] < 0 || n[hourUnit] > 24 {
		return date
	}
	p.scratch = fmt.Appendf(p.scratch[:0], "%s %02d:%02d:%02d", date, n[hourUnit], n[minuteUnit], n[secondUnit])
	return p.scratch
}

// joinCalendar takes the record's time from its year, month, day, hour and so on. They stay fields.
func (p *Parser) joinCalendar() {
	if p.signs&calendarSign == 0 || p.options.ArrivalTime {
		return
	}
	n, last := p.calendarNumbers(yearUnit)
	if last < hourUnit {
		return
	}
	p.scratch = fmt.Appendf(p.scratch[:0], "%04d-%02d-%02d %02d:%02d:%02d", n[yearUnit], n[monthUnit], n[dayUnit], n[hourUnit], n[minuteUnit], n[secondUnit])
	p.clock.UseZone(p.zoneUnderKey())
	time, ok := p.clock.Read(p.scratch)
	p.clock.UseZone(nil)
	if ok && p.clock.Believes(time) && (!p.clock.IsLive || p.isNearArrival(time)) {
		p.given.time, p.given.hasTime, p.given.isChanged = time, true, true
		p.noteDerivedKey(block.Stamp, "year+month+day+hour")
	}
}
