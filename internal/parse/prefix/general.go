package prefix

import (
	"bytes"
	"slices"
	"strings"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/stamp"
	"edgelog/store/record"
)

// Most prefixes need no Form. They are a stamp, a level and a few names, in any order, each bare or
// in brackets. The stamp and the level are the anchors: a name belongs to the prefix only if an anchor
// follows it, or if it comes last in one of the spellings of lastNames.

// A part is a stamp, a level, a number or a name within a prefix.
type part struct {
	kind       partKind
	start, end int
}

type partKind uint8

const (
	stampPart partKind = iota
	epochPart
	clockPart
	levelPart
	numberPart
	barePart    // a name
	squarePart  // a name in [ ]
	roundedPart // a name in ( ) or < >
)

// A gap is what separates two parts.
type gap uint8

const (
	noGap    gap = iota
	spaceGap     // as between the words of a sentence
	colonGap     // a colon and a space
	firmGap      // what no sentence has: a bar, a tab, a dash between spaces, or punctuation with no space
)

const maxParts, maxNames = 8, 3

// A scanner reads a general prefix.
type scanner struct {
	*Match
	line  []byte
	parts [maxParts]part
	progress
}

// progress is what a scanner has found so far.
type progress struct {
	partCount, names int
	words            int  // parts that may as well be words of the message
	hasDate, hasTime bool // a time may be only a time of day
	hasLevel         bool
	needsDate        bool // to make something that came before more than words
	needsLevel       bool
	levelNeedsHabit  bool
}

func (p *progress) isPrefix() bool {
	return (p.hasDate || p.hasLevel) && (p.hasDate || !p.needsDate) && (p.hasLevel || !p.needsLevel)
}

var (
	// A logging library writes both a time and a level. Its next record has them too, so lines without are part of this one.
	libraryForm = Form{OwnsLines: true, EndsNamed: true}
	partialForm = Form{}
)

func (m *Match) findGeneral(line []byte, at int) bool {
	s := scanner{Match: m, line: line}
	var found progress
	end := 0
	for before := firmGap; s.partCount < maxParts && !(found.hasTime && found.hasLevel); {
		known := s.progress
		partEnd := s.readPart(at, before)
		if partEnd == at {
			break
		}
		next, after := readGap(line, partEnd)
		if after == noGap && next < len(line) && !isBracket(line[next]) && !isBracket(line[partEnd-1]) {
			break
		}
		if (s.hasDate != known.hasDate || s.hasTime != known.hasTime || s.hasLevel != known.hasLevel) && s.isPrefix() {
			found, end = s.progress, next
		}
		at, before = next, after
	}
	if s.progress = found; end == 0 {
		return false
	}
	s.addValues(end)
	return true
}

func isBracket(c byte) bool {
	return c == '[' || c == ']' || c == '(' || c == ')' || c == '<' || c == '>'
}

// readGap passes over what follows a part.
func readGap(line []byte, start int) (end int, kind gap) {
	if start+1 < len(line) && line[start] == ' ' && (line[start+1] == '[' || (lex.Letters | lex.Digits).Has(line[start+1])) {
		return start + 1, spaceGap
	}
	start = lex.ColourEnd(line, start)
	at := skipBlanks(line, start)
	isSpaced := at > start
	switch rest := line[at:]; {
	case len(rest) == 0:
		return at, colonGap
	case isSpaced && slices.Contains(line[start:at], '\t'):
		return at, firmGap
	case rest[0] == '|' || rest[0] == '-' && (len(rest) == 1 || rest[1] == ' ') || rest[0] == ';' && !isSpaced:
		return skipBlanks(line, at+1), firmGap
	case rest[0] == ':' && (len(rest) == 1 || rest[1] <= ' '):
		return skipBlanks(line, at+1), colonGap
	case rest[0] == ',' && len(rest) > 1 && rest[1] == ' ' && !isSpaced:
		return skipBlanks(line, at+1), spaceGap
	case (rest[0] == ':' || rest[0] == ',' || rest[0] == '-' && lex.Letters.Has(rest[1])) && !isSpaced:
		return at + 1, firmGap
	case isSpaced:
		return at, spaceGap
	}
	return at, noGap
}

func skipBlanks(line []byte, at int) int {
	for ; ; at++ {
		if at = lex.ColourEnd(line, at); at == len(line) || line[at] != ' ' && line[at] != '\t' {
			return at
		}
	}
}

