package syntax

import (
	"bytes"
	"slices"
	"strings"

	"edgelog/internal/sql/value"
)

// The library reads ClickHouse's dialect, which has hundreds of keywords and lacks a few of our forms.
// So it is shown a copy of the text in which only our keywords and symbols remain, and every name and
// literal is a blank identifier. Nothing moves, so a place in its tree or errors leads back to a token.

// maxBrackets bounds the library's recursion.
const maxBrackets = 48

var (
	reserved = strings.Fields("select distinct from where by having as and or not in between like ilike is case when then else with insert into")
	// These are keywords only after a value, so that they can name fields too.
	afterValue = strings.Fields("regexp asc desc limit offset end over window values cross join")
	beforeBy   = []string{"group", "order", "partition"}
	constants  = map[string]value.Value{"null": {}, "true": value.OfBool(true), "false": value.OfBool(false)}
)

// A fitter turns tokens into those that the library can read.
type fitter struct {
	rest, done []token
}

func fit(tokens []token) []token {
	f := fitter{rest: tokens, done: make([]token, 0, len(tokens))}
	depth, negations := 0, 0
	for len(f.rest) > 0 {
		t := f.take()
		if f.absorb(&t) {
			continue
		}
		f.classify(&t)
		switch t.shown {
		case "(", "case":
			depth++
		case ")", "end":
			depth--
		}
		if negations++; t.shown != "not" {
			negations = 0
		}
		if depth+negations > maxBrackets {
			Fail(t.at, "the query is nested more than %d deep", maxBrackets)
		}
		f.done = append(f.done, t)
	}
	return f.done
}

func (f *fitter) take() (t token) {
	t, f.rest = f.rest[0], f.rest[1:]
	return t
}

// ahead and behind give an empty token past the ends.
func (f *fitter) ahead(n int) *token  { return tokenOr(f.rest, n-1) }
func (f *fitter) behind(n int) *token { return tokenOr(f.done, len(f.done)-n) }

func tokenOr(tokens []token, i int) *token {
	if i < 0 || i >= len(tokens) {
		return &token{}
	}
	return &tokens[i]
}

func (f *fitter) followsValue() bool {
	last := f.behind(1)
	return last.kind == name || last.kind == literal || slices.Contains([]string{")", "end", "asc", "desc", "null", "all"}, last.shown)
}

// absorb leaves out the words that only qualify their neighbours, and refuses what is not supported.
func (f *fitter) absorb(t *token) bool {
	next := f.ahead(1)
	switch word := t.word; {
	case word == "select" && next.word == "top" && f.ahead(2).kind == literal:
		Fail(next.at, "TOP is not supported: use LIMIT")
	case word == ";" && len(f.rest) > 0 && next.word != ";":
		Fail(next.at, "give one statement at a time")
	case word == ";":
		return true
	case word == "with" && next.word == "recursive", word == "distinct" && next.word == "on":
		Fail(t.at, "%s is not supported", strings.ToUpper(word+" "+next.word))
	case !f.followsValue():
	case word == "nulls" && (next.word == "first" || next.word == "last"):
		f.behind(1).nullsFirst = f.take().word == "first"
		return true
	case word == "escape" && next.isString():
		f.behind(1).escape = f.take().value.Text()
		return true
	case word == "filter" && next.word == "(" && f.ahead(2).word == "where":
		f.rest[1], f.rest = f.rest[0], f.rest[1:] // the library reads count(*) (x > 1) as a second list of arguments
		return true
	case word == "union", word == "intersect", word == "except":
		Fail(t.at, "%s is not supported", strings.ToUpper(word))
	case word == "join" && next.word != "unnest", next.word == "outer" || next.word == "join" && slices.Contains([]string{"left", "right", "inner", "full", "natural"}, word):
		Fail(t.at, noJoins)
	case (word == "rows" || word == "range") && (next.word == "between" || next.word == "unbounded" || next.kind == literal):
		Fail(t.at, "window frames are not supported: the window functions are lag, lead and row_number")
	}
	return false
}

const noJoins = "joins are not supported, but for unnest of an array, as in FROM logs, unnest(rxInfo) AS rx"

func (f *fitter) classify(t *token) {
	next := f.ahead(1)
	switch constant, isConstant := constants[t.word]; {
	case t.word == "-" && !f.followsValue() && next.kind == literal && next.value.Kind.IsNumber():
		*t = token{kind: literal, at: t.at, end: next.end, value: value.ParseNumber("-" + f.take().value.String())}
	case t.kind != name:
	case t.word == "interval" && next.kind == literal:
		f.interval(t)
	case (t.word == "timestamp" || t.word == "date") && next.isString():
		t.kind, t.end, t.value = literal, next.end, f.take().value // the word stays, and makes it a cast
	case t.word == "null" && (f.behind(1).shown == "is" || f.behind(1).shown == "not" && f.behind(2).shown == "is"),
		t.word == "all" && f.behind(1).shown == "by" && f.behind(2).shown == "group",
		t.word == "join" && f.behind(1).shown == "cross",
		slices.Contains(reserved, t.word),
		slices.Contains(afterValue, t.word) && f.followsValue(),
		slices.Contains(beforeBy, t.word) && next.word == "by":
		t.kind, t.shown = keyword, t.word
	case isConstant:
		t.kind, t.value, t.word = literal, constant, ""
	case (t.word == "cast" || t.word == "try_cast") && next.word == "(":
		t.kind, t.shown = keyword, "cast"
	case t.word == "regexp" && f.behind(1).shown == "not":
		t.kind, t.shown = keyword, "like"
	}
}

// interval makes one literal of INTERVAL '1 hour', INTERVAL '1' HOUR or INTERVAL 1 HOUR.
func (f *fitter) interval(t *token) {
	amount := f.take()
	text, end := amount.value.String(), amount.end
	if value.ParseNumber(text).Kind != value.Null && f.ahead(1).kind == name {
		unit := f.take()
		text, end = text+" "+unit.text, unit.end
	}
	span, err := value.ParseSpan(text)
	if err != nil {
		Fail(amount.at, "%v", err)
	}
	*t = token{kind: literal, at: t.at, end: end, value: span}
}

// mask gives the copy of a text that the library sees.
func mask(tokens []token, length int) string {
	masked := bytes.Repeat([]byte{' '}, length+1)
	for _, t := range tokens {
		switch {
		case t.shown != "":
			copy(masked[t.at:], t.shown)
		case t.end-t.at == 1:
			masked[t.at] = '_'
		default:
			masked[t.at], masked[t.end-1] = '`', '`'
		}
	}
	return string(masked)
}
