package prefix

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/parse/lex"
)

// Habits are conventions of an input that a sample of its lines shows and a single line cannot, such as whether
// the word after the stamp is a host.
// The low byte has the flags below, and the rest a hash of a host that the input surely has.
type Habits uint32

// The habits.
const (
	HasHosts           Habits = 1 << iota // a host follows a syslog stamp, even with no tag after it
	HasPlainHosts                         // even if it looks like any word
	HasNoHosts                            // what looks like a host and a tag starts the message
	HasLowercaseLevels                    // a word such as "error", or a letter, after the stamp is the level
	StartsWithEpochs                      // a bare number of seconds starts each line
	learned                               // enough lines have been seen

	hostBits Habits = 0xffffff00
)

// Has reports whether the input has a habit.
func (h Habits) Has(habit Habits) bool { return h&habit != 0 }

func (h Habits) mayBeHost(word []byte) bool {
	return h.Has(HasPlainHosts) || h&hostBits == hashHost(word)
}

func hashHost(host []byte) Habits { return Habits(xxh3.Hash(host))&hostBits | 1<<31 }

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
	shown := e.habits()
	if h.Has(hostBits) {
		shown &^= hostBits
	}
	if *h |= shown; e.stamped >= enough/2 {
		*h |= learned
	}
}

// evidence counts the kinds of line in a sample.
type evidence struct {
	match Match

	lines, stamped          int
	levels, lowercaseLevels int
	firstLowercaseLevel     []byte
	lowercaseLevelsDiffer   bool
	epochs                  int

	syslogLines int // that have its kind of stamp
	priorities  int
	sureHosts   int // followed by a tag with a process id, or by the kernel's
	taggedHosts int // followed by any tag
	bareHosts   int // followed by no tag, but no plain words
	sureHost    []byte
	lacksHost   bool     // some line has a tag or level directly after its stamp
	firstWords  [][]byte // after the stamps, each once
}

func (e *evidence) add(line []byte) {
	m := &e.match
	if e.lines++; !m.Find(line, HasHosts|HasLowercaseLevels|StartsWithEpochs) || m.Text(line, Time) == nil {
		return
	}
	e.stamped++
	if level := m.Text(line, Level); m.usesLowercaseLevel {
		if e.lowercaseLevels++; e.firstLowercaseLevel == nil {
			e.firstLowercaseLevel = level
		}
		e.lowercaseLevelsDiffer = e.lowercaseLevelsDiffer || !bytes.EqualFold(level, e.firstLowercaseLevel) || bytes.EqualFold(level, []byte("info"))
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
	if m.Has(Priority) && m.Stamp.StartsWithName {
		e.priorities++
	}
	word := m.Text(line, Host)
	switch {
	case word == nil:
		word, _, _ = bytes.Cut(line[m.End:], []byte{' '})
		e.lacksHost = e.lacksHost || m.Has(Module) || m.Has(Level)
	case m.Has(PID) || string(m.Text(line, Module)) == "kernel":
		e.sureHosts, e.sureHost = e.sureHosts+1, word
	case m.Has(Module) && !m.Has(Priority) && isCapitalised(word): // as likely a sentence, which other lines must tell
	case m.Has(Module):
		e.taggedHosts++
	case m.Stamp.StartsWithName && !m.Stamp.HasYear() || m.Has(Priority): // Java writes a year, and then its class
		e.bareHosts++
	}
	if !slices.ContainsFunc(e.firstWords, func(known []byte) bool { return bytes.Equal(known, word) }) {
		e.firstWords = append(e.firstWords, word)
	}
}

func (e *evidence) habits() (h Habits) {
	isMost := func(count, of int) bool { return count >= 2 && 5*count >= 4*of }
	hosts, repeats := e.sureHosts+e.taggedHosts+e.bareHosts, e.syslogLines-len(e.firstWords)
	switch {
	case e.sureHosts > 0 && (2*hosts >= e.syslogLines || repeats > 0):
		h |= HasHosts | hashHost(e.sureHost)
	case isMost(hosts, e.syslogLines) && e.bareHosts > 0 && (repeats > 0 || e.taggedHosts > 0):
		h |= HasHosts
	case e.syslogLines >= 4 && e.priorities == e.syslogLines && !e.lacksHost && 2*repeats >= e.syslogLines: // as RFC 3164 has it
		h |= HasHosts | HasPlainHosts
	case e.sureHosts == 0 && len(e.firstWords) >= 2 && 3*hosts <= 2*e.syslogLines:
		h |= HasNoHosts
	}
	if e.lowercaseLevelsDiffer && isMost(e.lowercaseLevels+e.levels, e.stamped) {
		h |= HasLowercaseLevels
	}
	if isMost(e.epochs, e.lines) {
		h |= StartsWithEpochs
	}
	return h
}
