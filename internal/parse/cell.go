package parse

import (
	"bytes"
	"fmt"

	"edgelog/internal/parse/lex"
	"edgelog/internal/storage/pattern"
)

// A cell is one value of a row: its text is from start to end, without quotes or padding.
type cell struct {
	start, end int
	isQuoted   bool
	next       int // where its delimiter or line end is
}

// readCell reads the cell at the given place. Unless it is closed, its quotes are not sound.
func readCell(data []byte, at int, delimiter, lineEnd byte) (cell, outcome) {
	for at < len(data) && data[at] == ' ' {
		at++
	}
	if at == len(data) || data[at] != '"' {
		c := cell{start: at, next: at}
		for c.next < len(data) && data[c.next] != delimiter && data[c.next] != lineEnd {
			c.next++
		}
		for c.end = c.next; c.end > c.start && (data[c.end-1] == ' ' || data[c.end-1] == '\r'); {
			c.end--
		}
		return c, closed
	}
	c := cell{start: at + 1, end: at + 1, isQuoted: true}
	for ; ; c.end += len(`""`) {
		length := bytes.IndexByte(data[c.end:], '"')
		if length < 0 {
			return cell{next: len(data)}, open
		}
		if c.end += length; c.end+1 == len(data) || data[c.end+1] != '"' {
			break
		}
	}
	for c.next = c.end + 1; c.next < len(data) && data[c.next] != lineEnd && (data[c.next] == ' ' || data[c.next] == '\r'); {
		c.next++
	}
	if c.next < len(data) && data[c.next] != delimiter && data[c.next] != lineEnd {
		return c, broken
	}
	return c, closed
}

// isOddNumber knows numbers as spreadsheets show them: 1,234.5 or 1 234, (3), 3- and with a true minus sign.
func isOddNumber(text []byte) bool {
	if text[0]-'0' > 9 && text[0] != '-' && text[0] != '(' && text[0] != "−"[0] {
		return false
	}
	bare := bytes.TrimRight(bytes.TrimLeft(text, "(-−"), ")-")
	if kindOf(bare) == pattern.Number {
		return true
	}
	lead := lex.Run(bare, lex.Digits)
	rest := bytes.TrimLeft(bare[lead:], ",.' \u00a0\u202f")
	return lead > 0 && lead <= 3 && len(rest) < len(bare)-lead && lex.Run(rest, lex.Digits) == 3 && bytes.Count(bare, []byte{'.'}) < 3 &&
		len(bytes.Trim(rest, "0123456789,.' \u00a0\u202f")) == 0
}

// hasDecimalComma leaves out 1,234 where the comma could as well part the thousands.
func hasDecimalComma(text []byte, delimiter byte) bool {
	comma := numberEnd(text, 0)
	if comma <= 0 || comma+1 >= len(text) || text[comma] != ',' || digitsEnd(text, comma+1) != len(text) || bytes.ContainsAny(text[:comma], ".eE") {
		return false
	}
	return delimiter == ';' || !mayPartThousands(text, ',')
}

// mayPartThousands reports whether a number with one such mark is spelled like 1,234.
func mayPartThousands(number []byte, mark byte) bool {
	at := len(number) - len(",234")
	if at < 1 || number[at] != mark {
		return false
	}
	whole := bytes.TrimPrefix(number[:at], []byte{'-'})
	return len(whole) <= 3 && whole[0] != '0' && digitsEnd(number, at+1) == len(number)
}

// isOddTruth knows TRUE and False, which JSON could not give back so.
func isOddTruth(text []byte) bool {
	return len(text) <= len("false") && (bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false")))
}

// whyText explains an odd number or truth value.
func whyText(text []byte) string {
	switch {
	case isOddTruth(text):
		return fmt.Sprintf("%q is not read as a truth value, unlike %s", text, bytes.ToLower(text))
	case kindOf(text) == pattern.Number:
		return fmt.Sprintf("%q is not read as a number, since among decimal commas its point may part the thousands", text)
	}
	return fmt.Sprintf("%.40q is not read as a number, unlike -1234.5", text)
}
