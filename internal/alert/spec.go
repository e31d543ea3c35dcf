package alert

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/sql"
	"edgelog/internal/text/units"
	"edgelog/store"
)

// MaxRules bounds the work for each block of records.
const MaxRules = 1000

const (
	defaultLimit        = 60
	maxLimit            = 10_000
	defaultMaxAge       = 6 * time.Hour
	defaultLearn        = time.Hour
	defaultSQLEvery     = time.Minute
	defaultProblemEvery = 5 * time.Second
	maxDuration         = 10 * 366 * 24 * time.Hour
	maxSpecTextBytes    = 200
	maxLabels           = 20

	autoSilence = "auto"
)

// A Spec is a rule as its user writes it. It has just one of the first six members, which gives its Kind.
type Spec struct {
	Match      string `toml:"match,omitempty" json:"match,omitempty"`
	When       string `toml:"when,omitempty" json:"when,omitempty"`
	Silent     string `toml:"silent,omitempty" json:"silent,omitempty"`
	NewPattern bool   `toml:"new_pattern,omitempty" json:"new_pattern,omitempty"`
	SQL        string `toml:"sql,omitempty" json:"sql,omitempty"`
	Problems   bool   `toml:"problems,omitempty" json:"problems,omitempty"`

	Where  string `toml:"where,omitempty" json:"where,omitempty"`
	Stream string `toml:"stream,omitempty" json:"stream,omitempty"`
	For    string `toml:"for,omitempty" json:"for,omitempty"`
	Every  string `toml:"every,omitempty" json:"every,omitempty"`
	Learn  string `toml:"learn,omitempty" json:"learn,omitempty"`
	MaxAge string `toml:"max_age,omitempty" json:"max_age,omitempty"`
	Limit  *int   `toml:"limit,omitempty" json:"limit,omitempty"`

	Summary string            `toml:"summary,omitempty" json:"summary,omitempty"`
	Labels  map[string]string `toml:"labels,omitempty" json:"labels,omitempty"`
	Notify  []string          `toml:"notify,omitempty" json:"notify,omitempty"`
}

// A Kind of rule is named by its key.
type Kind string

// The kinds.
const (
	Match      Kind = "match"
	When       Kind = "when"
	Silent     Kind = "silent"
	NewPattern Kind = "new_pattern"
	SQL        Kind = "sql"
	Problems   Kind = "problems"
)

// isOneOff holds for the kinds whose alerts say that something happened, and are never resolved.
func (k Kind) isOneOff() bool { return k == Match || k == NewPattern }

// isPolled holds for the kinds that ask a question from time to time. The others see each record.
func (k Kind) isPolled() bool { return k == SQL || k == Problems }

// A definition is a Spec that has been checked, with its defaults filled in.
type definition struct {
	name string
	spec Spec
	kind Kind

	hold    time.Duration // how long a state must last before it fires
	silence time.Duration // 0 for each device's own
	every   time.Duration
	learn   time.Duration
	maxAge  time.Duration // of a record at its arrival, past which it is history
	limit   int           // of the alerts in an hour that are announced one by one
}

// Check says what is wrong with a rule.
func (s Spec) Check(name string) error {
	_, err := define(name, s)
	return err
}

func define(name string, s Spec) (d definition, err error) {
	d = definition{name: name, spec: s, maxAge: defaultMaxAge, learn: defaultLearn, every: defaultSQLEvery, limit: defaultLimit}
	if name == "" || len(name) > 64 || event.LabelName("a"+name) != "a"+strings.NewReplacer("-", "_", ".", "_").Replace(name) {
		return d, fmt.Errorf("%q cannot name a rule: use up to 64 letters, digits, '_', '-' and '.'", name)
	}
	if s.Problems {
		d.every = defaultProblemEvery
	}
	if s.Limit != nil {
		d.limit = *s.Limit
	}
	if err := cmp.Or(d.readDurations(), s.checkQuestions(), s.checkWords()); err != nil {
		return d, err
	}
	if d.limit < 1 || d.limit > maxLimit {
		return d, fmt.Errorf("limit is from 1 to %d alerts an hour", maxLimit)
	}
	if d.kind, err = s.kind(); err != nil {
		return d, err
	}
	return d, s.checkKeysOf(d.kind)
}

func (s Spec) kind() (Kind, error) {
	given := map[Kind]bool{Match: s.Match != "", When: s.When != "", Silent: s.Silent != "", NewPattern: s.NewPattern, SQL: s.SQL != "", Problems: s.Problems}
	maps.DeleteFunc(given, func(_ Kind, isGiven bool) bool { return !isGiven })
	switch kinds := slices.Sorted(maps.Keys(given)); len(kinds) {
	case 0:
		return "", errors.New("a rule needs one of match, when, silent, new_pattern = true, sql and problems = true")
	case 1:
		return kinds[0], nil
	default:
		return "", fmt.Errorf("a rule cannot have both %s and %s: make two rules, or narrow one with where", kinds[0], kinds[1])
	}
}

