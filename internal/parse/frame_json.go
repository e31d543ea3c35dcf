package parse

import (
	"bytes"
	"math"
)

const maxNesting = math.MaxInt32

// A nesting follows JSON just closely enough to find where a value ends, or that it never will.
type nesting struct {
	depth   int
	objects uint64 // a bit for each of the innermost levels, set if it is an object
	last    byte   // the last punctuation, or one of the below
}

const (
	afterValue = 'v'
	inWord     = 'w'
	inString   = '"'
	inEscape   = '\\'
)

type outcome uint8

const (
	open outcome = iota
	closed
	broken
)

// walk returns how far it got.
func (n *nesting) walk(data []byte) (int, outcome) {
	for at := 0; at < len(data); at++ {
		if n.last == inString {
			if at = plainEnd(data, at); at == len(data) {
				break
			}
			switch data[at] {
			case '"':
				n.last = afterValue
			case '\\':
				n.last = inEscape
			case '\n', '\r':
				return at, broken
			}
			continue
		}
		c := data[at]
		if n.last == inEscape {
			if n.last = inString; c == '\n' {
				return at, broken
			}
			continue
		}
		wantsKey := n.objects&1 != 0 && (n.last == '{' || n.last == ',')
		hasValue := n.last == afterValue || n.last == inWord
		switch c {
		case ' ', '\t', '\r', '\n':
			if n.last == inWord {
				n.last = afterValue
			}
		case ',', ':':
			n.last = c
		case '"':
			if n.last = inString; hasValue {
				return at, broken
			}
		case '{', '[':
			if hasValue || wantsKey || n.depth == maxNesting {
				return at, broken
			}
			if n.depth, n.objects, n.last = n.depth+1, n.objects<<1, c; c == '{' {
				n.objects |= 1
			}
		case '}', ']':
			if n.depth, n.objects, n.last = n.depth-1, n.objects>>1, afterValue; n.depth <= 0 {
				return at + 1, closed
			}
		default:
			if n.last == afterValue || wantsKey {
				return at, broken
			}
			n.last = inWord
		}
	}
	return len(data), open
}

// nextObject takes an object that may go on past its first line, which is from at to end.
func (f *framer) nextObject(brace, end, next int) bool {
	if next <= f.unclosed {
		return f.take(jsonKind, end, next)
	}
	var n nesting
	length, outcome := n.walk(f.data[brace:])
	switch reached := brace + length; {
	case outcome == closed && reached > end:
		end, next, ok := f.lineAt(reached)
		if !ok && end-f.at >= CutBytes {
			f.flags, ok = f.flags|inLongLine, true
		}
		return ok && f.take(jsonKind, end, next)
	case outcome == open && reached-f.at >= CutBytes:
		f.skipped = n
		return f.take(jsonKind, reached, reached)
	case outcome == open && f.flow != Ended:
		return false
	default:
		f.unclosed = reached
	}
	return f.take(jsonKind, end, next)
}

func (f *framer) skipValue() {
	length, outcome := f.skipped.walk(f.data[f.at:])
	if f.advance(f.at + length); outcome != open {
		f.skipped = nesting{}
	}
	if outcome == broken && length == 0 {
		f.advance(f.at + 1)
	}
}

// opensArray reports whether a bracket, in a line that goes to end, starts an array of objects.
// A short line that is not sound is text.
func (f *framer) opensArray(bracket, end int, isWhole bool) (isArray, isKnown bool) {
	mayWait := f.flow != Ended && len(f.data)-f.at < sampleBytes
	at := skipSpace(f.data, bracket+1)
	isEmpty := at < len(f.data) && f.data[at] == ']' && (f.format == JSON || f.flags&begun == 0 && f.lines == 0)
	if at < len(f.data) && !isEmpty {
		if f.data[at] != '{' {
			return false, true
		}
		if at = skipSpace(f.data, at+1); at < len(f.data) && f.data[at] != '"' && f.data[at] != '}' {
			return false, true
		}
	}
	if at == len(f.data) || !isWhole && mayWait {
		return false, !mayWait
	}
	if end-f.at >= sampleBytes {
		return true, true
	}
	var n nesting
	length, outcome := n.walk(f.data[bracket:end])
	if outcome == open {
		return n.last != inString && (end < len(f.data) || n.depth == 1 && n.last == ','), true
	}
	return outcome == closed && skipSpace(f.data[:end], bracket+length) == end, true
}

func (f *framer) nextElement() bool {
	start := f.at
	for start < len(f.data) && (f.data[start] == ',' || skipSpace(f.data[:start+1], start) > start) {
		start++
	}
	if f.advance(start); start == len(f.data) {
		return false
	}
	if f.data[start] == ']' {
		f.closeArray()
		return false
	}
	if f.data[start] == '{' && start >= f.unclosed {
		var n nesting
		switch length, outcome := n.walk(f.data[start:]); {
		case outcome == closed:
			return f.take(jsonKind, start+length, start+length)
		case outcome == open && f.isFull():
			f.skipped = n
			return f.take(jsonKind, start+length, start+length)
		case outcome == open && f.flow != Ended:
			return false
		default:
			f.unclosed = start + length
		}
	}
	return f.nextStrayElement()
}

// closeArray passes a closing bracket. An array that follows on the same line goes on as if it were this one.
func (f *framer) closeArray() {
	const maxGap = 16
	rest := f.data[f.at+1:]
	switch after := bytes.TrimLeft(rest[:min(len(rest), maxGap)], " ,"); {
	case len(after) > 0 && after[0] == '[':
		f.at += 1 + bytes.IndexByte(rest, '[') + 1
		f.arrays++
	case len(after) > 0 || len(rest) >= maxGap || f.flow != Flowing:
		f.at, f.flags, f.opening = f.at+1, f.flags&^inArray, -1
	}
}

// isFull reports whether the current element can wait for no more bytes.
func (f *framer) isFull() bool {
	return len(f.data)-f.at >= CutBytes || f.opening >= 0 && len(f.data)-f.opening >= CutBytes-len(byteOrderMark)
}

// nextStrayElement takes all up to the next thing that looks like an element, or the end of the line.
func (f *framer) nextStrayElement() bool {
	end, rest := f.at+1, f.data[f.at:]
	for ; end < len(f.data) && f.data[end] != '\n' && f.data[end] != '\r'; end++ {
		if f.data[end] == ',' && end >= f.unclosed && bytes.HasPrefix(bytes.TrimLeft(f.data[end+1:], " "), []byte(`{"`)) {
			break
		}
	}
	if end == len(f.data) && f.flow != Ended && !f.isFull() {
		return false
	}
	if rest = rest[:end-f.at]; rest[len(rest)-1] == ']' && bytes.IndexByte(rest, '[') < 0 {
		end--
	}
	if rest[0] == '{' {
		return f.take(jsonKind, end, end)
	}
	f.problem = notAnObject
	return f.take(strayKind, end, end)
}
