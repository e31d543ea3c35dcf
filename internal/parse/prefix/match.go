package prefix

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
)

// A Match is a prefix as one line has it.
type Match struct {
	*Form
	End   int
	Stamp stamp.Calendar // of the value for Time, unless the form HasData

	values [16]Value
	count  int
	habits Habits

	stampAt, stampLength int // of Stamp in the line

	usesEpochs, usesLowercaseLevel bool // the match needed a habit
}

// A Value is a span of the line.
type Value struct {
	*Meaning
	Start, End int
}

// A Meaning says how to store a Value.
type Meaning struct {
	Key        Key
	IsTyped    bool // it may be a number
	IsHidden   bool // another value follows directly, so its text must stay in the line's template
	IsEpoch    bool // a stamp that is a number, so the match has no Stamp
	IsMnemonic bool // a module with a severity in it
	IsShort    bool // a stamp that only its place explains
}

// Find reports whether a line has a prefix, in an input with the given habits. See also FindRFC5424.
func (m *Match) Find(line []byte, habits Habits) bool {
	m.count, m.habits, m.stampAt, m.usesEpochs, m.usesLowercaseLevel = 0, habits, -1, false, false
	start := lex.ColourEnd(line, 0)
	if m.follow(forms(), line, start) {
		if m.count == 2 && m.values[0].Key == Priority && m.values[1].Key == Time {
			m.refineSyslog(line)
		}
		return true
	}
	if !m.findGeneral(line, start) {
		return false
	}
	if m.count == 1 && m.values[0].Start == start && m.values[0].Meaning == &anchorMeanings[stampPart] && (m.Stamp.StartsWithName || m.Stamp.IsRFC3339) {
		m.takeBareHost(line)
	}
	return true
}

// refineSyslog looks further in a line that has a priority and a stamp, but no tag.
func (m *Match) refineSyslog(line []byte) {
	priority, time, form, end := m.values[0], m.values[1], m.Form, m.End
	if m.findGeneral(line, time.Start) && m.OwnsLines {
		copy(m.values[1:], m.Values())
		m.Form, m.values[0], m.count = &syslogLibraryForm, priority, m.count+1
		return
	}
	m.Form, m.values[0], m.values[1], m.count, m.End = form, priority, time, 2, end
	m.takeBareHost(line)
}

// takeBareHost takes the word after the stamp for the host, if the input has hosts. A plain word needs
// more: it is the input's usual host, or the input has such hosts.
func (m *Match) takeBareHost(line []byte) {
	if !m.habits.Has(HasHosts) {
		return
	}
	text := line[m.End:]
	host := text[:hostLength(text)]
	if len(host) > 0 && len(host) < len(text) && text[len(host)] == ' ' && (m.habits.mayBeHost(host) || !isPlainWord(host) && !isCapitals(host)) &&
		(bytes.ContainsFunc(host, unicode.IsLetter) || bytes.Count(host, []byte{'.'}) == 3) {
		m.add(&hostMeaning, m.End, m.End+len(host))
		m.Form, m.End = &bareHostForm, skipBlanks(line, m.End+len(host))
	}
}

var (
	bareHostForm      = Form{IsSyslog: true}
	syslogLibraryForm = Form{IsSyslog: true, OwnsLines: true}
)

// isPlainWord reports whether text is small letters, after at most one capital.
func isPlainWord(text []byte) bool {
	return lex.Letters.Has(text[0]) && lex.Run(text[1:], lex.SmallLetters) == len(text)-1
}

func isCapitals(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool { return r < 'A' || r > 'Z' })
}

// readStamp measures the stamp with a time of day at a place in the line. Many forms ask for the same one.
func (m *Match) readStamp(line []byte, at int) int {
	if at != m.stampAt {
		var written stamp.Calendar
		length := written.Read(line[at:])
		if length == 0 || !written.HasClock {
			return 0
		}
		m.Stamp, m.stampAt, m.stampLength = written, at, length
	}
	return m.stampLength
}

// Has reports whether the prefix has a value with a key.
func (m *Match) Has(key Key) bool {
	return slices.ContainsFunc(m.Values(), func(v Value) bool { return v.Key == key })
}

// Text returns the value of line that has a key, or nil.
func (m *Match) Text(line []byte, key Key) []byte {
	for _, v := range m.Values() {
		if v.Key == key {
			return line[v.Start:v.End]
		}
	}
	return nil
}

// Values are in the order of the line.
func (m *Match) Values() []Value { return m.values[:m.count] }

func (m *Match) add(meaning *Meaning, start, end int) {
	v := &m.values[m.count]
	v.Meaning, v.Start, v.End, m.count = meaning, start, end, m.count+1
}

