package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"edgelog/internal/sql/value"
)

type tokenKind uint8

const (
	symbol  tokenKind = iota
	name              // a word or a dotted path, perhaps quoted
	keyword           // a word that fit found to be one
	literal
)

type token struct {
	kind    tokenKind
	at, end int
	text    string // a name without its quotes, or a symbol
	word    string // in small letters, if it is a symbol or might be a keyword
	value   value.Value

	shown      string // what the library sees of a keyword or symbol
	nullsFirst bool   // it ends a key of an ORDER BY, and NULLS FIRST followed
	escape     string // it is a LIKE's pattern, and ESCAPE followed
}

func (t *token) isString() bool { return t.kind == literal && t.value.Kind == value.Text }

// split cuts text into tokens, without space and comments.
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

func isDigit(text string, at int) bool { return at < len(text) && text[at]-'0' <= 9 }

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

func number(text string, at int) token {
	end := wordEnd(text, at)
	for end < len(text) && (text[end] == '.' || (text[end] == '-' || text[end] == '+') && text[end-1]|0x20 == 'e' && !strings.HasPrefix(text[at:], "0x")) {
		end = wordEnd(text, end+1)
	}
	t := token{kind: literal, end: end, value: value.ParseLiteral(text[at:end])}
	if t.value.Kind == value.Null {
		Fail(at, "%s is not a number: text goes in 'single quotes', a name in \"double\" ones, and a span is INTERVAL '5m'", text[at:end])
	}
	return t
}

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
		if t.text, t.end = t.text+part, end; !strings.HasPrefix(text[end:], ".") {
			break
		}
		t.text, t.end = t.text+".", end+1
	}
	if wordEnd(text, at) == t.end {
		t.word = strings.ToLower(t.text)
	}
	return t
}

var symbols = []string{"<=", ">=", "<>", "!=", "==", "!~", "||", "::", "(", ")", ",", ";", "=", "<", ">", "~", "+", "-", "*", "/", "%"}

func punctuation(text string, at int) token {
	for _, s := range symbols {
		if strings.HasPrefix(text[at:], s) {
			return token{kind: symbol, end: at + len(s), text: s, word: s, shown: strings.ReplaceAll(s, "~", "=")}
		}
	}
	r, _ := utf8.DecodeRuneInString(text[at:])
	if r == '[' {
		Fail(at, "subscripts are not supported: use a dotted path, or unnest the array in FROM")
	}
	Fail(at, "unexpected %q", r)
	return token{}
}
