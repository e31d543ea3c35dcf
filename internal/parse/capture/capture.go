// Package capture finds the groups of a regular expression in a line, as package regexp does.
//
// It is several times faster on the expressions that take log lines apart, since it takes a repeated
// class in one loop and keeps no record of where it has been. That could take for ever on a few
// expressions, so after a number of steps in proportion to the line it leaves the line to regexp.
package capture

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// These bound the memory of a program, and the time and the stack of one line.
const (
	maxInstructions = 1000
	stepsPerByte    = 8
	maxDepth        = 500
)

// An Expression is safe for concurrent use.
type Expression struct {
	*regexp.Regexp
	program    []instruction // nil if it is too long
	start      uint32
	isAnchored bool
}

type instruction struct {
	syntax.Inst
	ascii  [2]uint64 // the characters that it takes
	isLoop bool      // a choice between one more character, which it prefers, and going on
}

// Compile takes the syntax of regexp.Compile.
func Compile(expression string) (*Expression, error) {
	general, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxInstructions {
		return &Expression{Regexp: general}, err
	}
	e := &Expression{general, make([]instruction, len(program.Inst)), uint32(program.Start), program.StartCond()&syntax.EmptyBeginText != 0}
	for at, given := range program.Inst {
		i := &e.program[at]
		i.Inst = given
		for c := range rune(utf8.RuneSelf) {
			if takesRune(given.Op) && i.MatchRune(c) {
				i.ascii[c/64] |= 1 << (c % 64)
			}
		}
		body := &program.Inst[given.Out]
		i.isLoop = given.Op == syntax.InstAlt && takesRune(body.Op) && int(body.Out) == at
	}
	return e, nil
}

func takesRune(op syntax.InstOp) bool {
	return op == syntax.InstRune || op == syntax.InstRune1 || op == syntax.InstRuneAny || op == syntax.InstRuneAnyNotNL
}

// Groups is FindSubmatchIndex, but uses the memory of buffer. Its result is empty if there is no match.
func (e *Expression) Groups(buffer []int, line []byte) []int {
	if e.program == nil {
		return e.FindSubmatchIndex(line)
	}
	s := search{program: e.program, line: line, groups: buffer[:0], steps: maxDepth + stepsPerByte*len(line)}
	for range 2 * (e.NumSubexp() + 1) {
		s.groups = append(s.groups, -1)
	}
	start := 0
	for !s.follow(e.start, start, 0) {
		if e.isAnchored || start == len(line) {
			return s.groups[:0]
		}
		_, width := utf8.DecodeRune(line[start:])
		start += width
	}
	if s.groups[0] = start; s.steps < 0 {
		return e.FindSubmatchIndex(line)
	}
	return s.groups
}

type search struct {
	program []instruction
	line    []byte
	groups  []int
	steps   int // that are left
}

// follow reports whether the search is over: it has a match, or no steps are left.
func (s *search) follow(next uint32, at, depth int) bool {
	if s.steps--; s.steps < 0 || depth > maxDepth {
		s.steps = -1
		return true
	}
	for {
		i := &s.program[next]
		switch next = i.Out; i.Op {
		case syntax.InstMatch:
			s.groups[1] = at
			return true
		case syntax.InstFail:
			return false
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			if next = i.Arg; i.isLoop {
				return s.repeat(i, at, depth)
			} else if s.follow(i.Out, at, depth+1) {
				return true
			}
		case syntax.InstCapture:
			before := s.groups[i.Arg]
			if s.groups[i.Arg] = at; s.follow(next, at, depth+1) {
				return true
			}
			s.groups[i.Arg] = before
			return false
		case syntax.InstEmptyWidth:
			if !s.isAt(syntax.EmptyOp(i.Arg), at) {
				return false
			}
		default:
			if at < len(s.line) && i.takesASCII(s.line[at]) {
				at++
			} else if width := i.takeOther(s.line[at:]); width > 0 {
				at += width
			} else {
				return false
			}
		}
	}
}

// repeat takes as many characters as a loop will, and gives them back until the rest matches.
func (s *search) repeat(loop *instruction, start, depth int) bool {
	for end := start + s.program[loop.Out].takeAll(s.line[start:]); !s.follow(loop.Arg, end, depth+1); {
		if end == start {
			return false
		}
		_, width := utf8.DecodeLastRune(s.line[start:end])
		end -= width
	}
	return true
}

// isAt judges by bytes, since only ASCII makes words and lines.
func (s *search) isAt(place syntax.EmptyOp, at int) bool {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(s.line[at-1])
	}
	if at < len(s.line) {
		after = rune(s.line[at])
	}
	return syntax.EmptyOpContext(before, after)&place == place
}

func (i *instruction) takesASCII(c byte) bool {
	return c < utf8.RuneSelf && i.ascii[c/64]>>(c%64)&1 != 0
}

// takeOther returns the width of the first character of text, if that is not ASCII and the instruction takes it.
func (i *instruction) takeOther(text []byte) int {
	if len(text) == 0 || text[0] < utf8.RuneSelf {
		return 0
	}
	return i.takeRune(text)
}

func (i *instruction) takeRune(text []byte) int {
	if r, width := utf8.DecodeRune(text); i.MatchRune(r) {
		return width
	}
	return 0
}

func (i *instruction) takeAll(text []byte) (length int) {
	if i.Op == syntax.InstRuneAnyNotNL {
		line, _, _ := bytes.Cut(text, []byte{'\n'})
		return len(line)
	}
	for {
		for length < len(text) && i.takesASCII(text[length]) {
			length++
		}
		width := i.takeOther(text[length:])
		if length += width; width == 0 {
			return length
		}
	}
}
