package workload

import (
	"fmt"
	"time"
)

const (
	fanChangeAgo = tripsAgo + 4*time.Minute
	tripsAgo     = 3 * time.Hour
	lockOutAgo   = tripsAgo - 25*time.Minute

	fullFan, slowFan = 1400, 600 // rpm
)

// A chiller's modes, status bits and faults, as its firmware numbers them.
const (
	modeCooling, modeDefrosting, modeLockedOut = 1, 2, 9

	compressorOn, fanOn, heaterOn, alarmOn = 1, 2, 4, 16

	faultPressure, faultLockOut, faultNew = 104, 190, 731
)

// A chill is the state of a chiller.
type chill struct {
	mode, status, fault int
	fan                 int // rpm
	pressure            int // tenths of a bar
	warming             int // tenths of a degree
	ticket              string
}

func (s *Site) chill(c *character) chill {
	state := chill{mode: modeCooling, status: compressorOn | fanOn, fan: fullFan - 120 + s.around(60), pressure: 152 + s.around(6)}
	switch ago := s.now.Sub(s.at); {
	case c.id != TrippingChiller || ago > fanChangeAgo:
		if s.at.Add(time.Duration(c.number)*time.Hour).Unix()%(8*3600) < 20*60 {
			state = chill{mode: modeDefrosting, status: heaterOn, pressure: 90 + s.around(4)}
		}
	case ago > tripsAgo:
		state.fan, state.pressure = slowFan, 225+s.around(10)
	case ago > lockOutAgo:
		state = chill{mode: modeCooling, status: fanOn | alarmOn, fault: faultPressure, fan: slowFan, pressure: 281 + s.around(9)}
	default:
		state = chill{mode: modeLockedOut, status: alarmOn, fault: faultLockOut, pressure: 84 + s.around(3),
			warming: min(140, int((lockOutAgo-ago)/(2*time.Minute))), ticket: "WO-2291"}
	}
	return state
}

// trip has the compressor start and stop over and over, until the controller gives up.
func (s *Site) trip(c *character) {
	if ago := s.now.Sub(s.at); ago <= tripsAgo && ago > lockOutAgo {
		for range 2 + s.rand.IntN(3) {
			s.at = s.at.Add(time.Duration(s.rand.IntN(3000)) * time.Millisecond)
			s.log(c, "error", "compressor", "discharge pressure too high, compressor tripped")
		}
	}
}

func (s *Site) appendChill(line []byte, c *character, level string) []byte {
	state := s.chill(c)
	if state.fault == 0 && level == "error" {
		state.fault = faultNew // which the site's table of faults does not have yet
	}
	line = appendFixed(line, `,"temp":`, c.temp+state.warming, 10)
	line = fmt.Appendf(line, `,"target":{"min":2,"max":%d},"mode":%d,"status":%d,"fan_rpm":%d`, 6+c.number%4/2, state.mode, state.status, state.fan)
	line = appendFixed(line, `,"discharge_bar":`, state.pressure, 10)
	if state.fault != 0 {
		line = appendInt(line, `,"fault":`, state.fault)
	}
	if state.ticket != "" {
		line = appendAll(line, `,"ticket":"`, state.ticket, `"`)
	}
	return line
}
