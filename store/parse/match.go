package parse

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"edgelog/store/record"
)

// A class says what a step of a prefix takes.
type class uint8

const (
	literalClass class = iota
	blanksClass
	colourClass
	stampClass
	syslogStampClass // one that few other programs write
	shortStampClass
	levelClass
	capitalLevelClass // a word of a sentence is no level
	letterClass
	hostClass
	nameClass
	loggerClass // a name that is not a sentence's first word
	phraseClass // a short name that may have spaces
	anyClass
	facilityClass
	priorityClass
	secondsClass
	clockClass
	digitsClass
)

type step struct {
	class  class
	text   string // the literal, or the value's key
	stop   byte   // the first of what follows
	hidden bool   // another value follows directly, so the template spells this one out
}

func compile(all []prefix) []prefix {
	for i := range all {
		for _, choice := range all[i].choices {
			var spellings [][]step
			for _, spelling := range choice {
				spellings = append(spellings, compileSteps(spelling))
			}
			all[i].compiled = append(all[i].compiled, spellings)
		}
	}
	return all
}

func compileSteps(spelling string) (steps []step) {
	for spelling != "" {
		s, length := step{class: blanksClass}, 1
		if spelling[0] == '{' {
			length = strings.IndexByte(spelling, '}') + 1
			s.class, s.text = classOf(spelling[1 : length-1])
			s.stop, s.hidden = spelling[length], spelling[length] == '{'
		} else if spelling[0] == escape {
			s.class = colourClass
		} else if spelling[0] != ' ' {
			length = strings.IndexAny(spelling+" ", " {")
			s = step{text: spelling[:length]}
		}
		steps, spelling = append(steps, s), spelling[length:]
	}
	return steps
}

// A match is a prefix as one line has it.
type match struct {
	prefix   *prefix // nil if the line has none
	end      int
	captures [8]capture
	count    int

	// Many spellings ask for a stamp at one place.
	stampAt, stampLength int
	stamp                calendar
}

type capture struct {
	*step
	start, end int
}

func (m *match) find(line []byte) bool {
	start := colourEnd(line, 0)
	m.prefix, m.stampAt = nil, -1
	if start == len(line) || line[start] <= ' ' {
		return false
	}
	all := prefixes()
	for _, i := range prefixesByStart()[line[start]] {
		if m.count = 0; m.choose(all[i].compiled, line, start) {
			m.prefix = &all[i]
			return true
		}
	}
	return false
}

func (m *match) choose(choices [][][]step, line []byte, start int) bool {
	if len(choices) == 0 {
		m.end = start
		return true
	}
	count := m.count
	for _, steps := range choices[0] {
		if end := m.follow(steps, line, start); end >= 0 && m.choose(choices[1:], line, end) {
			return true
		}
		m.count = count
	}
	return false
}

func (m *match) follow(steps []step, line []byte, at int) int {
	for i := range steps {
		switch s := &steps[i]; s.class {
		case literalClass:
			if len(line)-at < len(s.text) || line[at] != s.text[0] || string(line[at:at+len(s.text)]) != s.text {
				return failed
			}
			at += len(s.text)
		case colourClass:
			at = colourEnd(line, at)
		case blanksClass:
			start := at
			for at < len(line) && (line[at] == ' ' || line[at] == '\t') {
				at++
			}
			if at == start && at < len(line) && line[at] != '\n' && line[at] != '\r' {
				return failed
			}
		default:
			length := m.take(s, line, at)
			if length == 0 {
				return failed
			}
			m.captures[m.count], m.count = capture{s, at, at + length}, m.count+1
			at += length
		}
	}
	return at
}

// take returns the length of a step's value, or 0.
func (m *match) take(s *step, line []byte, at int) int {
	text := line[at:]
	if len(text) == 0 {
		return 0
	}
	switch s.class {
	case stampClass, syslogStampClass:
		if m.stampAt != at {
			m.stamp, m.stampLength = readCalendar(text)
			m.stampAt = at
		}
		isSyslog := isLetter(text[0]) || m.stamp.hasOffset && m.stampLength > 10 && text[10] == 'T'
		return lengthIf(m.stamp.hasClock && (s.class == stampClass || isSyslog), m.stampLength)
	case shortStampClass:
		_, length := readShortCalendar(text)
		return length
	case levelClass, capitalLevelClass:
		length := run(text, letters)
		return lengthIf(length > 2 && (s.class == levelClass || text[1] < 'a') && record.ParseLevel(borrow(text[:length])) != record.NoLevel, length)
	case letterClass:
		return lengthIf(strings.IndexByte("VDIWEF", text[0]) >= 0, 1)
	case hostClass:
		length := run(text, hostBytes)
		return lengthIf(length > 0 && length <= MaxDeviceBytes && text[length-1] != ':' && text[length-1] != '-', length)
	case nameClass, loggerClass:
		return takeName(s, text)
	case phraseClass, anyClass:
		if s.class == phraseClass {
			text = text[:min(len(text), maxNameBytes)]
		}
		length := max(0, bytes.IndexByte(text, s.stop))
		return lengthIf(bytes.IndexByte(text[:length], '\n') < 0, length)
	case facilityClass:
		length := run(text, letters|digits)
		return lengthIf(slices.Contains(facilities[:], borrow(text[:length])), length)
	case priorityClass:
		_, length := readPriority(text)
		return length
	case secondsClass:
		whole := run(text, digits)
		return lengthIf(whole > 0 && len(text) > whole+1 && text[whole] == '.' && text[whole+1]-'0' <= 9, whole+1+run(text[min(whole+1, len(text)):], digits))
	case clockClass:
		return run(text, clockBytes)
	}
	return run(text, digits)
}

const maxNameBytes = 100

func takeName(s *step, text []byte) int {
	length := run(text, nameBytes)
	for length+2 < len(text) && text[length] == ':' && text[length+1] == ':' { // as in Rust and C++
		length += 2 + run(text[length+2:], nameBytes)
	}
	isWord := text[0]-'A' < 26 && run(text[1:], smallLetters) == length-1
	isNumber := run(text, digits) == length
	return lengthIf(length <= maxNameBytes && !isNumber && text[0] != '-' && (s.class == nameClass || !isWord && text[0]-'0' > 9), length)
}

func lengthIf(fits bool, length int) int {
	if fits {
		return length
	}
	return 0
}

func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
