package parse

import "bytes"

// Sets of bytes.
const (
	digits = 1 << iota
	letters
	smallLetters
	hostBytes
	nameBytes
	clockBytes
	keyBytes
)

var setsOf = func() (sets [256]uint8) {
	add := func(set uint8, members string) {
		for i := range len(members) {
			sets[members[i]] |= set
		}
	}
	add(digits|clockBytes|hostBytes|nameBytes|keyBytes, "0123456789")
	add(letters|hostBytes|nameBytes|keyBytes, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	add(letters|smallLetters|hostBytes|nameBytes|keyBytes, "abcdefghijklmnopqrstuvwxyz")
	add(hostBytes, "._-:")
	add(nameBytes, "._-/@$()#+")
	add(clockBytes, ":.,")
	add(keyBytes, "._-/@")
	for c := 0x80; c < len(sets); c++ {
		sets[c] = keyBytes
	}
	return sets
}()

// run counts the bytes at the start of text that are in one of the sets.
func run(text []byte, sets uint8) int {
	for i, c := range text {
		if setsOf[c]&sets == 0 {
			return i
		}
	}
	return len(text)
}

const escape = 0x1b

// colourEnd passes over terminal colour codes.
func colourEnd(text []byte, at int) int {
	for at+2 < len(text) && text[at] == escape && text[at+1] == '[' {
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

// messageEnd leaves off the colour codes, line ends and NULs with which text ends.
func messageEnd(text []byte) int {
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
			code := bytes.LastIndexByte(text[from:end], escape)
			if code < 0 || colourEnd(text[:end], from+code) != end {
				return end
			}
			end = from + code
		}
	}
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	return bytes.TrimSuffix(line, []byte{'\r'})
}
