package logql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end    tokenKind = iota
	word             // a name or a keyword
	amount           // a number, perhaps with a unit
	quoted
	symbol
)

type token struct {
	kind tokenKind
	text string // without quotes
	at   int
}

// symbols has the longer before those that they start with.
var symbols = strings.Fields("|= |~ |> != !~ !> =~ == >= <= | = > < { } ( ) [ ] , + - * / % ^")

func isLetter(c byte) bool { return c|0x20-'a' < 26 || c == '_' }
func isDigit(c byte) bool  { return c-'0' < 10 }

// advance reads the next token. After a failure there are none, which ends every loop of the parser.
func (p *parser) advance() {
	rest := strings.TrimLeft(p.text[p.read:], " \t\r\n")
	for strings.HasPrefix(rest, "#") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeft(rest, " \t\r\n")
	}
	if p.token = (token{at: len(p.text) - len(rest)}); rest == "" || p.err != nil {
		return
	}
	length := 1
	switch c := rest[0]; {
	case isLetter(c) || isDigit(c):
		for length < len(rest) && (isLetter(rest[length]) || isDigit(rest[length]) || isDigit(c) && rest[length] == '.') {
			length++
		}
		if p.token.kind, p.token.text = word, rest[:length]; isDigit(c) {
			p.token.kind = amount
		}
	case c == '"' || c == '`':
		spelled, err := strconv.QuotedPrefix(rest)
		if err != nil {
			p.fail("this string has no end, or a bad escape: back quotes need no escapes")
			return
		}
		p.token.kind, length = quoted, len(spelled)
		p.token.text, _ = strconv.Unquote(spelled)
	default:
		at := slices.IndexFunc(symbols, func(s string) bool { return strings.HasPrefix(rest, s) })
		if at < 0 {
			p.fail("%.1q has no meaning here", rest)
			return
		}
		p.token.kind, p.token.text, length = symbol, symbols[at], len(symbols[at])
	}
	p.read = p.token.at + length
}

// fail keeps the first failure, at the token in hand.
func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = invalidf("column %d of the query: %s", 1+utf8.RuneCountInString(p.text[:p.token.at]), fmt.Sprintf(format, args...))
	}
	p.token.kind = end
}

func (p *parser) expected(what string) {
	if p.token.kind == end {
		p.fail("expected %s, but the query ends", what)
	}
	p.fail("expected %s, not %.40q", what, p.token.text)
}

// sees reports whether the token is one of some keywords or symbols.
func (p *parser) sees(texts ...string) bool {
	return (p.token.kind == word || p.token.kind == symbol) && slices.Contains(texts, p.token.text)
}

func (p *parser) accept(texts ...string) bool {
	seen := p.sees(texts...)
	if seen {
		p.advance()
	}
	return seen
}

// expect returns which of the texts came.
func (p *parser) expect(texts ...string) string {
	text := p.token.text
	if !p.accept(texts...) {
		p.expected(strings.Join(texts, " or "))
	}
	return text
}

func (p *parser) take(kind tokenKind, what string) string {
	text := p.token.text
	if p.token.kind != kind {
		p.expected(what)
	}
	p.advance()
	return text
}