// addPhrase leaves off the spaces that pad a value.
func (m *Match) addPhrase(meaning *Meaning, line []byte, start, end int) {
	for end > start+1 && line[end-1] == ' ' {
		end--
	}
	for end > start+1 && line[start] == ' ' {
		start++
	}
	m.add(meaning, start, end)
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
			if end += m.take(&s.token, line, at); end == at {
				continue
			} else if s.class == phraseClass {
				m.addPhrase(&s.Meaning, line, at, end)
			} else {
				m.add(&s.Meaning, at, end)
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

// take returns the length of the value at a place in the line, or 0.
func (m *Match) take(s *token, line []byte, at int) (length int) {
	text := line[at:]
	if len(text) == 0 {
		return 0
	}
	switch s.class {
	case stampClass:
		return m.readStamp(line, at)
	case syslogStampClass:
		length = m.readStamp(line, at)
		return lengthIf(m.Stamp.StartsWithName || m.Stamp.IsRFC3339, length)
	case shortStampClass:
		if length = m.Stamp.ReadShort(text); length > 0 {
			m.stampAt = -1
		}
		return length
	case levelClass:
		return levelLength(text)
	case letterClass:
		return 1
	case hostClass:
		return hostLength(text)
	case likelyHostClass:
		length = hostLength(text)
		return lengthIf(length > 0 && m.mayBeHost(text[:length], text[length:]), length)
	case sameHostClass:
		host := m.Text(line, Host)
		return lengthIf(bytes.HasPrefix(text, host), len(host))
	case ownStampClass:
		return stamp.Length(text)
	case modelClass:
		return modelLength(text)
	case mnemonicClass:
		length = takeName(nameClass, text)
		return lengthIf(MnemonicSeverity(text[:length]) != "", length)
	case dottedClass:
		length = takeName(nameClass, text)
		return lengthIf(bytes.IndexByte(text[:length], '.') > 0, length)
	case nameClass, loggerClass:
		return takeName(s.class, text)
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
		return lengthIf(whole > 0 && whole < len("1500000000") && len(text) > whole+1 && text[whole] == '.' && text[whole+1]-'0' <= 9, whole+1+lex.Run(text[min(whole+1, len(text)):], lex.Digits))
	case clockClass:
		return lex.Run(text, lex.ClockBytes)
	}
	return lex.Run(text, lex.Digits)
}

const maxNameBytes, maxHostBytes = 100, 256

func hostLength(text []byte) int {
	length := lex.Run(text, lex.HostBytes)
	if length > 1 && text[length-1] == ':' && text[length-2] != ':' {
		length--
	}
	isLevel := length > 2 && text[1] < 'a' && levelLength(text) == length
	return lengthIf(length > 0 && length <= maxHostBytes && text[length-1] != ':' && text[length-1] != '-' && !isLevel, length)
}

// modelLength measures names that are joined by commas, if some digit shows that they are no words.
func modelLength(text []byte) int {
	first := lex.Run(text, lex.NameBytes)
	length := first
	for length > 0 && length < min(len(text), maxNameBytes) && text[length] == ',' {
		length += 1 + lex.Run(text[length+1:], lex.NameBytes)
	}
	return lengthIf(length > first && bytes.ContainsFunc(text[:length], unicode.IsDigit) && bytes.ContainsFunc(text[:length], unicode.IsLetter), length)
}

// isCapitalised reports whether a word is spelled as the first of a sentence.
func isCapitalised(word []byte) bool { return word[0] < 'a' && isPlainWord(word) }

// mayStartSentence also takes words such as WiFi and CO2.
func mayStartSentence(word []byte) bool {
	return word[0]-'A' < 26 && lex.Run(word, lex.Letters|lex.Digits) == len(word)
}

// tellsOfState knows the second word of "Battery low: 3.1 V" and "Pump started: by hand", which names no program.
func tellsOfState(text []byte) bool {
	word := lex.Borrow(text[:lex.Run(text, lex.Letters)])
	if !bytes.HasPrefix(text[len(word):], []byte{':'}) {
		return false
	}
	return levelLength(text) > 0 || len(word) > len("routed") && (strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing")) ||
		slices.Contains([]string{"low", "high", "full", "empty", "open", "closed", "on", "off", "up", "down", "lost", "failed", "fault", "failure",
			"timeout", "ready", "state", "status", "level", "value", "temperature", "voltage"}, word)
}

// mayBeHost judges a word that is followed by a tag with no process id.
func (m *Match) mayBeHost(word, rest []byte) bool {
	switch hasPriority := m.values[0].Key == Priority; {
	case m.habits.Has(HasHosts) || bytes.HasPrefix(rest, []byte(" kernel:")):
		return true
	case mayStartSentence(word) && (tellsOfState(rest[skipBlanks(rest, 0):]) || m.habits.Has(HasNoHosts) && !hasPriority):
		return false
	case !isPlainWord(word):
		return true
	case m.habits.Has(HasNoHosts):
		return false
	default:
		return hasPriority || m.Stamp.StartsWithName || lex.SmallLetters.Has(word[0])
	}
}

func takeName(class class, text []byte) int {
	length := lex.Run(text, lex.NameBytes)
	for length+2 < len(text) && text[length] == ':' && text[length+1] == ':' { // as in Rust and C++
		length += 2 + lex.Run(text[length+2:], lex.NameBytes)
	}
	switch first := text[0]; {
	case length > maxNameBytes || first == '-':
		return 0
	case first-'0' <= 9:
		return lengthIf(class == nameClass && lex.Run(text, lex.Digits) < length, length)
	case first-'A' < 26 && class == loggerClass:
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
