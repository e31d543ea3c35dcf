package pattern

import "bytes"

// Short base64 is a device's payload. It is stored as integers, since the same bytes of each payload hold the same
// reading, and since the digits in it would otherwise give nearly every value a pattern of its own.

const (
	base64Letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	// maxBase64Bytes is the longest text that is stored so.
	maxBase64Bytes = 12
	// base64Group is the most letters in one variable.
	base64Group = 8
)

// base64Digits has each letter's value, and 0xff for other bytes.
var base64Digits = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(bytes.IndexByte([]byte(base64Letters), byte(c)))
	}
	return table
}()

// takeBase64 takes the whole text if it is short base64. Without padding that is hard to tell from
// a name, so the value before it decides.
func (s *Splitter) takeBase64() bool {
	text, wasBase64 := s.text, s.afterBase64
	s.afterBase64 = false
	if len(text) == 0 || len(text)%4 != 0 || len(text) > maxBase64Bytes {
		return false
	}
	letters := text
	for range 2 {
		if last := len(letters) - 1; letters[last] == '=' {
			letters = letters[:last]
		}
	}
	seen := classesOf(letters)
	isLikely := wasBase64 || len(letters) < len(text) || seen&base64Sign != 0 && len(text) >= minBlobBytes && looksRandom(text)
	if !isLikely || seen&upper == 0 && !wasBase64 {
		return false
	}
	if _, ok := base64Value(letters); !ok {
		return false
	}
	for start := 0; start < len(letters); start += base64Group {
		end := min(start+base64Group, len(letters))
		value, _ := base64Value(letters[start:end])
		s.take(start, end, base64, byte(end-start), value)
	}
	s.afterBase64 = true
	return true
}

// base64Value reports false if some byte is no letter of base64.
func base64Value(letters []byte) (value int64, ok bool) {
	var all byte
	for _, c := range letters {
		value, all = value<<6|int64(base64Digits[c]), all|base64Digits[c]
	}
	return value, all < 64
}

func appendBase64(dst []byte, value int64, width int) []byte {
	for shift := 6 * (width - 1); shift >= 0; shift -= 6 {
		dst = append(dst, base64Letters[value>>shift&63])
	}
	return dst
}

func isSlashOrPlus(c byte) bool { return c == '/' || c == '+' }

// takeEncoded takes the base64 that includes the word text[start:end], such as a fingerprint within a message.
// It returns its end, or 0 if the word is rather part of a path.
func (s *Splitter) takeEncoded(start, end int) int {
	const minBytes, lettersPerSign = 20, 7
	text := s.text
	for start > s.copied && base64Digits[text[start-1]] != 0xff {
		start--
	}
	for end < len(text) && base64Digits[text[end]] != 0xff {
		end++
	}
	s.notEncoded = end + 1
	run := text[start:end]
	if len(run) < minBytes || classesOf(run)&letter != letter || !looksRandom(run) || bytes.Count(run, []byte{'/'})*lettersPerSign > len(run) {
		return 0
	}
	for segment := range bytes.SplitSeq(run, []byte{'/'}) {
		if len(segment) >= 3 && classesOf(segment)&alnum == lower {
			return 0
		}
	}
	s.takeBlob(start, end, blob)
	return end
}