func (s *scanner) add(kind partKind, start, end int) int {
	s.parts[s.partCount] = part{kind, start, end}
	s.partCount++
	return end
}

// readPart returns the end of the part at a place, which is that place if there is none.
func (s *scanner) readPart(at int, before gap) int {
	if at == len(s.line) {
		return at
	}
	if opener := strings.IndexByte("[(<", s.line[at]); opener >= 0 {
		return s.readBrackets(at, "])>"[opener])
	}
	if end := s.readTime(at, false); end > at {
		return end
	}
	if end := s.readBareLevel(at, before); end > at {
		return end
	}
	return s.readBareName(at, before)
}

func (s *scanner) readTime(at int, isEnclosed bool) int {
	text := s.line[at:]
	if s.hasTime {
		return at
	}
	if length := s.readStamp(s.line, at); length > 0 {
		s.hasDate, s.hasTime = true, true
		return s.add(stampPart, at, at+length)
	}
	if length := stamp.EpochLength(text); length > 0 {
		// A bare whole number is a time only at the start of a line, and with some other sign.
		if isWhole := lex.Run(text, lex.Digits) == length; isWhole && !isEnclosed {
			if s.partCount > 0 {
				return at
			}
			if !bytes.HasPrefix(text[length:], []byte(": ")) {
				s.usesEpochs, s.needsLevel = true, !s.habits.Has(StartsWithEpochs)
			}
		}
		s.hasDate, s.hasTime = true, true
		return s.add(epochPart, at, at+length)
	}
	if length := stamp.ClockLength(text); length >= len("15:04:05") {
		s.hasTime = true
		return s.add(clockPart, at, at+length)
	}
	return at
}

// levelLength measures the word at the start of text, if it is a level of more than one letter.
func levelLength(text []byte) int {
	length := lex.Run(text, lex.Letters)
	return lengthIf(length > 2 && record.ParseLevel(lex.Borrow(text[:length])) != record.NoLevel, length)
}

func isLevelLetter(c byte) bool { return strings.IndexByte("VDIWEF", c) >= 0 }

// readBareLevel takes a word in capitals. Any other may start a sentence, as in "error opening file", and needs more.
func (s *scanner) readBareLevel(at int, before gap) int {
	text := s.line[at:]
	if s.hasLevel {
		return at
	}
	if len(text) > 1 && !lex.Letters.Has(text[1]) && isLevelLetter(text[0]) {
		return s.readLevelLetter(at, before)
	}
	length := levelLength(text)
	if length == 0 {
		return at
	}
	next, after := readGap(text, length)
	switch isCapitals := text[1] < 'a'; {
	case isCapitals && before == colonGap && s.words > 0 && next == len(text): // "status: ERROR"
		return at
	case s.words > 0 && string(text[:length]) == "ALERT": // "SERVICE ALERT: disk is OK"
		return at
	case isCapitals:
		s.needsDate = s.needsDate || !s.hasTime && length < len(text) && strings.IndexByte(",;-", text[length]) >= 0
	case s.words > 0:
		return at
	case !s.hasTime:
		s.needsDate = true
	case after == spaceGap || next == len(text):
		if !s.habits.Has(HasLowercaseLevels) {
			return at
		}
		s.levelNeedsHabit = true
	}
	s.hasLevel = true
	return s.add(levelPart, at, at+length)
}

// readLevelLetter takes Telegraf's E!, a letter between bars, or a letter before the stamp. A bare letter after the stamp
// may start the message, as in "I am", so it is a level only if the input has the habit HasLowercaseLevels.
func (s *scanner) readLevelLetter(at int, before gap) int {
	_, after := readGap(s.line, at+1)
	switch {
	case s.words > 0:
		return at
	case s.hasDate && s.line[at+1] == '!':
		s.hasLevel = true
		return s.add(levelPart, at, at+1) + 1
	case s.partCount == 0:
		s.needsDate = true
	case !s.hasDate:
		return at
	case before != firmGap || after != firmGap:
		if after == noGap || !s.habits.Has(HasLowercaseLevels) {
			return at
		}
		s.levelNeedsHabit = true
	}
	s.hasLevel = true
	return s.add(levelPart, at, at+1)
}

