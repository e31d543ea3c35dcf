package pattern

import (
	"bytes"
	"encoding/binary"
)

// Classes of bytes.
const (
	digits = 1 << iota
	lower
	upper
	beyondHex // no hex digit
	joiner    // may tie words into one variable
	base64Sign
	outsideWord // no letter or digit

	letter = lower | upper
	alnum  = digits | letter
)

const (
	minHexDigits  = 4  // shorter mixes of letters and digits are names more often than numbers
	minIDDigits   = 6  // shorter numbers have too few values for a filter to tell blocks apart
	minCodeDigits = 4  // but after 0x they are error codes and addresses, of which a block has few
	maxIDBytes    = 64 // longer ones are payloads, which nobody searches for whole
	minBlobBytes  = 8
)

var class = func() (table [256]uint8) {
	for c := range table {
		table[c] = outsideWord | beyondHex
	}
	for c := range 26 {
		table['a'+c], table['A'+c] = lower, upper
		if c >= 6 {
			table['a'+c] |= beyondHex
			table['A'+c] |= beyondHex
		}
	}
	for c := range 10 {
		table['0'+c] = digits
	}
	for _, c := range "-:." {
		table[c] |= joiner
	}
	for _, c := range "+/=" {
		table[c] |= base64Sign
	}
	return table
}()

// skip returns the first place from at on whose byte is in none of the classes.
func skip(text []byte, at int, classes uint8) int {
	for at < len(text) && class[text[at]]&classes != 0 {
		at++
	}
	return at
}

// classesOf joins the classes of all bytes.
func classesOf(text []byte) (seen uint8) {
	for ; len(text) >= 4; text = text[4:] {
		seen |= classesOfFour(text)
	}
	for _, c := range text {
		seen |= class[c]
	}
	return seen
}

func classesOfFour(text []byte) uint8 {
	return class[text[3]] | class[text[2]] | class[text[1]] | class[text[0]]
}

// wordEnd returns the end of the letters and digits from at on, and their classes.
func wordEnd(text []byte, at int) (end int, seen uint8) {
	for ; at+4 <= len(text); at += 4 {
		four := classesOfFour(text[at : at+4])
		if four&outsideWord != 0 {
			break
		}
		seen |= four
	}
	for ; at < len(text) && class[text[at]]&outsideWord == 0; at++ {
		seen |= class[text[at]]
	}
	return at, seen
}

func isHex(seen uint8) bool { return seen&beyondHex == 0 && seen&letter != letter }

func hexDigit(c byte) byte { return c&15 + 9*(c>>6) }

func hexValue(text []byte) int64 {
	var value uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.BigEndian.Uint64(text)
		word = word&(ones*15) + 9*(word>>6&ones) // hexDigit of each byte
		word = (word | word>>4) & 0x00ff00ff00ff00ff
		word = (word | word>>8) & 0x0000ffff0000ffff
		value = value<<32 | (word|word>>16)&0xffffffff
	}
	for _, c := range text {
		value = value<<4 | uint64(hexDigit(c))
	}
	return int64(value)
}

// looksRandom reports whether a word changes between digits, capitals and lower case more
// often than names do.
func looksRandom(word []byte) bool { return classChanges(word)*5 >= len(word)*2 }

func classChanges(word []byte) (changes int) {
	for i := 1; i < len(word); i++ {
		if (class[word[i]]^class[word[i-1]])&alnum != 0 {
			changes++
		}
	}
	return changes
}

// encodedForm gives the form of blob for a text, if all of it looks like base64 or a random token.
func encodedForm(text []byte) (Form, bool) {
	if len(text) < 2*minBlobBytes {
		return nul, false
	}
	end, seen := wordEnd(text, 0)
	if stop := skip(text, end, alnum|base64Sign); stop < len(text) {
		return urlBlob, isURLSign(text[stop]) && isURLToken(text)
	}
	seen |= classesOf(text[end:])
	return blob, seen&letter == letter && (text[len(text)-1] == '=' || looksRandom(text) || len(text) > maxIDBytes && seen&digits != 0)
}

func isURLSign(c byte) bool { return c == '-' || c == '_' }

// isURLToken knows the base64 that has - and _ for + and /. Names have more of those signs, and change letter case less often.
func isURLToken(text []byte) bool {
	const minBytes, bytesPerSign = 20, 7
	signs := 0
	for _, c := range bytes.TrimRight(text, "=") {
		if class[c]&alnum != 0 {
			continue
		}
		if signs++; !isURLSign(c) || signs*bytesPerSign > len(text) {
			return false
		}
	}
	return len(text) >= minBytes && classesOf(text)&letter == letter && 2*(classChanges(text)-signs) >= len(text)*7/8
}
