package logql

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"edgelog/store"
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

// label runs a record of the form MetaRaw through the pipeline.
func (s *Selection) label(r *store.Record, e *entry) bool {
	e.line, e.labels = r.Raw, e.labels[:0]
	for i, value := range [...]string{r.Device, r.Level.String(), r.Module, r.Type} {
		e.labels.add(partLabels[i].name, value)
	}
	e.labels.add(streamLabel, r.Stream)
	return applyAll(s.matchers, e) && s.passesLine(e.line) && applyAll(s.stages, e)
}

// A Scope is where and when a query looks.
type Scope struct {
	Store      *store.Store
	Start, End time.Time // the end is left out; a zero time is no bound
	ColdLimit  int64
}

// narrowed gives a query that has every record of the selection, and as few others as it can.
func (s *Selection) narrowed(scope Scope) store.Query {
	q := store.Query{Since: scope.Start, Until: scope.End, ColdLimit: scope.ColdLimit, InKeys: true}
	for _, m := range s.matchers {
		c, ok := m.(*textComparison)
		if !ok || c.negated {
			continue
		}
		switch globs := c.globs(); {
		case len(globs) == 0:
		case c.name == "device":
			q.Devices = globs
		case c.name == "type":
			q.Types = globs
		case c.name == "module":
			q.Modules = globs
		case c.name == streamLabel && len(globs) == 1 && !strings.Contains(globs[0], "*"):
			q.Stream = globs[0]
		case unalias(c.name) == levelLabel:
			q.Level = record.Fatal
			for _, name := range globs {
				if q.Level = min(q.Level, record.ParseLevel(name)); strings.Contains(name, "*") {
					q.Level = record.NoLevel
				}
			}
		}
	}
	for _, f := range s.lines {
		if !f.negated && len(f.texts)+len(f.regexps) == 1 {
			q.Text = append(q.Text, f.words()...)
		}
	}
	const enoughWords = 3
	slices.SortStableFunc(q.Text, func(a, b string) int { return len(b) - len(a) })
	q.Text = q.Text[:min(len(q.Text), enoughWords)]
	return q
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
