package syntax

import (
	"fmt"
	"slices"
	"strings"

	"edgelog/internal/text/typo"

	"edgelog/internal/sql/value"
)

const (
	// MaxBytes bounds the text of a statement.
	MaxBytes = 32 << 10
	// maxBrackets bounds the nesting of brackets, and so of subqueries.
	maxBrackets = 48
	// maxDepth bounds the height of an expression, and so the recursion of all that walks one.
	// A chain of ORs is as high as it is long.
	maxDepth = 256
)

// reserved words are names only in quotes. Every other keyword can name a field too, since devices
// choose their keys: it is a keyword only where the grammar looks for it.
var reserved = strings.Fields("select distinct from where by having as and or not in between like ilike is case when then else with insert into")

// A parser reads tokens from left to right, with one method for each rule of the grammar.
// It reports mistakes through Fail.
type parser struct {
	text   string
	tokens []token
	next   int // the index of the first token that has not been read

	dialect value.Dialect

	bareAlias *token // the latest alias that had no AS

	brackets int // that are open
	depth    int // of calls of binary

	with     map[string]*Select // the names that WITH has given so far
	windows  []*namedWindow     // of the SELECT that is being read
	inWindow bool               // within the brackets of a window
}

func newParser(text string) *parser {
	if len(text) > MaxBytes {
		Fail(MaxBytes, "the query is longer than %d KiB", MaxBytes>>10)
	}
	tokens := split(text)
	for len(tokens) > 0 && tokens[len(tokens)-1].word == ";" {
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens) == 0 {
		Fail(0, "the query is empty")
	}
	return &parser{text: text, tokens: tokens}
}

// peek gives the next token without reading it.
func (p *parser) peek() *token { return p.ahead(0) }

// ahead gives the token that is n after the next one.
func (p *parser) ahead(n int) *token { return tokenOr(p.tokens, p.next+n) }

func (p *parser) take() *token {
	t := p.peek()
	p.next++
	return t
}

// sees reports whether these keywords or symbols come next.
func (p *parser) sees(words ...string) bool {
	for i, word := range words {
		if p.ahead(i).word != word {
			return false
		}
	}
	return true
}

// seesAny reports whether the next token is one of these keywords or symbols.
func (p *parser) seesAny(words ...string) bool { return slices.Contains(words, p.peek().word) }

// accept reads these keywords or symbols if they all come next.
func (p *parser) accept(words ...string) bool {
	found := p.sees(words...)
	if found {
		p.next += len(words)
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.expected(strings.ToUpper(word))
	}
}

func (p *parser) openBracket() {
	at := p.peek().at
	p.expect("(")
	if p.brackets++; p.brackets > maxBrackets {
		Fail(at, "the query is nested more than %d deep", maxBrackets)
	}
}

func (p *parser) closeBracket() {
	p.expect(")")
	p.brackets--
}

// commaList reads one or more things with commas between. A comma may also follow the last, before a bracket or a clause.
func commaList[T any](p *parser, read func() T) []T {
	list := []T{read()}
	for p.accept(",") && !p.seesEndOfList() {
		list = append(list, read())
	}
	return list
}

func (p *parser) seesEndOfList() bool {
	return p.seesAny(")", "from", "where", "having") || p.sees("group", "by") || p.sees("order", "by")
}

// bracketedList is commaList in brackets.
func bracketedList[T any](p *parser, read func() T) []T {
	p.openBracket()
	list := commaList(p, read)
	p.closeBracket()
	return list
}

func (p *parser) seesName() bool { return p.peek().kind == name && !p.seesAny(reserved...) }

// name reads the name of a table, a column, a window or a type, or an alias. What says which, for an error.
func (p *parser) name(what string) *Expr {
	if p.seesAny(reserved...) {
		p.expected(what + `; a name that is a keyword goes in "double quotes"`)
	} else if !p.seesName() {
		p.expected(what)
	}
	t := p.take()
	return &Expr{Form: Column, At: t.at, Name: t.text}
}

func (p *parser) spelling(t *token) string { return p.text[t.at:t.end] }

// expected fails at the next token, which is not what the grammar needs there.
func (p *parser) expected(what string) {
	t := p.peek()
	switch {
	case t.kind == endOfText:
		Fail(p.tokens[len(p.tokens)-1].end, "the query ends too early: expected %s", what)
	case t.word == ";":
		Fail(p.ahead(1).at, "give one statement at a time")
	}
	Fail(t.at, "unexpected %s: expected %s%s", p.spelling(t), what, p.suggestKeyword())
}

var clauseKeywords = strings.Fields("FROM WHERE GROUP ORDER HAVING LIMIT OFFSET BETWEEN")

// suggestKeyword looks for a misspelt keyword in the next token, or in an alias just before it, as in SELECT a FORM logs.
func (p *parser) suggestKeyword() string {
	suspect := p.peek()
	if p.ahead(-1) == p.bareAlias {
		suspect = p.bareAlias
	}
	switch {
	case suspect == p.bareAlias && (suspect.word == "group" || suspect.word == "order"):
		return fmt.Sprintf("; did you mean \"%s BY\"?", strings.ToUpper(suspect.word))
	case suspect.kind != name || slices.Contains(clauseKeywords, strings.ToUpper(suspect.word)):
		return ""
	}
	return typo.Suggest(suspect.word, clauseKeywords)
}

func (p *parser) expectEnd(what string) {
	if p.peek().kind != endOfText {
		p.expected(what)
	}
}
