package workload

import (
	"bytes"
	"fmt"
	"time"
)

// Settings gives the site's audit trail, in which each record has a before and an after.
func (s *Site) Settings() (lines []byte) {
	chiller := func(warmest, fan int) string {
		return fmt.Sprintf(`{"mode":1,"target":{"min":2,"max":%d},"fan":{"max_rpm":%d}}`, warmest, fan)
	}
	for _, change := range []struct {
		ago                            time.Duration
		device, by, why, before, after string
	}{
		{41 * day, TrippingChiller, "commissioning", "put into service", "null", chiller(8, fullFan)},
		{33 * day, "meter-1", "energy-team", "finer readings for the audit", `{"report_s":900}`, `{"report_s":300}`},
		{26 * day, TrippingChiller, "quality", "colder for dairy", chiller(8, fullFan), chiller(6, fullFan)},
		{drainAgo, DrainedDoor, "security", "report the door at once", `{"radio":{"sleep_s":300}}`, `{"radio":{"always_on":true}}`},
		{9 * day, "scale-7", "maintenance", "calibrated", `{"zero_g":120,"span":1.002}`, `{"zero_g":85,"span":0.998}`},
		{4 * day, "pump-1", "maintenance", "new impeller", `{"mode":0,"target_bar":4.0}`, `{"mode":1,"target_bar":4.2}`},
		{20 * time.Hour, "tracker-3", "logistics", "moved to the night route", `{"route":"north-2"}`, `{"route":"night-1"}`},
		{fanChangeAgo, TrippingChiller, "night-shift", "fan is too loud", chiller(6, fullFan), chiller(6, slowFan)},
	} {
		lines = fmt.Appendf(s.appendStart(lines, change.ago, change.device, "settings changed"),
			`,"user":%q,"reason":%q,"before":%s,"after":%s}`+"\n", change.by, change.why, change.before, change.after)
	}
	return lines
}

// Shadows gives the whole state that each device reports twice a day, changed or not.
func (s *Site) Shadows() (lines []byte) {
	for ago := storySpan - 11*time.Hour; ago > silenceAgo; ago -= 12 * time.Hour {
		for _, c := range s.cast {
			firmware, radio := `"version":"4.1.5"`, `"ssid":"plant-2g","channel":6`
			if c.id == RebootingPump && ago < updateAgo {
				firmware = `"version":"4.2.0","channel":"beta"`
			}
			if c.number%2 == 0 && ago < 20*day {
				radio = `"ssid":"plant-iot"`
			}
			lines = fmt.Appendf(s.appendStart(lines, ago-time.Duration(c.number)*time.Second, c.id, "reported its state"),
				`,"state":{"firmware":{%s},"wifi":{%s},"ip":%q,"uptime_h":%d}}`+"\n", firmware, radio, deviceIP(c.number), (storySpan-ago)/time.Hour)
		}
	}
	return lines
}

// Assets gives the inventory, which says where each device is.
func (s *Site) Assets() (lines []byte) {
	for _, c := range s.cast {
		place := fmt.Sprintf("Hall %c, line %d", 'A'+c.number%3, 1+c.number%4)
		if c.kind.name == "chiller" {
			place = [...]string{"Fruit store", "Dairy store", "Loading dock"}[c.number/len(kinds)]
		}
		lines = fmt.Appendf(s.appendStart(lines, 30*time.Hour, c.id, "listed in the inventory"), `,"place":%q}`+"\n", place)
	}
	return lines
}

func (s *Site) appendStart(lines []byte, ago time.Duration, device, message string) []byte {
	lines = appendStamp(lines, `{"ts":"`, s.now.Add(-ago).UTC())
	return fmt.Appendf(lines, `","device":%q,"type":%q,"level":"info","msg":%q`, device, TypeOf(device), message)
}

// Live gives what the next device in turn logs at a time after the story.
func (s *Site) Live(at time.Time) []byte {
	var lines bytes.Buffer
	s.out.Reset(&lines)
	s.at, s.ticks = at.UTC(), s.ticks+1
	s.play(&s.cast[s.ticks%int64(len(s.cast))])
	_ = s.out.Flush()
	return lines.Bytes()
}
