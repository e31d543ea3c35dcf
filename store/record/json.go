package record

import (
	"time"
	"unicode/utf8"
)

// AppendJSON appends the record as one JSON object, with times in UTC. Absent parts and the default
// stream are left out. Ingest knows the result by its keys and their order, and reads it back.
func (r *Record) AppendJSON(dst []byte) []byte {
	dst = append(dst, `{"ts":"`...)
	dst = append(r.Time().AppendFormat(dst, time.RFC3339Nano), '"')
	dst = appendPart(dst, `,"gateway":`, r.Gateway)
	if r.Stream != DefaultStream {
		dst = appendPart(dst, `,"stream":`, r.Stream)
	}
	dst = appendPart(dst, `,"device":`, r.Device)
	dst = appendPart(dst, `,"type":`, r.Type)
	dst = appendPart(dst, `,"level":`, r.Level.String())
	dst = appendPart(dst, `,"module":`, r.Module)
	dst = appendPart(dst, `,"msg":`, r.Msg)
	if r.Seq != "" {
		dst = append(append(dst, `,"seq":`...), r.Seq...)
	}
	if !r.Received.IsZero() {
		dst = append(dst, `,"received":"`...)
		dst = append(r.Received.UTC().AppendFormat(dst, time.RFC3339), '"')
	}
	if r.Fields != "" {
		dst = append(append(dst, `,"fields":`...), r.Fields...)
	}
	return append(dst, '}')
}

func appendPart(dst []byte, key, value string) []byte {
	if value == "" {
		return dst
	}
	return AppendQuoted(append(dst, key...), value)
}

// AppendQuoted appends text as a JSON string that is safe on a terminal: control codes are
// escaped, and bytes that are not UTF-8 become U+FFFD.
func AppendQuoted[T string | []byte](dst []byte, text T) []byte {
	return appendQuoted(dst, text, "\ufffd")
}

// AppendQuotedExact is AppendQuoted, but keeps bytes that are not UTF-8 as they are.
func AppendQuotedExact[T string | []byte](dst []byte, text T) []byte {
	return appendQuoted(dst, text, "")
}

func appendQuoted[T string | []byte](dst []byte, text T, replacement string) []byte {
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(text); {
		if i+8 <= len(text) && arePlain(text[i:i+8]) {
			i += 8
			continue
		}
		if c := text[i]; c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		var window [utf8.UTFMax]byte
		r, size := utf8.DecodeRune(window[:copy(window[:], text[i:])])
		dst = append(dst, text[copied:i]...)
		copied = i + size
		switch invalid := r == utf8.RuneError && size == 1; {
		case r < 0xa0:
			dst = appendEscape(dst, r)
		case invalid && replacement != "":
			dst = append(dst, replacement...)
		case window[0] == 0xed && window[1]&0xe0 == 0xa0 && window[2]&0xc0 == 0x80:
			// Half a surrogate pair, which the parser keeps in the three bytes that UTF-8 would give it.
			dst = appendEscape(dst, 0xd000|rune(window[1]&0x3f)<<6|rune(window[2]&0x3f))
			size, copied = 3, i+3
		default:
			copied = i
		}
		i += size
	}
	return append(append(dst, text[copied:]...), '"')
}

// arePlain reports, for eight bytes at once, that all are printable ASCII and need no escape.
func arePlain[T string | []byte](t T) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	word := uint64(t[7])<<56 | uint64(t[6])<<48 | uint64(t[5])<<40 | uint64(t[4])<<32 | uint64(t[3])<<24 | uint64(t[2])<<16 | uint64(t[1])<<8 | uint64(t[0])
	// Each term sets the high bit of a byte that is: from 0x7f on, below a space, a quote, or a backslash.
	return (word|(word+ones)|(word-ones*' ')|((word^ones*'"')-ones)|((word^ones*'\\')-ones))&highs == 0
}

func appendEscape(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch r {
	case '"', '\\':
		return append(dst, '\\', byte(r))
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
