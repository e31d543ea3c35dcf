package logql

import (
	"context"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// A Selection is a selector and its pipeline. The zero value selects every record.
type Selection struct {
	matchers []filter     // on labels as the record has them, so they can go first
	lines    []lineFilter // no stage changes a line, so these can go second
	stages   []stage
}

func (s *Selection) addFilter(f filter) {
	if len(s.stages) == 0 || !slices.ContainsFunc(s.stages, isGrouping) && !slices.ContainsFunc(f.reads(), isExtracted) {
		s.matchers = append(s.matchers, f)
	} else {
		s.stages = append(s.stages, f)
	}
}

func isExtracted(name string) bool { return !isOwn(name) }

func isGrouping(s stage) bool {
	_, is := s.(grouping)
	return is
}

func isParser(s stage) bool {
	_, isFilter := s.(filter)
	return !isFilter && !isGrouping(s)
}

func applyAll[S stage](stages []S, e *entry) bool {
	for _, s := range stages {
		if !s.apply(e) {
			return false
		}
	}
	return true
}

func (s *Selection) passesLine(line string) bool {
	for i := range s.lines {
		if !s.lines[i].holds(line) {
			return false
		}
	}
	return true
}

// passes runs an entry through the pipeline.
func (s *Selection) passes(e *entry) bool {
	return applyAll(s.matchers, e) && s.passesLine(e.line) && applyAll(s.stages, e)
}

// forStore is withSourceFallback for the streams that a store has, and lets a device stand in for a service.
func (s *Selection) forStore(db Store) *Selection {
	s = s.withSourceFallback(map[string][]string{streamLabel: append(db.Streams(), ""), levelLabel: levelNames()})
	if slices.Contains(readBy(s.matchers), serviceLabel) {
		s.matchers = slices.Insert(s.matchers, 0, filter(serviceFallback{}))
	}
	return s
}

func levelNames() (names []string) {
	for level := range record.Fatal + 1 {
		names = append(names, level.String())
	}
	return names
}

// withSourceFallback returns a copy of the selection that also finds shippers' labels named stream and level.
// ownValues has the values that our own labels of those names can have. A comparison that asks for any other,
// such as stream="stderr", looks at the shipper's label too.
func (s *Selection) withSourceFallback(ownValues map[string][]string) *Selection {
	return &Selection{matchers: addSourceFallback(s.matchers, ownValues), lines: s.lines, stages: addSourceFallback(s.stages, ownValues)}
}

func addSourceFallback[S stage](stages []S, ownValues map[string][]string) []S {
	stages = slices.Clone(stages)
	for i := range stages {
		switch s := stage(stages[i]).(type) {
		case junction:
			stages[i] = stage(junction{addSourceFallback(s.filters, ownValues), s.isAny}).(S)
		case *textComparison:
			if values := ownValues[s.name]; values != nil && s.asksBeyond(values) {
				wider := *s
				wider.orSource = true
				stages[i] = stage(&wider).(S)
			}
		}
	}
	return stages
}

func readBy[S stage](stages []S) (names []string) {
	for _, s := range stages {
		if f, ok := stage(s).(filter); ok {
			names = append(names, f.reads()...)
		}
	}
	return names
}

// sourceLabels says which source labels the selection and its result need.
func (s *Selection) sourceLabels(result grouping) *labelChoice {
	early, late := readBy(s.matchers), slices.Concat(readBy(s.stages), result.names)
	choice := &labelChoice{all: result.without, fieldFallbacks: early}
	if !slices.ContainsFunc(s.stages, isParser) { // or else a field would hide what the parser extracts
		choice.fieldFallbacks = slices.Concat(early, late)
	}
	for _, name := range slices.Concat(early, late) {
		choice.names = append(choice.names, name, strings.TrimSuffix(name, extractedSuffix))
	}
	choice.names = slices.DeleteFunc(choice.names, isOwn)
	return choice
}

// A Store has the records that queries read.
type Store interface {
	Query(ctx context.Context, q scan.Query, emit func(*record.Record) error) (scan.Result, error)
	Scan(ctx context.Context, q scan.Query, newVisitor func() scan.Visitor) (scan.Result, error)
	Streams() []string
}

// A Scope is where and when a query looks.
type Scope struct {
	Store      Store
	Start, End time.Time // the end is left out; a zero time is no bound
	ColdLimit  int64
}

func (s Scope) query() scan.Query {
	return scan.Query{Since: s.Start, Until: s.End, ColdLimit: s.ColdLimit}
}

// narrow leaves in a query every record of the selection, and as few others as it can without running the pipeline.
func (s *Selection) narrow(q scan.Query) scan.Query {
	implied := s.implied()
	_ = implied.Narrow(&q, nil) // only an expression can fail
	for _, m := range s.matchers {
		if c, ok := m.(*textComparison); ok && !c.negated && c.name == gatewayLabel && q.Gateways == nil {
			q.Gateways = c.globs()
		}
	}
	return q
}

// implied gives a predicate that every record of the selection meets.
func (s *Selection) implied() (p predicate.Predicate) {
	for _, m := range s.matchers {
		if c, ok := m.(*textComparison); ok && !c.negated && !c.orSource {
			p.All = append(p.All, c.implied())
		}
	}
	var words []string
	for _, f := range s.lines {
		if !f.negated && len(f.texts)+len(f.regexps) == 1 {
			words = append(words, f.words()...)
		}
	}
	const enoughWords = 3 // the longest, which rule out the most
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	for _, word := range words[:min(len(words), enoughWords)] {
		p.All = append(p.All, predicate.Predicate{Text: &predicate.Text{Contains: predicate.String(word), InKeys: true}})
	}
	return p
}

// implied gives a predicate that holds wherever the comparison does, unless that is negated.
func (c *textComparison) implied() (p predicate.Predicate) {
	switch globs := c.globs(); {
	case len(globs) == 0:
	case c.name == "device":
		p.Devices = globs
	case c.name == "type":
		p.Types = globs
	case c.name == "module":
		p.Modules = globs
	case c.name == streamLabel && len(globs) == 1 && !strings.Contains(globs[0], "*"):
		p.Stream = predicate.String(globs[0])
	case unalias(c.name) == levelLabel:
		least := record.Fatal
		for _, name := range globs {
			if strings.Contains(name, "*") {
				return p
			}
			least = min(least, record.ParseLevel(name))
		}
		p.Level = least.String()
	}
	return p
}

var unescapeGlob = strings.NewReplacer(".*", "*", ".+", "*", `\.`, ".", `\-`, "-", `\/`, "/")

// simpleChoice is the part of an expression that a glob can stand for. Grafana's variables give these.
var simpleChoice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[\pL\pN_:/ @-]|\\[./-]|\.[*+])+$`) })

// globs lists names with * of which every match has one. It gives nil if it cannot.
func (c *textComparison) globs() (globs []string) {
	switch {
	case c.regexp == nil && c.text != "":
		return []string{c.text}
	case c.regexp == nil || c.regexp.MatchString(""):
		return nil
	}
	choices := c.text
	if strings.HasPrefix(choices, "(") && strings.HasSuffix(choices, ")") {
		choices = choices[1 : len(choices)-1]
	}
	for choice := range strings.SplitSeq(choices, "|") {
		if !simpleChoice().MatchString(choice) {
			return nil
		}
		globs = append(globs, unescapeGlob.Replace(choice))
	}
	return globs
}

// words lists text that, in any letter case, must be within single keys or values of a matching record.
func (f *lineFilter) words() (words []string) {
	if len(f.texts) > 0 {
		return wordsOf(f.texts[0], false)
	}
	tree, _ := syntax.Parse(f.regexps[0].String(), syntax.Perl) // it has been compiled
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	for _, part := range parts {
		if part.Op == syntax.OpLiteral {
			words = append(words, wordsOf(string(part.Rune), part.Flags&syntax.FoldCase != 0)...)
		}
	}
	return words
}

// escapeEnd is what a line may have of an escape such as \n or \u001b, where the value has a control code.
var escapeEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i:[nrt]|u?[0-9a-f]{0,4})`) })

func wordsOf(text string, isFolded bool) (words []string) {
	const minWordBytes = 2
	for _, word := range strings.FieldsFunc(text, func(r rune) bool {
		// An expression folds K and S with letters outside ASCII, which the store's search does not.
		if isFolded && (r > unicode.MaxASCII || strings.ContainsRune("KkSs", r)) {
			return true
		}
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	}) {
		if word = word[len(escapeEnd().FindString(word)):]; len(word) >= minWordBytes {
			words = append(words, word)
		}
	}
	return words
}
