package stamp

import "edgelog/internal/parse/lex"

// A reader reads a Calendar from the start of text. Each method leaves at alone if it fails.
type reader struct {
	*Calendar
	text []byte
	at   int
}

const noPair = 100

// pair reads two digits, or gives noPair.
func pair(text []byte, at int) int {
	if at+1 >= len(text) || text[at]-'0' > 9 || text[at+1]-'0' > 9 {
		return noPair
	}
	return int(text[at]-'0')*10 + int(text[at+1]-'0')
}

// name reads one of some names of three letters, and returns its number from 1.
func (r *reader) name(names string) int {
	if text := r.text[r.at:]; len(text) >= 3 && text[0] >= 'A' {
		a, b, c := text[0]|0x20, text[1]|0x20, text[2]|0x20
		for i := 0; i+2 < len(names); i += 3 {
			if names[i] == a && names[i+1] == b && names[i+2] == c {
				r.at += 3
				return i/3 + 1
			}
		}
	}
	return 0
}

// word takes some capitals in any letter case.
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
