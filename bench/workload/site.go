package workload

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"time"
)

// The sample site has six weeks of logs, and three things are wrong with it.
const (
	// TrippingChiller had its fan slowed three hours ago. Its compressor then tripped until it was locked out.
	TrippingChiller = "chiller-3"
	// RebootingPump got new firmware two days ago. That leaks memory, and the pump restarts when it runs out.
	RebootingPump = "pump-7"
	// DrainedDoor has used up its battery in a fortnight, and has been silent for half a day.
	DrainedDoor = "door-3"

	storySpan   = 42 * day
	reportEvery = 5 * time.Minute // each device
	reports     = int(storySpan / reportEvery)
	updateAgo   = 2 * day
	drainAgo    = 14 * day
	silenceAgo  = 12 * time.Hour

	fullHeap, leak = 118_000, 1700 // bytes
)

// A character is a device of the sample site.
type character struct {
	device
	id, firmware string
}

// A Site makes the records of the sample site.
type Site struct {
	*fleet
	cast    []character
	out     *bufio.Writer
	now, at time.Time
}

// NewSite gives a site whose story ends now.
func NewSite(now time.Time) *Site {
	const perKind = 3
	site := Workload{Devices: perKind * len(kinds), Span: storySpan, End: now.UTC(), Seed: 1}
	site.Records = site.Devices * reports
	s := &Site{fleet: newFleet(site), out: bufio.NewWriter(io.Discard), now: now}
	for i, d := range s.devices {
		d.heap, d.battery = fullHeap, 4_100_000
		s.cast = append(s.cast, character{d, fmt.Sprintf("%s-%d", d.kind.name, []int{1, 3, 7}[i/len(kinds)]), "4.1.5"})
	}
	return s
}

// Logs writes the site's logs as JSON lines, oldest first. Call it once.
func (s *Site) Logs(w io.Writer) error {
	s.out.Reset(w)
	chiller := &s.cast[slices.IndexFunc(s.cast, func(c character) bool { return c.id == TrippingChiller })]
	for i := range len(s.cast) * reports {
		s.at = s.tick()
		s.play(&s.cast[i%len(s.cast)])
		s.trip(chiller)
	}
	return s.out.Flush()
}

func (s *Site) play(c *character) {
	s.age(&c.device)
	switch ago := s.now.Sub(s.at); {
	case c.id == RebootingPump && ago < updateAgo:
		s.leakMemory(c)
	case c.id == TrippingChiller && ago < lockOutAgo:
		s.log(c, "warn", "compressor", "locked out after repeated trips, waiting for a reset")
	case c.id == DrainedDoor && ago < silenceAgo:
	case c.id == DrainedDoor && ago < drainAgo:
		s.drainBattery(c, float64(ago-silenceAgo)/float64(drainAgo-silenceAgo))
	default:
		s.routine(c)
	}
}

func (s *Site) routine(c *character) {
	e := s.anyEvent()
	for e.level == "fatal" || e.isFailure() && s.rand.IntN(10) > 0 { // a healthy site
		e = s.anyEvent()
	}
	s.log(c, e.level, e.module, string(s.appendMessage(nil, &c.device, e)))
}

func (s *Site) leakMemory(c *character) {
	const faulty = "4.2.0"
	switch c.heap -= leak; {
	case c.firmware != faulty:
		s.log(c, "info", "update", "installed firmware "+faulty+", restarting")
		c.firmware = faulty
		s.boot(c, "update")
	case c.heap < 3*leak:
		s.log(c, "error", "motor", "cannot allocate 8192 bytes for the speed profile")
		s.log(c, "fatal", "panic", "out of memory in task motor, restarting")
		s.boot(c, "panic")
	case c.heap < 5*leak:
		s.log(c, "warn", "rtos", "heap is nearly used up")
	default:
		s.routine(c)
	}
}

func (s *Site) boot(c *character, cause string) {
	s.at, c.heap = s.at.Add(4*time.Second), fullHeap
	s.log(c, "info", "boot", "started, reset cause: "+cause)
}

// drainBattery takes the share of the charge that is left.
func (s *Site) drainBattery(c *character, charge float64) {
	c.battery = 2_750_000 + int(1_050_000*charge)
	if c.battery < 3_000_000 && c.seq%12 == 0 {
		s.log(c, "warn", "pm", "battery is low, replace it soon")
	} else {
		s.routine(c)
	}
}

func (s *Site) log(c *character, level, module, message string) {
	s.at = s.at.Add(time.Millisecond)
	line := appendStamp(s.out.AvailableBuffer(), `{"ts":"`, s.at)
	line = fmt.Appendf(line, `","device":%q,"type":%q,"level":%q,"module":%q,"msg":%q,"firmware":%q`, c.id, c.kind.name, level, module, message, c.firmware)
	if c.kind.name == "door" || c.kind.name == "tracker" {
		line = appendInt(line, `,"battery_mv":`, c.battery/1000)
	} else {
		line = appendInt(line, `,"free_heap":`, c.heap)
	}
	if c.kind.name == "chiller" {
		line = s.appendChill(line, c, level)
	} else {
		line = appendFixed(appendFixed(line, `,"temp":`, c.temp, 10), `,"`+c.kind.gauge+`":`, c.kind.usual+s.around(c.kind.noise), 100)
	}
	_, _ = s.out.Write(append(line, "}\n"...)) // Flush reports a failure
}
