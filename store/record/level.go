package record

// A Level is a record's severity. Greater is worse.
type Level uint8

// The levels, mildest first.
const (
	NoLevel Level = iota
	Trace
	Debug
	Info
	Warn
	Error
	Fatal
)

// String gives the level's name, which is empty for NoLevel.
func (l Level) String() string {
	return [...]string{"", "trace", "debug", "info", "warn", "error", "fatal"}[l]
}

// ParseLevel reads a level's usual names in any letter case, such as WARNING, W, "INFO " and <wrn>.
// It gives NoLevel for anything else.
func ParseLevel(name string) Level {
	isPadding := func(c byte) bool { return c < 'A' && c-'0' > 9 || c == '[' || c == ']' }
	for len(name) > 0 && isPadding(name[0]) {
		name = name[1:]
	}
	for len(name) > 0 && isPadding(name[len(name)-1]) {
		name = name[:len(name)-1]
	}
	var lower [len("informational")]byte
	if len(name) > len(lower) {
		return NoLevel
	}
	for i := range len(name) {
		lower[i] = name[i] | 0x20
	}
	switch string(lower[:len(name)]) {
	case "trace", "trac", "trc", "t", "verbose", "verb", "vrb", "v", "finest", "finer":
		return Trace
	case "debug", "dbg", "debg", "debu", "d", "fine":
		return Debug
	case "info", "inf", "i", "information", "informational", "notice", "note", "n":
		return Info
	case "warn", "warning", "wrn", "w":
		return Warn
	case "error", "err", "erro", "e", "severe":
		return Error
	case "fatal", "fata", "ftl", "f", "critical", "crit", "c", "alert", "emerg", "emergency", "panic", "dpanic":
		return Fatal
	}
	return NoLevel
}

// NumberedLevel reads the severities of syslog (0 to 7) and of pino and bunyan (10 to 60).
// It gives NoLevel for any other number.
func NumberedLevel(number string) Level {
	switch {
	case len(number) == 1 && number[0] >= '0' && number[0] <= '7':
		return [...]Level{Fatal, Fatal, Fatal, Error, Warn, Info, Info, Debug}[number[0]-'0']
	case len(number) == 2 && number[0] >= '1' && number[0] <= '6' && number[1] == '0':
		return Level(number[0] - '0')
	}
	return NoLevel
}
