// Package typed reads what people type into the page: a search, and the ends of a range. It also makes an alert rule of a search. What a text
// means depends only on the text, never on the records that are stored.
package typed

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"edgelog/internal/query/filters"
)

// A Filter is one parameter of a query, such as device=pump-*.
type Filter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const (
	quoted = `"[^"]*"|'[^']*'`
	key    = `[\pL_@$](?:(?:[\pL\pN_@$.-]|\[\d*\])*(?:[\pL\pN_]|\[\d*\]))?`
)

var (
	wherePattern      = regexp.MustCompile(`(?is)^where\s+(.+)`)
	comparisonPattern = regexp.MustCompile(`^(` + key + `|"[^"]+")\s*([=<>!]*[=<>])\s*(?:(` + quoted + `)(?:\s|$)|(\S*))`)
	partPattern       = regexp.MustCompile(`^(device|type|module|stream|level)(:)(?:(` + quoted + `)(?:\s|$)|(\S+))`)
	phrasePattern     = regexp.MustCompile(`^(-?)"([^"]+)"(?:\s|$)`)
	wordPattern       = regexp.MustCompile(`^\S+\s*`)
)

// Search reads comparisons, quoted phrases and words, or else "where" and a SQL condition. Words that
// stand together are one text to look for.
func Search(text string) ([]Filter, error) {
	text = strings.TrimSpace(text)
	if m := wherePattern.FindStringSubmatch(text); m != nil {
		return []Filter{{"where", m[1]}}, nil
	}
	found, words := []Filter{}, ""
	for text != "" {
		term, length, err := readTerm(text)
		if err != nil {
			return nil, err
		}
		if length == 0 {
			length = max(1, len(wordPattern.FindString(text)))
			words, text = words+text[:length], text[length:]
			continue
		}
		if found, err = appendWords(found, words); err != nil {
			return nil, err
		}
		found, words, text = append(found, term), "", strings.TrimSpace(text[length:])
	}
	return appendWords(found, words)
}

// appendWords adds a text to look for. After another filter, a first word "and" or "or" joins the two.
func appendWords(found []Filter, words string) ([]Filter, error) {
	words = strings.TrimSpace(words)
	switch first, rest, _ := strings.Cut(words, " "); {
	case len(found) > 0 && strings.EqualFold(first, "or"):
		return nil, errors.New("all filters must hold: for OR, write a SQL condition such as: where temp > 30 OR device = 'pump-7'")
	case len(found) > 0 && strings.EqualFold(first, "and"):
		words = strings.TrimSpace(rest)
	}
	if words == "" {
		return found, nil
	}
	return append(found, Filter{"q", words}), nil
}

// readTerm reads the phrase or comparison that text starts with. The length is 0 if there is none.
func readTerm(text string) (term Filter, length int, err error) {
	if m := phrasePattern.FindStringSubmatch(text); m != nil && !comparisonPattern.MatchString(text) {
		if m[1] == "-" {
			return Filter{"not", m[2]}, len(m[0]), nil
		}
		return Filter{"q", m[2]}, len(m[0]), nil
	}
	for _, pattern := range []*regexp.Regexp{partPattern, comparisonPattern} {
		if m := pattern.FindStringSubmatch(text); m != nil {
			c := comparison{key: strings.Trim(m[1], `"`), operator: m[2], value: m[4], isQuoted: m[3] != ""}
			if c.isQuoted {
				c.value = m[3][1 : len(m[3])-1]
			}
			term, err = c.filter()
			return term, len(m[0]), err
		}
	}
	return term, 0, nil
}

// A comparison is KEY OPERATOR VALUE. A value in quotes is text, and a * in it is no pattern.
type comparison struct {
	key, operator, value string
	isQuoted             bool
}

var (
	operators        = map[string]string{"=": "=", "==": "=", ":": "=", "!=": "!=", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
	namedParts       = []string{"device", "type", "module"}
	subscriptPattern = regexp.MustCompile(`\[\d*\]`)
)

func (c comparison) filter() (Filter, error) {
	operator, isKnown := operators[c.operator]
	switch {
	case !isKnown:
		return Filter{}, fmt.Errorf("%s is not a comparison: use = != < <= > or >=", c.operator)
	case c.value == "" && !c.isQuoted:
		return Filter{}, fmt.Errorf("%s%s needs a value after it", c.key, c.operator)
	case !c.isQuoted && strings.ContainsAny(c.value[:1], `"'`):
		return Filter{}, fmt.Errorf("the value of %s needs a closing quote, and then a space", c.key)
	case subscriptPattern.MatchString(c.key):
		return Filter{}, fmt.Errorf("write %s, which stands for any element of the array", subscriptPattern.ReplaceAllString(c.key, ""))
	}
	c.operator = operator
	hasStar, isPart := strings.Contains(c.value, "*"), slices.Contains(namedParts, c.key)
	switch {
	case c.key == "level":
		return c.levelFilter()
	case c.key == "stream" && operator != "=":
		return Filter{}, errors.New("a search takes one stream or all: write stream=NAME")
	case c.key == "stream", operator == "=" && isPart && c.value != "" && (!hasStar || !c.isQuoted):
		return Filter{c.key, c.value}, nil
	case operator == "=" && !isPart && (!hasStar || c.isQuoted) && !strings.ContainsAny(c.key, "=<>!~ "):
		return Filter{"field", c.key + "=" + c.value}, nil
	case isPart && c.value == "" && operator == "=":
		return Filter{"where", c.key + " IS NULL"}, nil
	case isPart && c.value != "" && operator == "!=": // a record with no module is not of that module
		return Filter{"where", c.key + " IS NULL OR " + c.condition()}, nil
	}
	return Filter{"where", c.condition()}, nil
}

func (c comparison) levelFilter() (Filter, error) {
	var flags filters.Flags
	if err := flags.SetLevel(c.value); err != nil {
		return Filter{}, fmt.Errorf("%w; a record's own key of that name is fields.level", err)
	}
	if c.operator == "=" || c.operator == ">=" {
		return Filter{"level", flags.Level.String()}, nil
	}
	return Filter{"where", "level " + c.operator + " " + sqlText(flags.Level.String())}, nil
}

func (c comparison) condition() string {
	switch isPattern := !c.isQuoted && strings.Contains(c.value, "*"); {
	case isPattern && c.operator == "=":
		return sqlName(c.key) + " LIKE " + likePattern(strings.Split(c.value, "*"))
	case isPattern && c.operator == "!=":
		return sqlName(c.key) + " NOT LIKE " + likePattern(strings.Split(c.value, "*"))
	case !c.isQuoted && isLiteral(c.value) && (c.operator != "!=" || !slices.Contains(namedParts, c.key)):
		return sqlName(c.key) + " " + c.operator + " " + strings.TrimPrefix(c.value, "+")
	}
	return sqlName(c.key) + " " + c.operator + " " + sqlText(c.value)
}
