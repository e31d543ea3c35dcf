package parse

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// An item is one value of a record. A record is a list of them in the order they were written,
// so nothing reaches a column until the whole line is known to be sound.
type item struct {
	node *node
	// A scalar's text is from start to end, of the line or, if escaped, of scanner.unescaped.
	// An object or array has start values directly in it, and end is the item after its last.
	start, end uint32
	kind       pattern.Kind
	escaped    bool
	isPart     bool
}

// A scanner reads a line of strict JSON into items. Its methods return the place after what they
// read, or failed.
type scanner struct {
	*tree
	line         []byte
	items        []item
	unescaped    []byte
	candidates   []int // items that may give a part
	signs        signs
	record       int
	fields       int
	hasKeys      bool // the record names its values, unlike a text line
	levelDigits  int  // that a numbered level has, by the record's profile
	hasNaN       bool
	tookArrival  bool            // it was printed, and its time is when it first arrived
	isPrinted    bool            // by 'query -o json', so its parts are settled
	prefixStamp  *stamp.Calendar // of a text record, if it is already read
	impliedLevel string          // by a text record, which does not spell it

	problem   string
	problemAt int
	pastLimit bool // the record is refused rather than kept as text
}

const failed = -1

var (
	tooDeep       = fmt.Sprintf("the record is nested more than %d levels deep", MaxDepth)
	tooManyFields = fmt.Sprintf("the record has more than %d fields", MaxFields)
)

func (s *scanner) reset(line []byte) {
	s.line, s.items, s.unescaped, s.candidates = line, s.items[:0], s.unescaped[:0], s.candidates[:0]
	s.signs, s.fields, s.pastLimit, s.impliedLevel, s.prefixStamp = 0, 0, false, "", nil
	s.isPrinted, s.tookArrival, s.hasKeys, s.hasNaN, s.levelDigits = false, false, false, false, 0
	s.record++
}

// scan reads a line whose first brace is at the given place.
func (s *scanner) scan(line []byte, at int) bool {
	s.reset(line)
	s.hasKeys = true
	if at = s.value(s.root, at, 0); at != failed && skipSpace(line, at) < len(line) {
		at = s.fail(skipSpace(line, at), "more follows the closing brace")
	}
	return at != failed
}

func (s *scanner) fail(at int, problem string) int {
	if s.problem, s.problemAt = problem, at; at >= len(s.line) {
		s.problem = "the line ends too soon"
	}
	return failed
}

func (s *scanner) refuse(reason string) int {
	s.problem, s.pastLimit = reason, true
	return failed
}

func (s *scanner) text(it *item) []byte {
	if it.escaped {
		return s.unescaped[it.start:it.end]
	}
	return s.line[it.start:it.end]
}

func (s *scanner) value(n *node, at, depth int) int {
	line := s.line
	if at = skipSpace(line, at); at == len(line) {
		return s.fail(at, "")
	}
	c := line[at]
	if c == '{' || c == '[' {
		return s.container(n, at, depth+1)
	}
	it := s.addItem(n)
	if c == '"' {
		it.kind = pattern.String
		// This is quotedText, written out to spare a call for the commonest value.
		end := plainEnd(line, at+1)
		if end == len(line) || line[end] != '"' {
			return s.escapedText(it, at)
		}
		it.start, it.end = uint32(at+1), uint32(end)
		return end + 1
	}
	end := 0
	if c == '-' || c-'0' <= 9 {
		if it.kind, end = pattern.Number, numberEnd(line, at); end == failed {
			return s.notANumber(it, at, "a number is misspelled")
		}
	} else if it.kind, end = pattern.Keyword, keywordEnd(line, at); end == failed {
		return s.notANumber(it, at, "a value was expected")
	}
	it.start, it.end = uint32(at), uint32(end)
	return end
}

// addItem adds a scalar, which the caller fills in. An item that is built elsewhere and then copied stalls the processor.
func (s *scanner) addItem(n *node) *item {
	if n.role != block.Field {
		s.candidates = append(s.candidates, len(s.items))
	}
	s.items = append(s.items, item{})
	it := &s.items[len(s.items)-1]
	it.node = n
	return it
}

// scalar is value for one that is no object or array, and adds no item.
func (s *scanner) scalar(it *item, at int) int {
	count, candidates := len(s.items), len(s.candidates)
	end := s.value(s.root, at, 0)
	*it, s.items, s.candidates = s.items[count], s.items[:count], s.candidates[:candidates]
	return end
}

// notANumber reads as null what printf and JavaScript write for a reading that failed, such as nan and -Infinity.
func (s *scanner) notANumber(it *item, at int, problem string) int {
	length := notANumberLength(s.line[at:])
	if length == 0 {
		return s.fail(at, problem)
	}
	it.kind, s.hasNaN = pattern.Keyword, true
	s.rewrite(it, append(s.unescaped, "null"...))
	return at + length
}

func notANumberLength(text []byte) int {
	sign := 0
	if text[0] == '-' || text[0] == '+' {
		sign = 1
	}
	switch word := text[sign:][:lex.Run(text[sign:], lex.Letters)]; string(word) {
	case "nan", "NaN", "NAN", "inf", "Inf", "INF", "Infinity", "infinity":
		return sign + len(word)
	}
	return 0
}

