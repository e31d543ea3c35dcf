package parse

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// readStamp gives the time of one of the record's items, if it has a believable one.
func (p *Parser) readStamp(at int) (time int64, ok bool) {
	it := &p.items[at]
	text := p.text(it)
	switch {
	case p.isPrinted: // it may be a time of arrival, from a gateway whose clock was never set
		time, ok = p.clock.Read(text)
		return time, ok && time >= 0 && !p.clock.IsFarAhead(time)
	case p.options.ArrivalTime:
		return 0, false
	case it.node.rank == prefixRank && p.prefixStamp != nil:
		time, ok = p.clock.Place(p.prefixStamp, text)
	case len(text) > longestDate && p.signs&zoneSign == 0 && it.node.zone == nil:
		time, ok = p.clock.Read(text)
	default:
		time, ok = p.readSpreadStamp(at)
	}
	return time, ok && p.clock.Believes(time)
}

// longestDate is the length of the longest usual date with no time of day.
const longestDate = len("September 30, 2026")

// readSpreadStamp reads a stamp whose time of day or zone may be under another key, or in a column's name.
func (p *Parser) readSpreadStamp(at int) (time int64, ok bool) {
	it := &p.items[at]
	text, zone := p.text(it), it.node.zone
	if clock := p.timeOfDayFor(at); clock != nil {
		p.scratch = append(append(append(p.scratch[:0], text...), ' '), p.text(clock)...)
		p.scratch = append(p.scratch, p.halfOfDayAfter(clock)...)
		if text = p.scratch; zone == nil {
			zone = clock.node.zone
		}
	} else if p.signs&calendarSign != 0 && p.isBareDate(it) {
		text = p.withHour(text)
	}
	if zone == nil {
		zone = p.zoneUnderKey()
	}
	p.clock.UseZone(zone)
	if it.kind == pattern.Number && p.framer.has(dayNumbers) {
		time, ok = p.clock.ReadDayNumber(text, p.otherStamp(at))
	}
	if !ok {
		time, ok = p.clock.Read(text)
	}
	if !ok && !p.clock.IsAmbiguous && p.options.TimeFormat != "" && len(text) > int(it.end-it.start) { // the user's format may have only the date
		time, ok = p.clock.Read(p.text(it))
	}
	p.clock.UseZone(nil)
	return time, ok
}

// zoneUnderKey returns the zone that the record has under a key such as tz, or else that of its table, or nil.
func (p *Parser) zoneUnderKey() []byte {
	for i := 0; p.signs&zoneSign != 0 && i < len(p.items); i++ {
		it := &p.items[i]
		if it.node == nil || it.node.sign&zoneSign == 0 || !it.kind.Scalar() {
			continue
		}
		if isZoneUnder(it.node.key, p.text(it)) {
			return p.text(it)
		}
		if !mayNamePlace(it.node.key) {
			if zone, ok := stamp.AppendOffset(nil, p.text(it)); ok {
				return zone
			}
		}
	}
	if p.framer.has(hasZone) {
		return []byte(p.framer.zone)
	}
	return nil
}

// otherStamp returns the value of another key for stamps, such as Time beside Date, or nil.
func (p *Parser) otherStamp(at int) []byte {
	for _, candidate := range p.candidates[:min(len(p.candidates), maxCandidates)] {
		if it := &p.items[candidate]; candidate != at && it.node.role == block.Stamp {
			return p.text(it)
		}
	}
	return nil
}

// timeOfDayFor finds the time of day that goes with a bare date: under another key for stamps, in the next value,
// or else under a key such as "Local Time".
func (p *Parser) timeOfDayFor(date int) *item {
	if !p.isBareDate(&p.items[date]) {
		return nil
	}
	isClock := func(at int) bool {
		return at < len(p.items) && p.items[at].kind == pattern.String && stamp.ClockLength(p.text(&p.items[at])) > 0
	}
	for _, candidate := range p.candidates[:min(len(p.candidates), maxCandidates)] {
		if it := &p.items[candidate]; it.node.role == block.Stamp && candidate != date &&
			(isClock(candidate) || isDottedClock(p.text(it)) || isCompactDate(p.text(&p.items[date])) && len(p.text(it)) == len("150405")) {
			return it
		}
	}
	if isClock(date+1) && p.items[date+1].node.timeHint() != otherEvent {
		return &p.items[date+1]
	}
	for at := range min(len(p.items), maxCandidates) {
		if it := &p.items[at]; it.node != nil && it.node.unit == clockUnit && isClock(at) {
			return it
		}
	}
	return nil
}