func (s *scanner) readBareName(at int, before gap) int {
	text := s.line[at:]
	if digits := lex.Run(text, lex.Digits); digits > 0 && s.hasTime && !s.hasLevel && s.words < 2 {
		if _, after := readGap(text, digits); after != noGap {
			s.words++
			return s.add(numberPart, at, at+digits)
		}
	}
	if length := oddStampLength(text); length > 0 && s.partCount == 0 {
		s.hasTime, s.needsLevel = bytes.IndexByte(text[:length], ':') >= 0, true
		return s.add(clockPart, at, at+length)
	}
	length := takeName(nameClass, text)
	if length == 0 || s.names == maxNames {
		return at
	}
	// Monolog writes app.ERROR.
	if dot := bytes.LastIndexByte(text[:length], '.'); dot > 0 && s.hasTime && !s.hasLevel && s.words == 0 && s.partCount+2 <= maxParts &&
		levelLength(text[dot+1:]) == length-dot-1 && dot+2 < length && text[dot+2] < 'a' {
		s.hasLevel = true
		s.add(barePart, at, at+dot)
		return s.add(levelPart, at+dot+1, at+length)
	}
	next, after := readGap(text, length)
	switch {
	case before >= colonGap && after == firmGap && (s.hasTime || before == firmGap), s.hasTime && before == spaceGap && after == firmGap && s.words == 0:
		s.needsDate, s.needsLevel = s.needsDate || !s.hasTime, s.needsLevel || !s.hasTime
	case s.hasTime && s.names == s.bracketed() && takeName(loggerClass, text) > 0:
		s.words++
	case s.partCount == 0 && after == spaceGap && next < len(text) && lex.Digits.Has(text[next]) && s.readStamp(s.line, at+next) > 0 &&
		takeName(loggerClass, text) > 0 && levelLength(text) == 0:
		// What gathers several programs' lines puts a name before each. That is no module.
		s.needsDate, s.needsLevel = true, true
		s.names++
		return s.add(roundedPart, at, at+length)
	default:
		return at
	}
	s.names++
	return s.add(barePart, at, at+length)
}

// oddStampLength measures the numbers that a line starts with, if a level in capitals follows them.
// They are a time of some kind, such as an uptime or a date that cannot be read.
func oddStampLength(text []byte) int {
	const longest = 40
	end := 0
	for end < min(len(text), longest) && ((lex.DateBytes | lex.ClockBytes).Has(text[end]) || text[end] == ' ' || text[end] == '_') {
		end++
	}
	length := len(bytes.TrimRight(text[:end], " -"))
	level := bytes.TrimPrefix(text[end:], []byte{'['})
	return lengthIf(length >= len("1000") && length < end && lex.Digits.Has(text[0]) && levelLength(level) > 0 && level[1] < 'a', length)
}

func (s *scanner) bracketed() (count int) {
	for _, p := range s.parts[:s.partCount] {
		if p.kind >= squarePart {
			count++
		}
	}
	return count
}

// readBrackets reads brackets that hold anchors, as [INFO] and [12:00:00 WARN net] do, or else a name.
func (s *scanner) readBrackets(at int, closer byte) int {
	length := bytes.IndexByte(s.line[at:min(len(s.line), at+maxNameBytes)], closer)
	if length < 0 {
		return at
	}
	start, end := skipBlanks(s.line[:at+length], at+1), at+length
	for end > start && s.line[end-1] == ' ' {
		end--
	}
	known, content := s.progress, s.line[start:end]
	switch {
	case len(content) == 0:
		return at
	case s.readAnchors(start, end, closer):
	case known.names == maxNames:
		s.progress = known
		return at
	default:
		kind := roundedPart
		if s.progress = known; lex.Run(content, lex.Digits) == len(content) {
			kind = numberPart
		} else if closer == ']' {
			kind = squarePart
		}
		if kind != numberPart {
			s.names++
		}
		s.add(kind, start, end)
	}
	return at + length + 1
}

