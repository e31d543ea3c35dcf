package parse

import (
	"bytes"
	"cmp"
	"regexp"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/profile"
)

// sampleBytes of an input's start settle its line ends, and whether it is CSV.
const sampleBytes = 64 << 10

const byteOrderMark = "\ufeff"

// zeroRun is what a power cut leaves in a file. It ends the line that it interrupts.
var zeroRun = make([]byte, 4)

// padding measures what may stand before a line's text, and is no part of it: zeros, and the
// U+FEFF that joining files with cat leaves.
func padding(text []byte) (length int) {
	for length < len(text) {
		switch {
		case text[length] == 0:
			length++
		case text[length] == byteOrderMark[0] && bytes.HasPrefix(text[length:], []byte(byteOrderMark)):
			length += len(byteOrderMark)
		default:
			return length
		}
	}
	return length
}

// A kind says how to read a record.
type kind uint8

const (
	jsonKind kind = iota
	textKind
	rowKind
	strayKind // text where the format has none, such as a title above a table
)

// A framer finds the bounds of records. What it has passed, up to at, never depends on what is to come.
type framer struct {
	state
	data     []byte
	flow     Flow
	format   Format
	pattern  *regexp.Regexp
	unwraps  bool
	takeJSON bool
	hasNUL   bool
	hasZeros bool // data has a zeroRun
	at       int
	lines    int // that end before at
	// A bracket or quote was searched up to this place and never closed. Those that open before it are not
	// followed past their line, so that broken input takes linear time.
	unclosed          int
	searchedForHeader int // up to here, in vain
	arrays            int // how many have been opened
	arrayStart        int // of the last one
	opening           int // where the current array starts if none of its elements has been taken, or -1

	// The record that next found.
	text      []byte
	line      int // how many line ends come before it
	kind      kind
	problem   string // of a stray
	isJoined  bool   // it is several wrapped lines
	heads     [2]head
	head      *head // of text
	inner     innerText
	innerHead head
	ahead     struct{ start, end, next int } // the next line, which has already been read into the other head
}

// start reports false if it must see more to know what kind of input this is.
func (f *framer) start(data []byte, options *Options, flow Flow) bool {
	f.state, _ = options.Context.state()
	data = options.decode(data, flow)
	f.data, f.flow, f.format, f.head = data, flow, cmp.Or(options.Format, Auto), &f.heads[0]
	f.at, f.lines, f.unclosed, f.opening, f.ahead.start = 0, 0, 0, -1, -1
	f.takeJSON = f.format == Auto || f.format == JSON
	f.pattern, _ = compiled(options.Pattern)
	f.unwraps, f.arrayStart, f.searchedForHeader, f.isJoined = options.Profile != profile.None, 0, 0, false
	f.hasNUL = lex.IndexByte(data, 0) >= 0
	f.hasZeros = f.hasNUL && bytes.Contains(data, zeroRun)
	if !f.has(settled) && !f.settle(data[padding(data):]) {
		return false
	}
	if f.delimiter == 0 && !f.has(inArray) && (f.format == Auto || f.format == Text || f.format == Syslog) {
		f.habits.Learn(data, f.lineEnd())
	}
	return true
}

func (f *framer) reading() reading { return reading{f.format, f.pattern, f.habits, f.unwraps} }

func (f *framer) settle(data []byte) bool {
	sample := data[:min(len(data), sampleBytes)]
	isAll, first := f.flow == Ended || len(sample) == sampleBytes, skipSpace(sample, 0)
	hasLine := bytes.IndexByte(sample[first:], '\n') >= 0
	if !hasLine {
		// One CR may be half of a CRLF.
		ends := bytes.Count(sample, []byte{'\r'})
		if !isAll && (f.flow == Flowing || ends < 2) {
			return false
		}
		if len(data) > len(sample) && ends == 1 && bytes.IndexByte(data, '\n') >= 0 {
			ends = 0
		}
		if ends > 0 && bytes.IndexByte(sample, '\n') < 0 {
			f.flags |= endsWithCR
		}
	}
	if f.format == CSV || f.format == Auto && f.pattern == nil && first < len(sample) && sample[first] != '{' && sample[first] != '[' {
		if !isAll && f.flow == Flowing {
			return false
		}
		f.settleTable(sample, f.flow == Ended && len(sample) == len(data))
	}
	f.flags |= settled
	return true
}

