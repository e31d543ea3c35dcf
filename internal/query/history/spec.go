package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgelog/internal/query/filters"
	"edgelog/internal/query/pick"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/jsonvalue"
)

// A Spec says how a stream's records tell of changes. It has the shape of the configuration.
type Spec struct {
	Entity   string   `toml:"entity,omitempty"` // a name, with {field} holes if there are several
	Key      string   `toml:"key,omitempty"`
	By       string   `toml:"by,omitempty"`
	Before   string   `toml:"before,omitempty"`
	After    string   `toml:"after,omitempty"`
	Field    string   `toml:"field,omitempty"` // holds the name of what Before and After are values of
	Snapshot string   `toml:"snapshot,omitempty"`
	Where    string   `toml:"where,omitempty"`
	Ignore   []string `toml:"ignore,omitempty"`
	Only     []string `toml:"only,omitempty"`
}

// A Log is a stream read as changes.
type Log struct {
	Spec
	Stream string
	entity pick.Template
	key    pick.Key
}

// Open checks the spec and fills in its defaults.
func (s Spec) Open(stream string) (l *Log, err error) {
	switch {
	case s.Snapshot != "" && (s.Before != "" || s.After != "" || s.Field != ""):
		return nil, errors.New("snapshot does not go with before, after or field: a record has one form or the other")
	case s.Snapshot == "":
		s.Before, s.After = cmp.Or(s.Before, "before"), cmp.Or(s.After, "after")
	}
	s.Entity, s.Key = cmp.Or(s.Entity, stream), cmp.Or(s.Key, "device")
	l = &Log{Spec: s, Stream: stream, key: pick.Key{s.Key}}
	if l.entity, err = pick.ParseTemplate(s.Entity); err != nil {
		return nil, fmt.Errorf("entity: %w", err)
	}
	if err := l.Restrict(new(scan.Query)); err != nil {
		return nil, fmt.Errorf("where: %w", err)
	}
	for _, state := range []string{s.After, s.Before, s.Snapshot} {
		if state != "" && state != pick.AllFields && s.Key != "device" {
			l.key = append(l.key, state+"."+strings.TrimPrefix(strings.TrimPrefix(s.Key, s.After+"."), s.Before+"."))
		}
	}
	return l, nil
}

// Paths are the fields that Compare needs of each row.
func (l *Log) Paths() []string {
	return slices.Concat(l.key, l.entity.Paths, []string{l.By, l.Before, l.After, l.Field, l.Snapshot})
}

// Restrict narrows a query to the log's records.
func (l *Log) Restrict(q *scan.Query) (err error) {
	if q.Stream = cmp.Or(l.Stream, q.Stream); l.Where != "" {
		err = filters.Restrict(q, l.Where, time.Now())
	}
	return err
}

func (l *Log) entityOf(row *pick.Row) string {
	return l.entity.Fill(func(path string) string { return jsonvalue.Text(row.Get(path)) })
}

// shows reports whether a change to a field is listed, and whether one to something within it may be.
func (l *Log) shows(field string) (itself, within bool) {
	isAbout := l.Snapshot == pick.AllFields && (field == l.Key || field == l.By)
	covers := func(name string) bool { return isWithin(field, name) }
	if isAbout || slices.ContainsFunc(l.Ignore, covers) {
		return false, false
	}
	if len(l.Only) == 0 || slices.ContainsFunc(l.Only, covers) {
		return true, true
	}
	return false, slices.ContainsFunc(l.Only, func(name string) bool { return isWithin(name, field) })
}

// hidesWithin reports whether something in a field is ignored, so that it cannot be listed whole.
func (l *Log) hidesWithin(field string) bool {
	return slices.ContainsFunc(l.Ignore, func(name string) bool { return isWithin(name, field) })
}

// isWithin reports whether field is outer or a part of it.
func isWithin(field, outer string) bool {
	rest, ok := strings.CutPrefix(field, strings.TrimSuffix(outer, ".*"))
	return ok && (rest == "" || rest[0] == '.')
}
