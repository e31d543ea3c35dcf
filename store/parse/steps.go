package parse

import (
	"slices"
	"strings"
)

// A class says what a step of a prefix takes.
type class uint8

const (
	literalClass class = iota
	blanksClass
	colourClass
	endClass // nothing: the prefix is whole
	stampClass
	shortStampClass
	levelClass
	capitalLevelClass // a word of a sentence is no level
	letterClass
	hostClass
	syslogHostClass // after a stamp that few other programs write
	nameClass
	loggerClass // a name that is not a sentence's first word
	phraseClass // a short name that may have spaces
	anyClass
	facilityClass
	priorityClass
	secondsClass
	clockClass
	digitsClass
)

// A token is one thing that a spelling asks for.
type token struct {
	class  class
	text   string // the literal, or the value's key
	stop   byte   // that ends a value which may hold anything else
	hidden bool   // another value follows directly, so the template spells this one out
}

// A step is a token and what may follow it, in order of preference. Prefixes that start alike share
// their first steps, so a line's stamp is read once.
type step struct {
	token
	starts   [4]uint64 // the bytes that it may start with; a line's end counts as LF
	next     []*step
	prefix   *prefix // that an endClass ends
	isShared bool    // among the spellings of the choice before it
}

// compile returns the steps that a line may start with.
func compile(all []prefix) []*step {
	var root step
	for i := range all {
		p := &all[i]
		rest := []*step{newStep(token{class: endClass})}
		rest[0].prefix = p
		for number, choice := range slices.Backward(p.choices) {
			first := new(step)
			if number == 0 {
				first = &root
			}
			for _, s := range rest {
				s.isShared = true
			}
			for _, spelling := range choice {
				last := first.extend(spelling)
				last.next = append(last.next, rest...)
			}
			rest = first.next
		}
	}
	return root.next
}

// extend adds the steps of a spelling, and returns the last.
func (s *step) extend(spelling string) *step {
	for spelling != "" {
		t, length := token{class: blanksClass}, 1
		switch spelling[0] {
		case ' ':
		case escape:
			t.class = colourClass
		case '{':
			length = strings.IndexByte(spelling, '}') + 1
			t.class, t.text = classOf(spelling[1 : length-1])
			if t.hidden = spelling[length] == '{'; t.class == phraseClass || t.class == anyClass {
				t.stop = spelling[length]
			}
		default:
			length = strings.IndexAny(spelling+" ", " {")
			t = token{text: spelling[:length]}
		}
		at := slices.IndexFunc(s.next, func(next *step) bool { return next.token == t && !next.isShared })
		if at < 0 {
			at, s.next = len(s.next), append(s.next, newStep(t))
		}
		s, spelling = s.next[at], spelling[length:]
	}
	return s
}

func newStep(t token) *step {
	const all, decimal = ^uint64(0), "0123456789"
	s, starts := &step{token: t}, ""
	switch t.class {
	case literalClass:
		starts = t.text[:1]
	case blanksClass:
		starts = " \t\r\n"
	case stampClass:
		starts = decimal + "JFMASONDTWjfmasondtw"
	case shortStampClass, priorityClass, secondsClass, clockClass, digitsClass:
		starts = decimal
	case levelClass:
		starts = "ACDEFINPSTVWacdefinpstvw"
	case capitalLevelClass:
		starts = "ACDEFINPSTVW"
	case letterClass:
		starts = "VDIWEF"
	case facilityClass:
		starts = "acdfklmnsu"
	default:
		s.starts = [...]uint64{all, all, all, all}
	}
	for _, c := range []byte(starts) {
		s.starts[c/64] |= 1 << (c % 64)
	}
	return s
}