// halfOfDayAfter returns the AM or PM that follows a time of day as a value of its own, or nil.
func (p *Parser) halfOfDayAfter(clock *item) []byte {
	for at := 1; at < min(len(p.items), maxCandidates); at++ {
		if it := &p.items[at]; &p.items[at-1] == clock && it.kind == pattern.String {
			if text := p.text(it); (string(text) == "AM" || string(text) == "PM") && lex.Run(p.text(clock), lex.ClockBytes) == len(p.text(clock)) {
				return text
			}
		}
	}
	return nil
}

// isBareDate reports whether a value may be a date with no time of day. Of numbers, only 20260701 may.
func (p *Parser) isBareDate(it *item) bool {
	text := p.text(it)
	return it.kind == pattern.String && len(text) <= longestDate && bytes.IndexByte(text, ':') < 0 && !isLongNumber(text) || isCompactDate(text)
}

// isLongNumber reports whether text is more digits than a date has, as a count of seconds is.
func isLongNumber(text []byte) bool {
	return len(text) > len("20060102") && lex.Run(text, lex.Digits) == len(text)
}

func isCompactDate(text []byte) bool {
	return len(text) == len("20060102") && text[0] == '2' && text[1] == '0' && lex.Run(text, lex.Digits) == len(text)
}

func isDottedClock(text []byte) bool {
	return len(text) == len("15.04.05") && text[2] == text[5] && (text[2] == '.' || text[2] == '-') && lex.Run(text, lex.DateBytes) == len(text)
}

// guessTime takes the only date of a record for its time, when no known key gives one.
func (p *Parser) guessTime(found *parts) {
	if p.keys.Time != "" || p.given.hasTime || p.clock.IsAmbiguous || p.isPrinted {
		return
	}
	at := p.onlyDate()
	if at < 0 {
		p.joinCalendar()
		return
	}
	time, ok := p.readStamp(at)
	if p.clock.IsLive {
		ok, p.clock.IsAmbiguous = ok && p.isNearArrival(time), false
	}
	if ok {
		p.promote(at, block.Stamp, guessedRank)
		found.of[block.Stamp], found.time = &p.items[at], time
	}
}

// isNearArrival judges a guess for a source's message. That is read as it is made, so a date that is far from now is that of something else.
func (p *Parser) isNearArrival(guess int64) bool {
	return max(guess-p.arrival, p.arrival-guess) <= int64(10*time.Minute)
}

// onlyDate returns the record's one date, or the one whose key sounds like a time, or a table's first. It returns -1 if there is none.
func (p *Parser) onlyDate() int {
	var counts, firsts [likelyTheTime + 1]int
	for i := range p.items {
		it := &p.items[i]
		if it.kind >= pattern.Keyword || it.end-it.start < uint32(len("1/2/06")) || it.node.role != block.Field || it.node.inArray {
			continue
		}
		// Most values are plainly no dates: short numbers, and words in small letters.
		if it.kind == pattern.Number && it.end-it.start < uint32(len("1500000000")) || p.text(it)[0] >= 'a' && p.options.TimeFormat == "" {
			continue
		}
		if hint := it.node.timeHint(); hint != otherEvent && p.isDate(i, hint) && (p.rules == nil || !p.rules.treatmentOf(it.node).dropped) {
			if p.framer.delimiter != 0 && counts[noHint] == 0 && hint == likelyTheTime {
				return i
			}
			if counts[hint]++; counts[hint] == 1 {
				firsts[hint] = i
			}
		}
	}
	switch {
	case counts[likelyTheTime] == 1:
		return firsts[likelyTheTime]
	case counts[likelyTheTime] == 0 && (counts[noHint] == 1 || counts[noHint] > 1 && p.framer.delimiter != 0):
		return firsts[noHint]
	}
	return -1
}