// next finds a record, or reports false if the rest is not yet one.
func (f *framer) next() (found bool) {
	f.isJoined = false
	// The commonest record of all is a line that is an object, and not one of Docker's.
	if rest := f.data[f.at:]; f.flags == settled|begun && f.takeJSON && f.delimiter == 0 && f.skipped.depth == 0 && !f.hasZeros && len(rest) > 0 && rest[0] == '{' {
		if length := lex.IndexByte(rest, '\n'); length > len(dockerStart) && rest[length-1] == '}' && string(rest[:len(dockerStart)]) != dockerStart {
			f.text, f.kind, f.line = rest[:length], jsonKind, f.lines
			f.at, f.lines = f.at+length+1, f.lines+1
			return true
		}
	}
	// Next is a line that the text before it has looked at, and that cannot open JSON.
	if f.at == f.ahead.start && (lex.Letters | lex.Digits).Has(f.data[f.at]) {
		return f.nextText(f.ahead.end, f.ahead.next)
	}
	for moved := true; moved && !found && f.at < len(f.data); {
		start := f.at
		switch {
		case f.has(inLongLine):
			f.skipLine()
		case f.skipped.depth > 0:
			f.skipValue()
		case f.has(inArray):
			found = f.nextElement()
		default:
			found = f.nextLine()
		}
		moved = f.at > start
	}
	if f.at > 0 {
		f.flags |= begun
	}
	return found
}

// lineAt returns the end of a line's text, and the start of the next. It reports false if the line is unfinished.
func (f *framer) lineAt(start int) (end, next int, ok bool) {
	if f.hasZeros {
		if end, ok := f.zerosInLine(start); ok {
			return end, end, true
		}
	}
	length := bytes.IndexByte(f.data[start:], f.lineEnd())
	if length < 0 {
		return len(f.data), len(f.data), f.flow == Ended
	}
	if end, next = start+length, start+length+1; length > 0 && f.data[end-1] == '\r' {
		end--
	}
	return end, next, true
}

// zerosInLine finds a zeroRun that follows some text of a line.
func (f *framer) zerosInLine(start int) (int, bool) {
	for at := start + padding(f.data[start:]); at < len(f.data) && f.data[at] != f.lineEnd(); at++ {
		if f.data[at] == 0 && bytes.HasPrefix(f.data[at:], zeroRun) {
			return at, true
		}
	}
	return 0, false
}

func (f *framer) nextLine() bool {
	if length := padding(f.data[f.at:]); length > 0 {
		f.at += length
		return false
	}
	end, next, ok := f.lineAt(f.at)
	line := f.data[f.at:end]
	first := skipSpace(line, 0)
	opensJSON := f.takeJSON && f.delimiter == 0 && first < len(line)
	if opensJSON && line[first] == '[' {
		if isArray, isKnown := f.opensArray(f.at+first, end, ok); isArray {
			f.flags, f.opening, f.arrayStart, f.arrays = f.flags|inArray, f.at, f.at, f.arrays+1
			f.advance(f.at + first + 1)
			return false
		} else if !isKnown {
			return false
		}
	}
	switch {
	case len(line) >= CutBytes:
		if !ok {
			f.flags |= inLongLine
		}
		return f.take(textKind, end, next)
	case !ok:
		return false
	case first == len(line):
		f.advance(next)
		return false
	case f.delimiter != 0:
		return f.nextRow(end, next)
	case opensJSON && line[first] == '{' && line[len(line)-1] == '}':
		if w := (wrappedLine{}); f.unwraps && w.readDocker(line) {
			return f.nextWrapped(jsonKind, w, end, next)
		}
		return f.take(jsonKind, end, next)
	case opensJSON && line[first] == '{':
		return f.nextObject(f.at+first, end, next)
	}
	return f.nextText(end, next)
}

// take makes a record of what lies between at and end.
func (f *framer) take(kind kind, end, next int) bool {
	f.text, f.kind, f.line, f.opening = f.data[f.at:end], kind, f.lines, -1
	f.advance(next)
	return true
}

func (f *framer) advance(to int) {
	f.lines, f.at = f.lines+bytes.Count(f.data[f.at:to], []byte{f.lineEnd()}), to
}

// takeLine is take for one line, whose ends need no counting.
func (f *framer) takeLine(kind kind, end, next int) bool {
	f.text, f.kind, f.line, f.opening, f.at = f.data[f.at:end], kind, f.lines, -1, next
	if next > end {
		f.lines++
	}
	return true
}

func (f *framer) skipLine() {
	end, next, _ := f.lineAt(f.at)
	if f.advance(next); end < len(f.data) {
		f.flags &^= inLongLine
	}
}
