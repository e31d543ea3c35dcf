package prefix

import (
	"bytes"

	"edgelog/internal/parse/lex"
)

// Habits are what the lines of an input show together, and no one of them could.
type Habits uint8

// The habits.
const (
	HasHosts         Habits = 1 << iota // a host follows a syslog stamp, even with no tag after it
	HasNoHosts                          // what looks like a host and a tag starts the message
	HasSmallLevels                      // a word such as "error" after the stamp is the level
	StartsWithEpochs                    // a bare number of seconds starts each line
	learned                             // enough lines have been seen
)

// Has reports whether the input has a habit.
func (h Habits) Has(habit Habits) bool { return h&habit != 0 }

// Learn adds what the first of some lines show, until it has once seen enough of them.
func (h *Habits) Learn(lines []byte, lineEnd byte) {
	const enough, lineBytes = 32, 400
	var e evidence
	for tried := 0; !h.Has(learned) && len(lines) > 0 && tried < enough; tried++ {
		var line []byte
		line, lines, _ = bytes.Cut(lines, []byte{lineEnd})
		if len(line) > 0 && line[0] > ' ' && line[0] != '{' || len(line) > 0 && line[0] == lex.Escape {
			e.add(bytes.TrimSuffix(line[:min(len(line), lineBytes)], []byte{'\r'}))
		}
	}
	if *h |= e.habits(); e.stamped >= enough/2 {
		*h |= learned
	}
}

// evidence counts the kinds of line in a sample.
type evidence struct {
	match Match

	lines, stamped      int
	levels, smallLevels int
	firstSmallLevel     []byte
	smallLevelsDiffer   bool
	epochs              int

	syslogLines int // that have its kind of stamp
	sureHosts   int // followed by a tag with a process id, or by the kernel's
	taggedHosts int // followed by any tag
	bareHosts   int // followed by no tag
	lastHosts   [][]byte
	hostRepeats bool
}

func (e *evidence) add(line []byte) {
	m := &e.match
	if e.lines++; !m.Find(line, HasHosts|HasSmallLevels|StartsWithEpochs) || m.Text(line, Time) == nil {
		return
	}
	e.stamped++
	if level := m.Text(line, Level); m.usesSmallLevel {
		if e.smallLevels++; e.firstSmallLevel == nil {
			e.firstSmallLevel = level
		}
		e.smallLevelsDiffer = e.smallLevelsDiffer || !bytes.EqualFold(level, e.firstSmallLevel) || bytes.EqualFold(level, []byte("info"))
	} else if level != nil {
		e.levels++
	}
	if m.usesEpochs {
		e.epochs++
	}
	if m.IsSyslog || m.Stamp.StartsWithName || m.Stamp.IsRFC3339 {
		e.addSyslog(m, line)
	}
}

func (e *evidence) addSyslog(m *Match, line []byte) {
	e.syslogLines++
	switch host := m.Text(line, Host); {
	case host == nil:
	case m.Text(line, PID) != nil || string(m.Text(line, Module)) == "kernel":
		e.sureHosts++
	case m.Text(line, Module) != nil:
		e.taggedHosts++
	case m.Stamp.StartsWithName || m.Text(line, Priority) != nil:
		e.bareHosts++
		for _, earlier := range e.lastHosts {
			e.hostRepeats = e.hostRepeats || bytes.Equal(earlier, host)
		}
		e.lastHosts = append(e.lastHosts, host)
	}
}

func (e *evidence) habits() (h Habits) {
	isMost := func(count, of int) bool { return count >= 2 && 5*count >= 4*of }
	hosts := e.sureHosts + e.taggedHosts + e.bareHosts
	switch {
	case e.sureHosts > 0 && 2*hosts >= e.syslogLines, isMost(hosts, e.syslogLines) && (e.hostRepeats || e.bareHosts > 0 && e.taggedHosts > 0):
		h |= HasHosts
	case e.sureHosts == 0 && e.syslogLines >= 2 && 3*hosts <= 2*e.syslogLines:
		h |= HasNoHosts
	}
	if e.smallLevelsDiffer && isMost(e.smallLevels+e.levels, e.stamped) {
		h |= HasSmallLevels
	}
	if isMost(e.epochs, e.lines) {
		h |= StartsWithEpochs
	}
	return h
}
