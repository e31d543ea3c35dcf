package stamp

import (
	"strings"

	"edgelog/internal/parse/lex"
)

// A reader reads a Calendar from the start of text. The methods of this file leave at alone if they fail.
type reader struct {
	Calendar
	text  []byte
	at    int
	isAll bool // the text should be a stamp and nothing else
}

const noPair = 100

// pair reads two digits, or gives noPair.
func pair(text []byte, at int) int {
	if at+1 >= len(text) || text[at]-'0' > 9 || text[at+1]-'0' > 9 {
		return noPair
	}
	return int(text[at]-'0')*10 + int(text[at+1]-'0')
}

var (
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	months   = []string{"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"}
)

// name reads one of some names, or its first three letters, and returns its number from 1.
func (r *reader) name(names []string) int {
	text := r.text[r.at:]
	if len(text) < 3 || text[0] < 'A' {
		return 0
	}
	a, b, c := text[0]|0x20, text[1]|0x20, text[2]|0x20
	for i, name := range names {
		if name[0] != a || name[1] != b || name[2] != c {
			continue
		}
		if length := lex.Run(text, lex.Letters); length == 3 || strings.EqualFold(lex.Borrow(text[:length]), name) {
			r.at += length
			return i + 1
		}
	}
	return 0
}

// otherMonths are the short names that differ from English in German and French, whose systems write them in syslog stamps.
var otherMonths = map[string]int{"Mär": 3, "Mrz": 3, "Mai": 5, "Sept": 9, "Okt": 10, "Dez": 12, "janv.": 1, "févr.": 2, "mars": 3, "avril": 4, "avr.": 4,
	"mai": 5, "juin": 6, "juil.": 7, "août": 8, "sept.": 9, "oct.": 10, "nov.": 11, "déc.": 12}

// monthName returns the number of the month that it reads, or 0.
func (r *reader) monthName() int {
	start := r.at
	english := r.name(months)
	if english > 0 && !r.has(r.at, '.') || r.isDigitAt(start) {
		return english
	}
	// A number follows a month, which spares most words the look-up.
	word := r.text[start:min(len(r.text), start+len("févr. "))]
	word = word[:lex.Run(word, lex.KeyBytes)]
	if end := start + len(word); r.isDigitAt(end+1) || r.isDigitAt(end+2) {
		if month := otherMonths[string(word)]; month > 0 {
			r.at = end
			return month
		}
	}
	return english
}

func (r *reader) has(at int, c byte) bool { return at < len(r.text) && r.text[at] == c }

func (r *reader) isDigitAt(at int) bool { return at < len(r.text) && r.text[at]-'0' <= 9 }

func (r *reader) literal(text string) bool {
	end := r.at + len(text)
	if end > len(r.text) || string(r.text[r.at:end]) != text {
		return false
	}
	r.at = end
	return true
}

func (r *reader) spaces() (count int) {
	for ; r.has(r.at, ' '); r.at++ {
		count++
	}
	return count
}

// word reads a whole word in any letter case. The argument must be in capitals.
func (r *reader) word(word string) bool {
	for i := range len(word) {
		if r.at+i == len(r.text) || r.text[r.at+i]&^0x20 != word[i] {
			return false
		}
	}
	if r.at += len(word); r.inWord() {
		r.at -= len(word)
		return false
	}
	return true
}

func (r *reader) inWord() bool {
	return r.at < len(r.text) && (lex.Letters | lex.Digits).Has(r.text[r.at])
}

func (r *reader) skip(oneOf string) bool {
	for i := 0; i < len(oneOf) && r.at < len(r.text); i++ {
		if r.text[r.at] == oneOf[i] {
			r.at++
			return true
		}
	}
	return false
}

func (r *reader) number(into *int, least, most int) bool {
	end, value := r.at, 0
	for ; end < len(r.text) && end-r.at < most && r.text[end]-'0' <= 9; end++ {
		value = value*10 + int(r.text[end]-'0')
	}
	if end-r.at < least {
		return false
	}
	r.at, *into = end, value
	return true
}
