package stamp

import "bytes"

// A Trail follows the time of day through an input, and remembers whether the clocks were just turned back.
// It needs no zone, so whoever cuts an input into pieces can keep it.
type Trail struct {
	last   uint16 // minutes since midnight plus one, or 0 before the first line
	turned uint16 // likewise: the time that the clocks went back to, until they are well past it
}

const minutesADay = 24 * 60

// Pack gives the trail as one number.
func (t Trail) Pack() uint64 { return uint64(t.last)<<16 | uint64(t.turned) }

// UnpackTrail undoes Pack.
func UnpackTrail(packed uint64) Trail { return Trail{uint16(packed >> 16), uint16(packed)} }

// Follow moves the trail through more lines. It looks at only a few, since where lines are sparse,
// one piece holds the whole of a repeated hour and needs no trail.
func (t *Trail) Follow(lines []byte, lineEnd byte) {
	const stride, lineBytes = 16 << 10, 200
	for end := 0; end < len(lines); {
		start := end
		end = min(end+stride, len(lines))
		start += bytes.LastIndexByte(lines[start:end-1], lineEnd) + 1
		if minute, ok := FirstMinute(lines[start:min(start+lineBytes, len(lines))]); ok {
			t.step(minute)
		}
	}
}

func (t *Trail) step(minute int) {
	if t.wentBackTo(minute) {
		t.turned = uint16(minute + 1)
	} else if !t.wasJustTurned(minute) {
		t.turned = 0
	}
	t.last = uint16(minute + 1)
}

// wentBackTo allows for a few minutes between the clocks of devices.
func (t Trail) wentBackTo(minute int) bool {
	back := int(t.last) - 1 - minute
	return t.last > 0 && back > 2 && back <= 60
}

func (t Trail) wasJustTurned(minute int) bool {
	since := (minute - (int(t.turned) - 1) + minutesADay) % minutesADay
	return t.turned > 0 && (since <= 60 || since >= minutesADay-2)
}

// IsSecondPass reports whether the clocks had been turned back by the time that they showed the next line's time.
func (t Trail) IsSecondPass(hour, minute int) bool {
	return t.wentBackTo(hour*60+minute) || t.wasJustTurned(hour*60+minute)
}

// FirstMinute finds the first time of day in text, in minutes since midnight.
func FirstMinute(text []byte) (int, bool) {
	for at := 1; at < len(text); at++ {
		if text[at] != ':' || text[at-1]-'0' > 9 {
			continue
		}
		start := at - 1
		if start > 0 && text[start-1]-'0' <= 9 {
			start--
		}
		r := reader{text: text, at: start}
		if r.timeOfDay(false) {
			return int(r.clock / 60e9), true
		}
	}
	return 0, false
}
