package parse

import (
	"bytes"
	"slices"
	"unsafe"

	"edgelog/store/record"
)

// A match is a prefix as one line has it.
type match struct {
	prefix   *prefix
	end      int
	captures [8]capture
	count    int
	stamp    calendar
}

type capture struct {
	*token
	start, end int
}

func (m *match) find(line []byte) bool {
	m.count = 0
	return m.follow(prefixes(), line, colourEnd(line, 0))
}

// follow takes the first of some steps that leads to the end of a prefix.
func (m *match) follow(steps []*step, line []byte, at int) bool {
	c, count := byte('\n'), m.count
	if at < len(line) {
		c = line[at]
	}
	for _, s := range steps {
		if s.starts[c/64]>>(c%64)&1 == 0 {
			continue
		}
		end := at
		switch s.class {
		case endClass:
			m.prefix, m.end = s.prefix, at
			return true
		case literalClass:
			if end += len(s.text); len(s.text) > 1 && (end > len(line) || string(line[at:end]) != s.text) {
				continue
			}
		case blanksClass:
			for end < len(line) && (line[end] == ' ' || line[end] == '\t') {
				end++
			}
		case colourClass:
			end = colourEnd(line, at)
		default:
			if end += m.take(&s.token, line[at:]); end == at {
				continue
			}
			m.captures[count], m.count = capture{&s.token, at, end}, count+1
		}
		if m.follow(s.next, line, end) {
			return true
		}
		m.count = count
	}
	return false
}

// take returns the length of a value, or 0.
func (m *match) take(s *token, text []byte) (length int) {
	if len(text) == 0 {
		return 0
	}
	switch s.class {
	case stampClass:
		m.stamp, length = readCalendar(text)
		return lengthIf(m.stamp.hasClock, length)
	case shortStampClass:
		m.stamp, length = readShortCalendar(text)
		return length
	case levelClass, capitalLevelClass:
		length = run(text, letters)
		return lengthIf(length > 2 && (s.class == levelClass || text[1] < 'a') && record.ParseLevel(borrow(text[:length])) != record.NoLevel, length)
	case letterClass:
		return 1
	case hostClass, syslogHostClass:
		if s.class == syslogHostClass && !m.stamp.isSyslogs {
			return 0
		}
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

func takeName(s *token, text []byte) int {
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
