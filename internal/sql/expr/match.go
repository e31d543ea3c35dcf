package expr

import (
	"regexp"
	resyntax "regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"edgelog/internal/sql/value"
	"edgelog/internal/text/wildcard"
)

var matching = map[string]definition{
	"like":           {2, 3, like},
	"ilike":          {2, 3, like},
	"regexp":         {2, 2, matches},
	"regexp_matches": {2, 2, matches},
	"regexp_extract": {2, 3, extract},
	"regexp_replace": {3, 3, replaceMatches},
}

// fold removes letter case as a text search does. It never turns another letter into an ASCII one,
// such as the Kelvin sign into k.
func fold(r rune) rune {
	if folded := unicode.ToLower(unicode.ToUpper(r)); folded < utf8.RuneSelf == (r < utf8.RuneSelf) {
		return folded
	}
	return r
}

func like(c *call) function {
	text, escape, anyCase := c.fixedText(1), "", c.Name == "ilike"
	if len(c.Args) == 3 {
		if escape = c.fixedText(2); utf8.RuneCountInString(escape) != 1 {
			c.fail(2, "ESCAPE takes one character")
		}
	}
	if c.Kind = value.Bool; anyCase {
		text, escape = strings.Map(fold, text), strings.Map(fold, escape)
	}
	pattern := wildcard.Like(text, escape)
	c.Implied = pattern.Literals()
	return anyElement(0, onText(func(b *Batch, text string, _ []value.Value) value.Value {
		if anyCase {
			b.Buffer = appendMapped(b.Buffer[:0], text, fold)
			return value.OfBool(pattern.Matches(b.Buffer))
		}
		return value.OfBool(pattern.Matches(value.OfString(value.Text, text).Bytes()))
	}))
}

// maxRegexpSteps bounds the memory of a compiled regular expression, which counted repeats multiply.
const maxRegexpSteps = 4000

func (c *call) regexp(arg int) *regexp.Regexp {
	text := c.fixedText(arg)
	tree, err := resyntax.Parse(text, resyntax.Perl)
	if err != nil {
		c.fail(arg, "%v", err)
	}
	if regexpSteps(tree) > maxRegexpSteps {
		c.fail(arg, "the regular expression is too large")
	}
	parts := []*resyntax.Regexp{tree}
	if tree.Op == resyntax.OpConcat {
		parts = tree.Sub
	}
	for _, part := range parts {
		if part.Op == resyntax.OpLiteral && part.Flags&resyntax.FoldCase == 0 {
			c.Implied = append(c.Implied, string(part.Rune))
		}
	}
	return regexp.MustCompile(text)
}

func regexpSteps(tree *resyntax.Regexp) int {
	steps := 1 + len(tree.Rune)/8
	for _, part := range tree.Sub {
		steps += regexpSteps(part)
	}
	return min(steps*max(1, tree.Min, tree.Max), maxRegexpSteps+1)
}

// mayMatch is far quicker than a regular expression at ruling text out.
func (n *Node) mayMatch(text string) bool {
	for _, literal := range n.Implied {
		if !strings.Contains(text, literal) && !strings.ContainsRune(literal, utf8.RuneError) {
			return false
		}
	}
	return true
}

func matches(c *call) function {
	c.Kind = value.Bool
	re := c.regexp(1)
	return anyElement(0, onText(func(_ *Batch, text string, _ []value.Value) value.Value {
		return value.OfBool(c.mayMatch(text) && re.MatchString(text))
	}))
}

func extract(c *call) function {
	c.Kind = value.Text
	re := c.regexp(1)
	group := min(1, re.NumSubexp())
	if len(c.Args) == 3 {
		v, _ := c.Args[2].Constant()
		if v.Kind != value.Int || v.Int() < 0 || v.Int() > int64(re.NumSubexp()) {
			c.fail(2, "the group must be a number from 0 to %d", re.NumSubexp())
		}
		group = int(v.Int())
	}
	return onText(func(_ *Batch, text string, _ []value.Value) value.Value {
		if c.mayMatch(text) {
			if at := re.FindStringSubmatchIndex(text); at != nil && at[2*group] >= 0 {
				return value.OfString(value.Text, text[at[2*group]:at[2*group+1]])
			}
		}
		return value.Value{}
	})
}

func replaceMatches(c *call) function {
	c.Kind = value.Text
	re, with := c.regexp(1), c.fixedText(2)
	return onText(func(b *Batch, text string, _ []value.Value) value.Value {
		if worst := int64(len(text)+1) * int64(len(with)+1); !b.hasRoom(int(min(worst, maxTextBytes+1))) {
			return value.Value{}
		}
		return b.Keep(value.Text, re.ReplaceAll(value.OfString(value.Text, text).Bytes(), []byte(with)))
	})
}