// isDate takes a date with a time of day. A number needs a key that sounds like a time, or a table with no names.
func (p *Parser) isDate(at int, hint timeHint) bool {
	text := p.text(&p.items[at])
	if stamp.EpochLength(text) == len(text) || lex.Run(text, lex.Digits) == len(text) && len(text) >= len("20060102150405") {
		return hint == likelyTheTime || p.framer.delimiter != 0 && p.framer.header == "" && len(text) < len("20060102150405")
	}
	var written stamp.Calendar
	if p.items[at].kind != pattern.String || !written.ReadAll(text) {
		return p.options.TimeFormat != "" && p.clock.FitsFormat(text)
	}
	return written.HasClock || p.timeOfDayFor(at) != nil
}

// A neighbour is the nearest record that may have a stamp. Lines with none take its time.
type neighbour struct {
	text    []byte
	ordinal uint32
	time    int64
	isKnown bool // whether it has a time
	hasTime bool
}

// neighbourReach is how many records away a stamp still says something of a line.
const neighbourReach = 200

// mayHaveStamp reports whether the framer's record is of a kind that can have one.
func (f *framer) mayHaveStamp() bool {
	return f.kind == jsonKind || f.kind == rowKind || f.kind == textKind && f.head.mayHaveStamp()
}

// borrowTime gives a line with no stamp of its own the time of the record before it, or else of the first that follows.
func (p *Parser) borrowTime() (int64, bool) {
	n := &p.neighbour
	if p.hasKeys || p.clock.IsLive || p.isHelper || p.options.ArrivalTime || p.framer.kind == textKind && !p.framer.head.mayBorrowTime() ||
		slices.ContainsFunc(p.items, func(it item) bool { return it.node != nil && it.node.role == block.Stamp }) {
		return 0, false
	}
	if n.text == nil && !n.isKnown {
		n.text = p.firstWithStamp()
	}
	if !n.isKnown && n.text != nil {
		options := p.options
		options.Context = (&state{flags: p.framer.flags &^ (inArray | inLongLine | beforeHeader | inUnitRows), order: p.framer.order,
			delimiter: p.framer.delimiter, header: p.framer.header, zone: p.framer.zone, span: p.framer.span, habits: p.framer.habits}).context()
		if batch := p.parseAside(n.text, options); len(batch.Blocks) > 0 && batch.Unstamped == 0 {
			n.time, n.hasTime = batch.Blocks[0].Times[0], true
		}
	}
	n.isKnown = true
	return n.time, n.hasTime && p.ordinal-n.ordinal <= neighbourReach && (p.framer.kind == strayKind || p.agreesWith(n.time))
}

// agreesWith is false if the current line starts with a stamp that could not be read, and that shows another time of day.
func (p *Parser) agreesWith(borrowed int64) bool {
	const stampBytes, tolerance = 32, 10 // minutes
	own, ok := stamp.FirstMinute(p.line[:min(len(p.line), stampBytes)])
	hour, minute, _ := time.Unix(0, borrowed).In(cmp.Or(p.options.Zone, time.Local)).Clock()
	return !ok || max(own-hour*60-minute, hour*60+minute-own) <= tolerance
}

func (p *Parser) firstWithStamp() []byte {
	var f framer
	options := p.options
	options.Encoding = ""
	f.start(p.framer.data, &options, Ended)
	for i := 0; i < neighbourReach && f.next(); i++ {
		if f.mayHaveStamp() {
			return f.text
		}
	}
	return nil
}

// parseAside reads some of the input with a second parser, only to learn its times.
func (p *Parser) parseAside(text []byte, options Options) *Batch {
	if p.helper == nil {
		p.helper = &Parser{isHelper: true}
	}
	options.Only, options.Fields, options.Encoding = nil, Fields{}, ""
	return p.helper.Parse(text, 1, options, time.Unix(0, p.arrival))
}