// readAnchors reports whether the text from at to end is a time or a level, or both, with at most one name.
func (s *scanner) readAnchors(at, end int, closer byte) bool {
	line, known, names, isSentence := s.line[:end], s.progress, 0, false
	if end == at+1 && closer == ']' && !s.hasLevel && isLevelLetter(line[at]) {
		s.hasLevel, s.needsDate = true, s.needsDate || !s.hasTime
		s.add(levelPart, at, end)
		return true
	}
	for kind := barePart; at < end && s.partCount < maxParts; {
		next, text := s.readTime(at, true), line[at:]
		if length := levelLength(text); next == at && length > 0 && !s.hasLevel && (closer != ')' || s.hasTime || text[1] < 'a') {
			s.hasLevel, next, isSentence = true, s.add(levelPart, at, at+length), text[1] >= 'a' && !s.hasTime
			if next < end && line[next] == '/' { // Celery writes ERROR/MainProcess
				at, kind = next+1, roundedPart
				continue
			}
		} else if next == at && s.hasDate && !known.hasTime && lex.Run(text, lex.ClockBytes) == len(text) { // ROS adds its simulated time
			next = s.add(clockPart, at, end)
		} else if length := takeName(nameClass, text); next == at && length > 0 && names == 0 {
			names, next = 1, s.add(kind, at, at+length)
		}
		if next == at || next > end {
			return false
		}
		var after gap
		at, after = readGap(line, next)
		if after == noGap || after == spaceGap && s.hasTime == known.hasTime && (isSentence || !s.hasLevel) {
			return false
		}
	}
	s.names += names
	return at == end && (s.hasLevel != known.hasLevel || s.hasTime != known.hasTime && names == 0)
}

// addValues finishes the match of a prefix whose last anchor is followed by the given place.
func (s *scanner) addValues(end int) {
	parts := s.parts[:s.partCount]
	module := -1 // the last bare name, else the last in square brackets that has no spaces
	for i, p := range parts {
		isName := p.kind == squarePart && takeName(nameClass, s.line[p.start:p.end]) == p.end-p.start
		if p.kind == barePart || isName && (module < 0 || parts[module].kind != barePart) {
			module = i
		}
	}
	numbers, others := []*Meaning{&pidMeaning, &tidMeaning}, []*Meaning{&threadMeaning, &applicationMeaning, &contextMeaning}
	next := func(meanings *[]*Meaning) (meaning *Meaning) {
		if meaning = &contextMeaning; len(*meanings) > 0 {
			meaning, *meanings = (*meanings)[0], (*meanings)[1:]
		}
		return meaning
	}
	s.count, s.End, s.Form = 0, end, &partialForm
	last := parts[len(parts)-1]
	tables := lastNames()
	var names *step
	switch {
	case module >= 0 && parts[module].kind == barePart:
	case s.hasTime && s.hasLevel && module >= 0:
		names = tables.afterThread
	case s.hasTime && s.hasLevel:
		names = tables.afterBoth
	case module >= 0:
	case last.kind == levelPart && end == last.end+len(":") && s.line[last.end] == ':':
		names = tables.afterColon
	case last.kind != levelPart || end > last.end+1 && s.line[last.end] != ':' && s.line[last.start-min(last.start, 1)] == '[':
		names = tables.afterOne
	}
	// The names that follow are found first, since they decide what one that came before is.
	var following Match
	if names != nil && following.follow(names, s.line, end) && following.count > 0 {
		s.End, module = following.End, -1
	} else {
		following.count = 0
	}
	for i, p := range parts {
		switch {
		case i == module:
			s.Match.add(&moduleMeaning, p.start, p.end)
		case p.kind == numberPart:
			s.Match.add(next(&numbers), p.start, p.end)
		case p.kind > numberPart:
			s.Match.add(next(&others), p.start, p.end)
		default:
			s.Match.add(&anchorMeanings[p.kind], p.start, p.end)
		}
	}
	for _, v := range following.Values() {
		s.Match.add(v.Meaning, v.Start, v.End)
	}
	if s.usesLowercaseLevel = s.levelNeedsHabit && s.hasLevel; s.hasTime && s.hasLevel && !s.usesLowercaseLevel {
		s.Form = &libraryForm
	}
}

var (
	anchorMeanings = [...]Meaning{stampPart: {Key: Time}, epochPart: {Key: Time, IsEpoch: true}, clockPart: {Key: Clock}, levelPart: {Key: Level}}

	moduleMeaning, hostMeaning                        = Meaning{Key: Module}, Meaning{Key: Host}
	pidMeaning, tidMeaning                            = Meaning{Key: PID, IsTyped: true}, Meaning{Key: TID, IsTyped: true}
	threadMeaning, applicationMeaning, contextMeaning = Meaning{Key: Thread}, Meaning{Key: Application}, Meaning{Key: Context}
)
