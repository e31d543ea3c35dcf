package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"edgelog/internal/sql/value"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	symbol
	name    // a word or a dotted path, perhaps quoted. Keywords are names too: the parser tells them apart
	literal // a number, or text in single quotes
)

// A token is one word, symbol or literal of a statement.
type token struct {
	kind    tokenKind
	at, end int         // in the text, in bytes
	text    string      // a name without its quotes
	word    string      // a symbol, or in lower case a name that has no quotes or dots, and so may be a keyword
	value   value.Value // of a literal
}

// tokenOr gives a token of kind endOfText for an index that is out of range.
func tokenOr(tokens []token, i int) *token {
	if i < 0 || i >= len(tokens) {
		return &token{}
	}
	return &tokens[i]
}

func (t *token) isString() bool { return t.kind == literal && t.value.Kind == value.Text }

// split is the lexer. It cuts text into tokens, and leaves out space and comments.
func split(text string) (tokens []token) {
	for at := 0; at < len(text); {
		rest := text[at:]
		first, size := utf8.DecodeRuneInString(rest)
		var t token
		switch {
		case unicode.IsSpace(first):
			at += size
			continue
		case strings.HasPrefix(rest, "--"):
			comment, _, _ := strings.Cut(rest, "\n")
			at += len(comment)
			continue
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				Fail(at, "this comment has no closing */")
			}
			at += len(comment) + len("/**/")
			continue
		case first == '\'':
			content, end := quoted(text, at)
			t = token{kind: literal, end: end, value: value.OfString(value.Text, content)}
		case isDigit(text, at) || first == '.' && isDigit(text, at+1):
			t = number(text, at)
		case first == '"' || first == '`' || inWord(first):
			t = path(text, at)
		default:
			t = punctuation(text, at)
		}
		t.at, at = at, t.end
		tokens = append(tokens, t)
	}
	return tokens
}

func isDigit(text string, at int) bool { return at < len(text) && '0' <= text[at] && text[at] <= '9' }

func inWord(r rune) bool {
	return r == '_' || r == '@' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func wordEnd(text string, at int) int {
	return len(text) - len(strings.TrimLeftFunc(text[at:], inWord))
}

// quoted reads up to the closing quote. A doubled quote stands for itself, and a backslash is ordinary.
func quoted(text string, at int) (content string, end int) {
	quote := text[at : at+1]
	for end = at; strings.HasPrefix(text[end:], quote); {
		length := strings.Index(text[end+1:], quote)
		if length < 0 {
			Fail(at, "this %s has no closing one", quote)
		}
		end += length + 2
	}
	return strings.ReplaceAll(text[at+1:end-1], quote+quote, quote), end
}

// number takes in any letters that follow the digits, so that 1h is one mistake and not 1 with the alias h.
func number(text string, at int) token {
	end, isHex := wordEnd(text, at), strings.HasPrefix(text[at:], "0x")
	for end < len(text) {
		isExponentSign := (text[end] == '-' || text[end] == '+') && (text[end-1] == 'e' || text[end-1] == 'E') && !isHex
		if text[end] != '.' && !isExponentSign {
			break
		}
		end = wordEnd(text, end+1)
	}
	t := token{kind: literal, end: end, value: value.ParseLiteral(text[at:end])}
	if t.value.Kind == value.Null {
		Fail(at, "%s is not a number: text goes in 'single quotes', a name in \"double\" ones, and an interval is INTERVAL '5m'", text[at:end])
	}
	return t
}

// path reads a name, whose parts between dots are each a word or quoted.
func path(text string, at int) token {
	t := token{kind: name, end: at}
	for {
		part, end := "", wordEnd(text, t.end)
		if end > t.end {
			part = text[t.end:end]
		} else if end < len(text) && (text[end] == '"' || text[end] == '`') {
			part, end = quoted(text, end)
		}
		if part == "" {
			Fail(t.end, "a name is missing here")
		}
		t.text, t.end = t.text+part, end
		if !strings.HasPrefix(text[end:], ".") {
			break
		}
		t.text, t.end = t.text+".", end+1
	}
	if wordEnd(text, at) == t.end {
		t.word = strings.ToLower(t.text)
	}
	return t
}

// symbols has the longer ones first, so that <= is not read as <.
var symbols = []string{"<=", ">=", "<>", "!=", "==", "!~", "||", "::", "(", ")", ",", ";", "=", "<", ">", "~", "+", "-", "*", "/", "%"}

func punctuation(text string, at int) token {
	for _, s := range symbols {
		if strings.HasPrefix(text[at:], s) {
			return token{kind: symbol, end: at + len(s), word: s}
		}
	}
	r, _ := utf8.DecodeRuneInString(text[at:])
	if r == '[' {
		Fail(at, "subscripts are not supported: use a dotted path, or unnest the array in FROM")
	}
	Fail(at, "unexpected %q", r)
	return token{}
}
