package parse

import (
	"bytes"
	"unicode"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
	"edgelog/store/record"
)

// A trace follows the lines after a record's first, to tell which of them belong to it.
type trace struct {
	hasPrefix bool // so the program gives its records one, and a stack trace is not a record
	ownsLines bool
	isDump    bool
	inPython  bool // the exception comes after the frames
}

const traceback = "Traceback (most recent call last):"

var (
	causeStarts     = []string{"Caused by: ", "Stack trace:", "Stacktrace:", "[stacktrace]", "[previous exception]", "stack backtrace:", "Backtrace:", "--- End of "}
	chainStarts     = []string{"During handling of the above exception", "The above exception was the direct cause"}
	exceptionEnds   = []string{"Exception", "Error", "Throwable", "Interrupt", "Exit", "Warning", "Timeout"}
	dumpLinesStarts = []string{"goroutine ", "[signal ", "created by ", "runtime stack:", "exit status ", "...", "Core ", "Debug exception reason",
		"Stack memory:", "Stack dump detected", "ELF file SHA256", "Rebooting...", "epc1=", ">>>stack>>>", "<<<stack<<<", "ctx: ", "sp: ",
		`file: "`, "func: ", "expression: "}
)

// continues is asked of each line that is not blank and does not start a record by its own right.
func (t *trace) continues(line []byte) bool {
	line = line[lex.ColourEnd(line, 0):]
	switch {
	case t.ownsLines && startsWithClock(line):
		return false
	case t.ownsLines || len(line) == 0 || line[0] == ' ' || line[0] == '\t' || startsWithAny(line, causeStarts):
		return true
	case startsWithAny(line, chainStarts):
		t.inPython = true
		return true
	case bytes.HasPrefix(line, []byte(traceback)):
		t.inPython = t.inPython || t.hasPrefix
		return t.inPython
	case t.inPython:
		t.inPython = false
		return startsWithName(line)
	case t.isDump:
		return startsWithAny(line, dumpLinesStarts) || isRegisters(line) || isGoFrame(line)
	}
	return t.hasPrefix && (isException(line) || isFrame(line))
}

// startsWithClock knows the start of a record whose stamp cannot be read: a number and soon a time of day,
// or a time of day and soon a level in capitals.
func startsWithClock(line []byte) bool {
	const stampBytes = 32
	line = bytes.TrimPrefix(line, []byte{'['})
	if len(line) == 0 || line[0] <= ' ' {
		return false
	}
	for at := range min(len(line), stampBytes) {
		if (at == 0 || !lex.ClockBytes.Has(line[at-1])) && stamp.ClockLength(line[at:]) >= len("5:04:05") && lex.Run(line[at:], lex.ClockBytes) < len("00:11:22:33:44:55") {
			return lex.Digits.Has(line[0]) || hasCapitalLevel(line[at:min(len(line), at+stampBytes)])
		}
	}
	return false
}

func hasCapitalLevel(text []byte) bool {
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(word) > len("UTC") && word[1] < 'a' && record.ParseLevel(lex.Borrow(word)) != record.NoLevel {
			return true
		}
	}
	return false
}

// isFrame knows the frames that are not indented: "#0 /app/a.php(31): f()" and "at a.B.c(B.java:1)".
func isFrame(line []byte) bool {
	if number := lex.Run(line[1:], lex.Digits); line[0] == '#' && number > 0 {
		return bytes.HasPrefix(line[1+number:], []byte{' '})
	}
	return bytes.HasPrefix(line, []byte("at ")) && line[len(line)-1] == ')'
}

func startsWithAny(line []byte, starts []string) bool {
	for _, start := range starts {
		if len(line) >= len(start) && line[0] == start[0] && string(line[:len(start)]) == start {
			return true
		}
	}
	return false
}

// startsWithName knows the last line of a Python traceback.
func startsWithName(line []byte) bool {
	length := lex.Run(line, lex.NameBytes)
	return length > 0 && (length == len(line) || line[length] == ':')
}

func isException(line []byte) bool {
	name := line[:lex.Run(line, lex.NameBytes)]
	for _, end := range exceptionEnds {
		if len(name) > len(end) && bytes.HasSuffix(name, []byte(end)) {
			return startsWithName(line)
		}
	}
	return false
}

// isRegisters knows "PC      : 0x400d15f1", a stack's "3ffffdb0:  feefeffe" and a decoded "0x400d15f1: loop at".
func isRegisters(line []byte) bool {
	name := lex.Run(line, lex.NameBytes)
	rest := line[skipSpace(line, name):]
	return name > 0 && bytes.HasPrefix(rest, []byte(": ")) && (bytes.HasPrefix(rest, []byte(": 0x")) || name >= 8 && line[0]-'0' <= 9)
}

func isGoFrame(line []byte) bool {
	function, _, isCall := bytes.Cut(line, []byte{'('})
	return isCall && line[len(line)-1] == ')' && len(function) > 0 && !bytes.ContainsAny(function, " :")
}