// checkKeysOf refuses a key that would do nothing.
func (s Spec) checkKeysOf(kind Kind) error {
	for _, key := range []struct {
		name, value string
		applies     bool
		kinds       string
	}{
		{"for", s.For, kind == When || kind.isPolled(), "when, sql and problems"},
		{"every", s.Every, kind.isPolled(), "sql and problems"},
		{"learn", s.Learn, kind == NewPattern, "new_pattern"},
		{"max_age", s.MaxAge, !kind.isPolled(), "match, when, silent and new_pattern"},
		{"stream", s.Stream, !kind.isPolled(), "match, when, silent and new_pattern"},
		{"where", s.Where, kind != Problems, "rules that read records"},
	} {
		if key.value != "" && !key.applies {
			return fmt.Errorf("%s does not go with %s, only with %s", key.name, kind, key.kinds)
		}
	}
	return nil
}

func (d *definition) readDurations() error {
	read := func(key, text string, to *time.Duration, least time.Duration) (err error) {
		if text == "" {
			return nil
		}
		if *to, err = units.ParseDuration(text); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		if *to < least || *to > maxDuration {
			return fmt.Errorf("%s is from %s to 10y", key, least)
		}
		return nil
	}
	s := d.spec
	if strings.EqualFold(s.Silent, autoSilence) {
		s.Silent = ""
	}
	return cmp.Or(read("for", s.For, &d.hold, 0), read("silent", s.Silent, &d.silence, time.Second), read("every", s.Every, &d.every, time.Second),
		read("learn", s.Learn, &d.learn, 0), read("max_age", s.MaxAge, &d.maxAge, time.Minute))
}

func (s Spec) checkQuestions() error {
	for _, key := range [][2]string{{"match", s.Match}, {"when", s.When}, {"where", s.Where}} {
		if _, err := sql.NewJudge([]string{cmp.Or(key[1], "true")}, time.Now()); err != nil {
			return fmt.Errorf("%s: %w", key[0], err)
		}
	}
	if s.SQL != "" {
		statement, err := sql.New(nil, nil, false).Prepare(s.SQL, sql.Options{Now: time.Now()})
		if err != nil {
			return fmt.Errorf("sql: %w", err)
		}
		if statement.Writes {
			return errors.New("sql must be a SELECT")
		}
	}
	if s.Stream == event.Stream {
		return fmt.Errorf("a rule on %s would raise alerts about its own alerts without end", event.Stream)
	}
	return store.CheckStreamName(cmp.Or(s.Stream, store.DefaultStream))
}

// ownLabels are set by the engine.
var ownLabels = []string{"alertname", "gateway", "device", groupLabel}

func (s Spec) checkWords() error {
	if len(s.Summary) > maxSpecTextBytes || len(s.Labels) > maxLabels {
		return fmt.Errorf("a rule may have a summary of %d bytes, and %d labels", maxSpecTextBytes, maxLabels)
	}
	if s.Notify != nil && len(s.Notify) == 0 {
		return errors.New("notify is empty: name some notifiers, or leave it out for all of them")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
		switch value := s.Labels[name]; {
		case name != event.LabelName(name):
			return fmt.Errorf("%q cannot name a label: use letters, digits and '_', and no digit first", name)
		case slices.Contains(ownLabels, name):
			return fmt.Errorf("edgelog sets the label %s itself", name)
		case value == "" || len(name+value) > maxSpecTextBytes:
			return fmt.Errorf("the label %s needs a value, of at most %d bytes", name, maxSpecTextBytes-len(name))
		}
	}
	return nil
}

// raisesSameAlerts reports whether what a rule remembers still means the same under a new definition.
func (d *definition) raisesSameAlerts(other *definition) bool {
	a, b := d.spec, other.spec
	return d.kind == other.kind && a.Match == b.Match && a.When == b.When && a.SQL == b.SQL && a.Where == b.Where && a.Stream == b.Stream &&
		maps.Equal(a.Labels, b.Labels)
}

// condition is what a rule tests records with, besides its where.
func (d *definition) condition() string { return cmp.Or(d.spec.Match, d.spec.When, "true") }

// records picks the records that the rule looks at, and that meet a further condition unless that is empty.
// It keeps to the gateway, since a rule must neither wait for the uplink nor use it up.
func (d *definition) records(condition string, now time.Time) (q store.Query, err error) {
	q = store.Query{Stream: d.spec.Stream, ColdLimit: store.SkipCold}
	for _, each := range []string{d.spec.Where, condition} {
		if each != "" && err == nil {
			_, err = sql.Restrict(&q, each, now)
		}
	}
	return q, err
}
