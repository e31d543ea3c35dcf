package prefix

import (
	"bytes"
	"math/bits"
	"slices"
	"unicode"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
	"edgelog/store/record"
)

// A Match is a prefix as one line has it.
type Match struct {
	*Form
	End   int
	Stamp stamp.Calendar // of the value for Time, unless the form HasData

	values [8]Value
	count  int
}

// A Value is a span of the line.
type Value struct {
	*Sort
	Start, End int
}

// A Sort says what to make of a Value.
type Sort struct {
	Key      Key
	IsTyped  bool // it may be a number
	IsHidden bool // another value follows directly, so its text must stay in the line's template
	IsShort  bool // a stamp that only its place explains
}

// Find reports whether a line has a prefix of the usual forms. See also FindRFC5424.
func (m *Match) Find(line []byte) bool {
	m.count = 0
	return m.follow(forms(), line, lex.ColourEnd(line, 0))
}

// Values are in the order of the line.
func (m *Match) Values() []Value { return m.values[:m.count] }

func (m *Match) add(sort *Sort, start, end int) {
	v := &m.values[m.count]
	v.Sort, v.Start, v.End, m.count = sort, start, end, m.count+1
}

// addPhrase leaves off the spaces that pad a value.
func (m *Match) addPhrase(sort *Sort, line []byte, start, end int) {
	for end > start+1 && line[end-1] == ' ' {
		end--
	}
	for end > start+1 && line[start] == ' ' {
		start++
	}
	m.add(sort, start, end)
}

// follow takes the first of the steps after from that leads to the end of a prefix.
func (m *Match) follow(from *step, line []byte, at int) bool {
	for viable, count := from.viableAt(line, at), m.count; viable != 0; {
		s, end := from.next[bits.TrailingZeros64(viable)], at
		viable, m.count = viable&(viable-1), count
		switch s.class {
		case endClass:
			m.Form, m.End = s.form, at
			return true
		case literalClass:
			if end += len(s.literal); len(s.literal) > 1 && (end > len(line) || string(line[at:end]) != s.literal) {
				continue
			}
		case blanksClass:
			for end < len(line) && (line[end] == ' ' || line[end] == '\t') {
				end++
			}
		case colourClass:
			end = lex.ColourEnd(line, at)
		default:
			if end += m.take(&s.token, line[at:]); end == at {
				continue
			} else if s.class == phraseClass {
				m.addPhrase(&s.Sort, line, at, end)
			} else {
				m.add(&s.Sort, at, end)
			}
		}
		if viable == 0 { // there is nothing to come back to
			from, at, viable, count = s, end, s.viableAt(line, end), m.count
		} else if m.follow(s, line, end) {
			return true
		}
	}
	return false
}

func (s *step) viableAt(line []byte, at int) uint64 {
	if at >= len(line) {
		return s.viable['\n']
	}
	return s.viable[min(line[at], unicode.MaxASCII)]
}

// take returns the length of a value, or 0.
func (m *Match) take(s *token, text []byte) (length int) {
	if len(text) == 0 {
		return 0
	}
	switch s.class {
	case stampClass:
		length = m.Stamp.Read(text)
		return lengthIf(m.Stamp.HasClock, length)
	case shortStampClass:
		return m.Stamp.ReadShort(text)
	case levelClass, capitalLevelClass:
		length = lex.Run(text, lex.Letters)
		return lengthIf(length > 2 && (s.class == levelClass || text[1] < 'a') && record.ParseLevel(lex.Borrow(text[:length])) != record.NoLevel, length)
	case letterClass:
		return 1
	case hostClass, syslogHostClass:
		if s.class == syslogHostClass && !m.Stamp.IsSyslogs {
			return 0
		}
		length := lex.Run(text, lex.HostBytes)
		return lengthIf(length > 0 && length <= maxHostBytes && text[length-1] != ':' && text[length-1] != '-', length)
	case nameClass, loggerClass:
		return takeName(s, text)
	case phraseClass, anyClass:
		if s.class == phraseClass {
			text = text[:min(len(text), maxNameBytes)]
		}
		length := max(0, bytes.IndexByte(text, s.stop))
		return lengthIf(bytes.IndexByte(text[:length], '\n') < 0, length)
	case facilityClass:
		length := lex.Run(text, lex.Letters|lex.Digits)
		return lengthIf(slices.Contains(facilities[:], lex.Borrow(text[:length])), length)
	case priorityClass:
		_, length := readPriority(text)
		return length
	case secondsClass:
		whole := lex.Run(text, lex.Digits)
		return lengthIf(whole > 0 && len(text) > whole+1 && text[whole] == '.' && text[whole+1]-'0' <= 9, whole+1+lex.Run(text[min(whole+1, len(text)):], lex.Digits))
	case clockClass:
		return lex.Run(text, lex.ClockBytes)
	}
	return lex.Run(text, lex.Digits)
}

const maxNameBytes, maxHostBytes = 100, 256

func takeName(s *token, text []byte) int {
	length := lex.Run(text, lex.NameBytes)
	for length+2 < len(text) && text[length] == ':' && text[length+1] == ':' { // as in Rust and C++
		length += 2 + lex.Run(text[length+2:], lex.NameBytes)
	}
	switch first := text[0]; {
	case length > maxNameBytes || first == '-':
		return 0
	case first-'0' <= 9:
		return lengthIf(s.class == nameClass && lex.Run(text, lex.Digits) < length, length)
	case first-'A' < 26 && s.class == loggerClass:
		return lengthIf(lex.Run(text[1:], lex.SmallLetters) < length-1, length)
	}
	return length
}

// LoggerAtEnd returns the length of the name with which a message ends, as in " (kafka.log.Log)", or 0.
func LoggerAtEnd(msg []byte) int {
	if len(msg) == 0 || msg[len(msg)-1] != ')' {
		return 0
	}
	msg = msg[max(0, len(msg)-maxNameBytes) : len(msg)-1]
	bracket := bytes.LastIndexByte(msg, '(')
	name := msg[bracket+1:]
	isPackage := lex.Run(name, lex.SmallLetters) > 0 && bytes.Count(name, []byte{'.'}) >= 2 && bytes.IndexByte(name, '/') < 0 && lex.Letters.Has(name[len(name)-1])
	return lengthIf(bracket > 0 && msg[bracket-1] == ' ' && isPackage && lex.Run(name, lex.NameBytes) == len(name), len(name))
}

func lengthIf(fits bool, length int) int {
	if fits {
		return length
	}
	return 0
}
