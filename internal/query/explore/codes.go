package explore

import (
	"bytes"
	"slices"
	"strings"
)

// A longer number is an id, an address or a count rather than a code.
const maxCodeDigits, maxCodeHexDigits, maxShortHexDigits = 5, 8, 4

// codeWords announce a fault code. So does each of them with "code" on its end, as in errorCode.
var codeWords = []string{"code", "error", "err", "errno", "exception", "fault", "alarm", "status", "exit", "rc", "dtc"}

func isCodeWord(word []byte) bool {
	const suffix = "code"
	if stem := len(word) - len(suffix); stem > 0 && bytes.EqualFold(word[stem:], []byte(suffix)) {
		word = word[:stem]
	}
	return slices.ContainsFunc(codeWords, func(known string) bool {
		return len(known) == len(word) && strings.EqualFold(known, string(word))
	})
}

// announcesCode reports whether a field's name ends in a word that does, as modbus.error_code does.
func announcesCode(field string) bool {
	return isCodeWord([]byte(field[strings.LastIndexAny(field, "._- ")+1:]))
}

// findCode returns the place of the first fault code at or after from, or an empty range if there is none.
// A code either looks like one, as E101 does, or follows a word that announces it, as in "exception 11".
func findCode(text []byte, from int) (start, end int) {
	var previous []byte
	for start, end = from, from; start < len(text); start++ {
		length := wordLength(text[start:])
		if length == 0 {
			continue
		}
		word, gap := text[start:start+length], text[end:start]
		end = start + length
		if hasDigit := bytes.ContainsAny(word, "0123456789"); hasDigit && !continuesValue(text[end:]) {
			if isLetteredCode(word) && !followsValue(text[:start]) || isAnnounced(previous, gap, word, text[end:]) {
				return start, end
			}
		}
		previous, start = word, end
	}
	return 0, 0
}

// isLetteredCode holds for E101, F03 and ERR42, but not for the E4 of a hex dump.
func isLetteredCode(word []byte) bool {
	letters := bytes.TrimRight(word, "0123456789")
	digits := len(word) - len(letters)
	if string(letters) == "E" || string(letters) == "F" {
		return digits >= 2 && digits <= maxCodeDigits
	}
	return digits <= maxCodeDigits && isCodeWord(letters)
}

// isAnnounced reports whether a word with digits is a code, given the word before it, what lies between them,
// and what follows.
func isAnnounced(previous, gap, word, rest []byte) bool {
	if string(previous) == "E" && string(gap) == "-" { // E-101
		return isCodeNumber(word, 0)
	}
	if len(bytes.Trim(gap, ` =:#("'-`)) > 0 || !isCodeWord(previous) {
		return false
	}
	isError := bytes.EqualFold(previous, []byte("error"))
	if isError && bytes.ContainsAny(gap, ":") && len(rest) > 1 && rest[0] == ' ' && inWord(rest[1]) {
		return false // "error: 3 retries failed" only starts a sentence
	}
	if bytes.EqualFold(previous, []byte("fault")) || bytes.EqualFold(previous, []byte("exception")) {
		return isCodeNumber(word, maxShortHexDigits) // these are also followed by addresses
	}
	return isCodeNumber(word, maxCodeHexDigits)
}

// isCodeNumber holds for 11, P0420 and 0x8007.
func isCodeNumber(word []byte, maxHexDigits int) bool {
	if hex, isPrefixed := bytes.CutPrefix(word, []byte("0x")); isPrefixed {
		return len(hex) <= maxHexDigits && isHex(hex)
	}
	letters := bytes.TrimRight(word, "0123456789")
	return len(letters) <= 1 && len(word)-len(letters) <= maxCodeDigits
}

// continuesValue reports whether the word before rest is only the start of a value, such as 3.5, 80% or a UUID.
func continuesValue(rest []byte) bool {
	return len(rest) > 0 && rest[0] == '%' || len(rest) > 1 && strings.IndexByte(".,:-/", rest[0]) >= 0 && isValueByte(rest[1])
}

// followsValue is continuesValue for the word after the text.
func followsValue(text []byte) bool {
	n := len(text)
	return n > 1 && text[n-1] == '-' && isValueByte(text[n-2])
}

func isValueByte(c byte) bool { return c-'0' < 10 || c-'A' < 6 }
