package filters

import (
	"fmt"
	"strings"
	"time"

	"edgelog/internal/query/predicate"
	"edgelog/internal/text/remedy"
	"edgelog/store/record"
)

// Flags are the filters that commands take as flags, and routes as parameters.
type Flags struct {
	Text, Not  []string
	WholeWords bool // for both of those

	Stream                  string
	Devices, Types, Modules []string
	Level                   record.Level
	Fields                  []predicate.Field

	Since, Until, ReceivedSince time.Time

	Where []string // SQL conditions
}

// Levels are the names that SetLevel suggests.
var Levels = []string{"trace", "debug", "info", "warn", "error", "fatal"}

// SetLevel reads a level's name.
func (f *Flags) SetLevel(name string) error {
	if f.Level = record.ParseLevel(name); f.Level == record.NoLevel {
		return fmt.Errorf("%q is not one of %s", name, strings.Join(Levels, ", "))
	}
	return nil
}

// AddField reads KEY=VALUE.
func (f *Flags) AddField(pair string) error {
	path, value, ok := strings.Cut(pair, "=")
	// temp>=30 would name a key that no record has, and quietly match nothing.
	if !ok || path == "" || strings.ContainsAny(path[len(path)-1:], "!<>~ ") {
		return fmt.Errorf("%q is not KEY=VALUE: write it like net.ip=10.0.1.15, or %s 'temp >= 30'", pair, remedy.CompareInSQL)
	}
	f.Fields = append(f.Fields, predicate.Field{Path: predicate.String(path), Equals: predicate.String(value)})
	return nil
}

// Predicate holds for the records that pass every flag. An empty text is no filter.
func (f *Flags) Predicate() predicate.Predicate {
	p := predicate.Predicate{
		Stream: predicate.String(f.Stream), Devices: f.Devices, Types: f.Types, Modules: f.Modules, Level: f.Level.String(),
		Since: f.Since.UTC(), Until: f.Until.UTC(), ReceivedSince: f.ReceivedSince.UTC(),
	}
	for _, text := range f.Text {
		if text != "" {
			p.All = append(p.All, f.containing(text))
		}
	}
	for _, text := range f.Not {
		if text != "" {
			p.All = append(p.All, predicate.Predicate{Not: new(f.containing(text))})
		}
	}
	for _, field := range f.Fields {
		p.All = append(p.All, predicate.Predicate{Field: &field})
	}
	for _, condition := range f.Where {
		p.All = append(p.All, predicate.Where(condition))
	}
	return p
}

func (f *Flags) containing(text string) predicate.Predicate {
	return predicate.Predicate{Text: &predicate.Text{Contains: predicate.String(text), WholeWords: f.WholeWords}}
}
