// Package lex measures the small things that log lines are made of: runs of bytes and colour codes.
package lex

import (
	"bytes"
	"unsafe"
)

// A Set is a set of bytes. Sets are joined with |.
type Set uint8

// The sets.
const (
	Digits Set = 1 << iota
	Letters
	SmallLetters
	HostBytes
	NameBytes
	ClockBytes
	KeyBytes
	DateBytes
)

var setsOf = func() (sets [256]Set) {
	add := func(set Set, members string) {
		for i := range len(members) {
			sets[members[i]] |= set
		}
	}
	add(Digits|DateBytes|ClockBytes|HostBytes|NameBytes|KeyBytes, "0123456789")
	add(Letters|HostBytes|NameBytes|KeyBytes, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	add(Letters|SmallLetters|HostBytes|NameBytes|KeyBytes, "abcdefghijklmnopqrstuvwxyz")
	add(HostBytes, "._-:")
	add(NameBytes, "._-/@$()#+")
	add(DateBytes, "-/.")
	add(ClockBytes, ":.,")
	add(KeyBytes, "._-/@")
	for c := 0x80; c < len(sets); c++ {
		sets[c] = KeyBytes
	}
	return sets
}()

// Has reports whether c is in the set.
func (s Set) Has(c byte) bool { return setsOf[c]&s != 0 }

// Run counts the bytes at the start of text that are in one of the sets.
func Run(text []byte, sets Set) int {
	for i, c := range text {
		if setsOf[c]&sets == 0 {
			return i
		}
	}
	return len(text)
}

// Escape starts a colour code.
const Escape = 0x1b

// ColourEnd passes over terminal colour codes.
func ColourEnd(text []byte, at int) int {
	for at+2 < len(text) && text[at] == Escape && text[at+1] == '[' {
		end := at + 2
		for end < len(text) && (text[end]-'0' <= 9 || text[end] == ';') {
			end++
		}
		if end == len(text) || text[end] != 'm' {
			break
		}
		at = end + 1
	}
	return at
}

// MessageEnd leaves off the colour codes, line ends and NULs with which text ends.
func MessageEnd(text []byte) int {
	const longestCode = 16
	for end := len(text); ; {
		switch {
		case end == 0:
			return 0
		case text[end-1] == '\n' || text[end-1] == '\r' || text[end-1] == 0:
			end--
		case text[end-1] != 'm':
			return end
		default:
			from := max(0, end-longestCode)
			code := bytes.LastIndexByte(text[from:end], Escape)
			if code < 0 || ColourEnd(text[:end], from+code) != end {
				return end
			}
			end = from + code
		}
	}
}

// FirstLine leaves off the line end, too.
func FirstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	return bytes.TrimSuffix(line, []byte{'\r'})
}

// Borrow gives text as a string with no copy, for a call that does not keep it.
func Borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