func (s *scanner) container(n *node, at, depth int) int {
	if depth > MaxDepth {
		return s.refuse(tooDeep)
	}
	line, self, start, whole := s.line, len(s.items), at, false
	kind, closer := pattern.Array, byte(']')
	if line[at] == '{' {
		kind, closer = pattern.Object, '}'
	}
	s.items = append(s.items, item{})
	s.items[self].node, s.items[self].kind = n, kind
	count, guess := uint32(0), &n.first
	for at = skipSpace(line, at+1); count > 0 || at == len(line) || line[at] != closer; at++ {
		var child *node
		if kind == pattern.Array {
			child = s.elementOf(n)
		} else {
			// The guess is nearly always right, and trying it here spares the call of member.
			if child = *guess; child != nil && !n.order.varies && child.quoted.starts(line[at:]) {
				at += len(child.quoted.text)
			} else if child, at = s.member(n, guess, at); at == failed {
				return failed
			}
			if !s.noteKey(child) {
				return s.refuse(tooManyFields)
			}
		}
		if at = s.value(child, at, depth); at == failed {
			return failed
		}
		if whole = whole || kind == pattern.Array && len(s.items) > MaxValues; whole {
			s.items = s.items[:self+1]
		}
		count, guess = count+1, &child.next
		if at = skipSpace(line, at); at < len(line) && line[at] == closer {
			break
		}
		if at == len(line) || line[at] != ',' {
			return s.fail(at, "a comma or a closing bracket was expected")
		}
	}
	s.items[self].start, s.items[self].end = count, uint32(len(s.items))
	if whole {
		s.items[self] = item{node: n, start: uint32(start), end: uint32(at + 1), kind: pattern.Keyword}
		if s.hasNaN { // so it is not JSON
			s.items[self].kind = pattern.String
		}
	}
	return at + 1
}

// member reads a key and its colon, and corrects the guess.
func (s *scanner) member(parent *node, guess **node, at int) (*node, int) {
	at = skipSpace(s.line, at)
	n := *guess
	if parent.order.varies || n == nil || !n.quoted.starts(s.line[at:]) {
		n = parent.recent.find(s.line[at:])
	}
	if n != nil {
		at += len(n.quoted.text)
	} else if n, at = s.readKey(parent, at); at == failed {
		return nil, failed
	}
	if *guess != n {
		if *guess = n; n.next != nil && guess == &n.next.next {
			parent.order.swaps++
		}
	}
	return n, at
}

// readKey is member for a key that was not expected.
func (s *scanner) readKey(parent *node, at int) (*node, int) {
	line, start := s.line, at
	if at == len(line) || line[at] != '"' {
		return nil, s.fail(at, "a key in double quotes was expected")
	}
	var key item
	if at = s.quotedText(&key, at); at == failed {
		return nil, failed
	}
	if at = skipSpace(line, at); at == len(line) || line[at] != ':' {
		return nil, s.fail(at, "a colon was expected")
	}
	n := s.child(parent, s.text(&key))
	parent.remember(line[start:], n)
	return n, at + 1
}

// noteKey notes that the record has a key. It reports false if that is one too many.
func (s *scanner) noteKey(n *node) bool {
	if s.signs |= n.sign; n.seenIn != s.record {
		n.seenIn, s.fields = s.record, s.fields+1
	}
	return s.fields <= MaxFields
}

// quotedText reads the string that opens at the given place into it.
func (s *scanner) quotedText(it *item, at int) int {
	end := plainEnd(s.line, at+1)
	if end == len(s.line) || s.line[end] != '"' {
		return s.escapedText(it, at)
	}
	it.start, it.end = uint32(at+1), uint32(end)
	return end + 1
}

// escapedText is quotedText for a string that has escapes, or that may be malformed.
func (s *scanner) escapedText(it *item, at int) int {
	it.start, it.escaped = uint32(len(s.unescaped)), true
	end := s.unescape(at + 1)
	it.end = uint32(len(s.unescaped))
	return end
}

// plainEnd finds the next quote, backslash or control code, or the end of the line.
func plainEnd(line []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(line); at += 8 {
		word := binary.LittleEndian.Uint64(line[at:])
		quotes, backslashes := word^ones*'"', word^ones*'\\'
		if found := ((quotes - ones) | (backslashes - ones) | (word - ones*' ')) &^ word & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(line) && line[at] != '"' && line[at] != '\\' && line[at] >= ' ' {
		at++
	}
	return at
}

func skipSpace(line []byte, at int) int {
	for at < len(line) && line[at] <= ' ' && (line[at] == ' ' || line[at] == '\t' || line[at] == '\r' || line[at] == '\n') {
		at++
	}
	return at
}

func numberEnd(line []byte, at int) int {
	if line[at] == '-' {
		at++
	}
	end := digitsEnd(line, at)
	if end == failed || line[at] == '0' && end > at+1 {
		return failed
	}
	if end < len(line) && line[end] == '.' {
		end = digitsEnd(line, end+1)
	}
	if end != failed && end < len(line) && line[end]|0x20 == 'e' {
		if end++; end < len(line) && (line[end] == '+' || line[end] == '-') {
			end++
		}
		end = digitsEnd(line, end)
	}
	return end
}

// digitsEnd demands at least one digit.
func digitsEnd(line []byte, at int) int {
	end := at
	for end < len(line) && line[end]-'0' <= 9 {
		end++
	}
	if end == at {
		return failed
	}
	return end
}

func keywordEnd(line []byte, at int) int {
	for _, word := range [...]string{"false", "true", "null"} {
		if end := at + len(word); end <= len(line) && string(line[at:end]) == word {
			return end
		}
	}
	return failed
}
