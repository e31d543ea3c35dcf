package prefix

import (
	"slices"
	"strings"
	"unicode/utf8"

	"edgelog/internal/parse/lex"
)

// A class says what a step of a prefix takes.
type class uint8

const (
	literalClass class = iota
	blanksClass
	colourClass
	endClass // nothing: the prefix is whole
	stampClass
	syslogStampClass // one that few other programs write
	shortStampClass
	levelClass
	letterClass
	hostClass
	likelyHostClass // a host, unless it may as well be the first word of "Battery low: 3.1 V"
	sameHostClass   // the host, once more
	ownStampClass   // a second stamp, which is only a field
	modelClass      // a name with commas
	mnemonicClass   // FACILITY-SEVERITY-NAME
	dottedClass     // a name with dots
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
	Meaning
	class   class
	stop    byte // that ends a value which may hold anything else
	literal string
}

// placeholders are the {name}s of spellings. The name of any other key stands for digits.
var placeholders = [...]struct {
	name  string
	class class
	key   Key
}{
	{"time", stampClass, Time}, {"syslog time", syslogStampClass, Time}, {"short time", shortStampClass, Time},
	{"level", levelClass, Level}, {"letter", letterClass, Level},
	{"host", hostClass, Host}, {"likely host", likelyHostClass, Host}, {"client", hostClass, Client},
	{"module", nameClass, Module}, {"logger", loggerClass, Module}, {"tag", phraseClass, Module},
	{"user", nameClass, User}, {"application", nameClass, Application}, {"thread", phraseClass, Thread},
	{"facility", facilityClass, Facility}, {"pri", priorityClass, Priority},
	{"clock", clockClass, Clock}, {"uptime clock", clockClass, Uptime}, {"uptime", secondsClass, Uptime},
	{"model", modelClass, Model}, {"mnemonic", mnemonicClass, Module}, {"dotted", dottedClass, Module},
	{"host again", sameHostClass, Context}, {"own time", ownStampClass, Clock},
	{"msg", anyClass, Msg},
}

func placeholder(name string) token {
	for _, p := range placeholders {
		if p.name == name {
			return token{class: p.class, Meaning: Meaning{Key: p.key, IsTyped: p.class == secondsClass, IsShort: p.class == shortStampClass, IsMnemonic: p.class == mnemonicClass}}
		}
	}
	return token{class: digitsClass, Meaning: Meaning{Key: Key(slices.Index(keyNames[:], name)), IsTyped: true}}
}

// A step is a token and what may follow it, in order of preference. Prefixes that start alike share
// their first steps, so a line's stamp is read once.
type step struct {
	token
	next     []*step
	viable   *viability // of next
	form     *Form      // that an endClass ends
	isShared bool       // among the spellings of the choice before it
}

// A viability has a bit for each of up to 64 steps that may start with a byte.
// A line's end counts as LF, and all that is not ASCII as DEL.
type viability [utf8.RuneSelf]uint64

// compile returns a step that takes nothing, and leads to all that a line may start with.
func compile(all []Form) *step {
	var root step
	for i := range all {
		p := &all[i]
		rest := []*step{{token: token{class: endClass}, form: p}}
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
	root.index(map[viability]*viability{})
	return &root
}

// index fills in viable, here and in all that follows. Most steps can share theirs.
func (s *step) index(known map[viability]*viability) {
	if s.viable != nil {
		return
	}
	var v viability
	for i, next := range s.next {
		starts := next.starts()
		for c := range v {
			if starts == "" || strings.IndexByte(starts, byte(c)) >= 0 {
				v[c] |= 1 << i
			}
		}
		next.index(known)
	}
	if known[v] == nil {
		known[v] = new(v)
	}
	s.viable = known[v]
}

// extend adds the steps of a spelling, and returns the last.
func (s *step) extend(spelling string) *step {
	for spelling != "" {
		t, length := token{class: blanksClass}, 1
		switch spelling[0] {
		case ' ':
		case lex.Escape:
			t.class = colourClass
		case '{':
			length = strings.IndexByte(spelling, '}') + 1
			t = placeholder(spelling[1 : length-1])
			if t.IsHidden = spelling[length] == '{'; t.class == phraseClass || t.class == anyClass {
				t.stop = spelling[length]
			}
		default:
			length = strings.IndexAny(spelling+" ", " {\x1b")
			t = token{literal: spelling[:length]}
		}
		at := slices.IndexFunc(s.next, func(next *step) bool { return next.token == t && !next.isShared })
		if at < 0 {
			at, s.next = len(s.next), append(s.next, &step{token: t})
		}
		s, spelling = s.next[at], spelling[length:]
	}
	return s
}

// starts gives the bytes that a token may start with, or none if any will do.
func (t *token) starts() string {
	const decimal = "0123456789"
	switch t.class {
	case literalClass:
		return t.literal[:1]
	case blanksClass:
		return " \t\r\n"
	case stampClass, syslogStampClass:
		return decimal + "JFMASONDTWjfmasondtw"
	case shortStampClass, priorityClass, secondsClass, clockClass, digitsClass:
		return decimal
	case levelClass:
		return "ACDEFINPSTVWacdefinpstvw"
	case letterClass:
		return "VDIWEF"
	case facilityClass:
		return "acdfklmnsu"
	}
	return ""
}
