package logql

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// maxRegexpSize bounds the instructions of a query's expressions: x{1000} alone is a thousand.
const maxRegexpSize = 20_000

func (p *parser) selection() *Selection {
	if p.selections++; p.selections > maxSelections {
		p.fail("the query has more than %d selectors", maxSelections)
	}
	s := &Selection{}
	p.expect("{")
	for more := !p.sees("}"); more; more = p.accept(",") {
		s.addFilter(p.textComparison(p.take(word, "a label's name"), p.expect("=", "!=", "=~", "!~")))
	}
	p.expect("}")
	p.pipeline(s)
	return s
}

func (p *parser) pipeline(s *Selection) {
	for {
		switch {
		case p.sees("|=", "!=", "|~", "!~", "|>", "!>"):
			s.lines = append(s.lines, p.lineFilter())
		case p.accept("|"):
			p.stage(s)
		default:
			return
		}
	}
}

func (p *parser) lineFilter() (f lineFilter) {
	operator := p.expect("|=", "!=", "|~", "!~", "|>", "!>")
	f.negated = operator[0] == '!'
	for more := true; more; more = p.accept("or") {
		switch operator[1] {
		case '~':
			f.regexps = append(f.regexps, p.regexp("", ""))
		case '>':
			p.token.text = patternToRegexp(p.token.text)
			f.regexps = append(f.regexps, p.regexp("", ""))
		default:
			f.texts = append(f.texts, p.take(quoted, "a quoted string"))
		}
	}
	return f
}

func (p *parser) stage(s *Selection) {
	switch {
	case p.accept("json"):
		s.stages = append(s.stages, p.jsonParser())
	case p.accept("logfmt"):
		s.stages = append(s.stages, logfmtParser{})
	case p.sees("drop", "keep"):
		s.stages = append(s.stages, grouping{without: p.expect("drop", "keep") == "drop", names: p.names()})
	case p.sees("line_format", "label_format", "regexp", "pattern", "unpack", "decolorize"):
		p.fail("%s is not supported: there are json, logfmt, drop, keep, unwrap and comparisons of labels", p.token.text)
	case p.sees("unwrap"):
		s.addPipelineFilter(p.unwrap())
	default:
		s.addPipelineFilter(p.anyOf())
	}
}

func (s *Selection) addPipelineFilter(f filter) {
	if slices.Contains(f.reads(), messageLabel) {
		s.stages = append(s.stages, numberParser{})
	}
	s.addFilter(f)
}

// unwrap reads
//
//	unwrap (name | conversion(name))
func (p *parser) unwrap() *unwrap {
	u := &unwrap{read: conversions[""]}
	if p.unwrapping == nil || p.unwrapping.unwrap != nil {
		p.fail("unwrap goes once within a function such as avg_over_time")
		return u
	}
	p.advance()
	u.name = p.take(word, "a label's name")
	if read := conversions[u.name]; read != nil && p.accept("(") {
		u.name, u.read = p.take(word, "a label's name"), read
		p.expect(")")
	}
	if isOwn(u.name) {
		p.fail("%s is one of edgelog's own labels: after | json, a field of that name is %[1]s%s", u.name, extractedSuffix)
	}
	p.unwrapping.unwrap = u
	return u
}

var jsonPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]+(\.[\w-]+|\[\d+\])*$`) })

func (p *parser) jsonParser() (j jsonParser) {
	for more := p.token.kind == word; more; more = p.accept(",") {
		name := p.take(word, "a label's name")
		path := name
		if p.accept("=") {
			if !jsonPath().MatchString(p.token.text) {
				p.expected(`a path such as "net.ip" or "rxInfo[0].rssi"`)
			}
			path = strings.NewReplacer("[", ".", "]", "").Replace(p.take(quoted, "a quoted path"))
		}
		j.paths = append(j.paths, Label{name, path})
	}
	return j
}

func (p *parser) anyOf() filter {
	return p.junction(true, p.allOf, func() bool { return p.accept("or") })
}

func (p *parser) allOf() filter {
	return p.junction(false, p.comparison, func() bool {
		return p.accept("and", ",") || p.token.kind == word && !p.sees("or")
	})
}

func (p *parser) junction(isAny bool, operand func() filter, goesOn func() bool) filter {
	j := junction{isAny: isAny, filters: []filter{operand()}}
	for goesOn() {
		j.filters = append(j.filters, operand())
	}
	if len(j.filters) == 1 {
		return j.filters[0]
	}
	return j
}

func (p *parser) comparison() filter {
	defer p.nest()()
	if p.accept("(") {
		defer p.expect(")")
		return p.anyOf()
	}
	name, operator := p.take(word, "json, logfmt, drop, keep or a label's name"), p.expect("=", "!=", "=~", "!~", "==", ">", ">=", "<", "<=")
	if strings.HasSuffix(operator, "~") || p.token.kind == quoted && (operator == "=" || operator == "!=") {
		return p.textComparison(name, operator)
	}
	c, sign := &amountComparison{name: name, operator: operator}, 1.0
	if p.accept("-") {
		sign = -1
	}
	for _, read := range amountReaders {
		if value, err := read(p.token.text); err == nil && p.token.kind == amount {
			c.value, c.read = sign*value, read
			p.advance()
			return c
		}
	}
	p.expected("a number, a duration or a size, without quotes")
	return c
}

func (p *parser) textComparison(name, operator string) *textComparison {
	c := &textComparison{name: name, negated: strings.HasPrefix(operator, "!"), text: p.token.text}
	if strings.HasSuffix(operator, "~") {
		c.regexp = p.regexp("^(?s:", ")$")
	} else {
		p.take(quoted, "a quoted string")
	}
	return c
}

func (p *parser) regexp(prefix, suffix string) (compiled *regexp.Regexp) {
	tree, err := syntax.Parse(p.token.text, syntax.Perl)
	if err == nil {
		if p.regexpSize += sizeOf(tree); p.regexpSize > maxRegexpSize {
			p.fail("the regular expressions are too large")
			return nil
		}
		compiled, err = regexp.Compile(prefix + p.token.text + suffix)
	}
	if err != nil && p.token.kind == quoted {
		p.fail("%v", err)
	}
	p.take(quoted, "a quoted regular expression")
	return compiled
}

func sizeOf(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += sizeOf(sub)
	}
	return size * max(1, tree.Min, tree.Max)
}
