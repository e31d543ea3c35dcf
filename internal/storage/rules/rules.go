// Package rules says how each stream takes its records: which it gets, how they are read, what is kept
// of them, which are duplicates, and what is indexed.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

const (
	// defaultDedupeWindow is short of the time in which a device's counter is likely to start again.
	defaultDedupeWindow = time.Hour
	maxDedupeWindow     = 366 * 24 * time.Hour
)

// defaultKeywords are the words that people look for when something is broken.
var defaultKeywords = []string{"timeout", "timed out", "panic", "watchdog", "exception", "assert", "fail", "reboot", "reset", "overflow", "out of memory", "denied", "refused"}

// Options are the rules as a user gives them.
type Options struct {
	Streams  map[string]Stream // those that have any
	Routes   []Route           // for records that were sent to no stream; the first that fits counts
	Keywords []string          // indexed in every field; if nil, words such as "timeout" and "panic"

	// Restrict narrows a query by the condition of a route or a DropWhen.
	Restrict func(q *scan.Query, condition string, now time.Time) error
}

// A Stream is the rules of one.
type Stream struct {
	Reading
	DropWhen string       // a condition on the record as it was sent
	Fields   parse.Fields // what is kept of the others

	// DedupeOn makes a record a duplicate if its device and these fields equal those of another that is
	// within DedupeWindow of its time, whatever else differs.
	DedupeOn     []string
	DedupeWindow time.Duration

	Index  []string // the fields to index in segments written from now on
	Levels block.Levels
}

// A Reading holds a stream's defaults for the parse.Options of the same names.
type Reading struct {
	Keys        parse.Keys
	Zone        *time.Location
	TimeFormat  string
	ArrivalTime bool
}

// FillIn gives the options that are not set their defaults.
func (r Reading) FillIn(o parse.Options) parse.Options {
	own, k := o.Keys, r.Keys
	o.Keys = parse.Keys{Time: cmp.Or(own.Time, k.Time), Device: cmp.Or(own.Device, k.Device), Type: cmp.Or(own.Type, k.Type),
		Level: cmp.Or(own.Level, k.Level), Module: cmp.Or(own.Module, k.Module), Msg: cmp.Or(own.Msg, k.Msg), Seq: cmp.Or(own.Seq, k.Seq)}
	o.Zone, o.TimeFormat, o.ArrivalTime = cmp.Or(o.Zone, r.Zone), cmp.Or(o.TimeFormat, r.TimeFormat), o.ArrivalTime || r.ArrivalTime
	return o
}

// A Route sends the records that meet a condition to a stream. What the default stream drops or
// redacts is still dropped or redacted in them.
type Route struct{ When, Stream string }

// A Set is checked rules, ready for use. It is never changed.
type Set struct {
	Routes []Route

	streams  map[string]*Compiled
	others   *Compiled // for the streams that have no rules of their own
	restrict func(q *scan.Query, condition string, now time.Time) error
}

// Compiled is one stream's part of a Set.
type Compiled struct {
	Stream
	// DivertedFields is what is kept of a record that was not sent to this stream, but came by a route or
	// by naming it: no more than the default stream would have kept.
	DivertedFields parse.Fields

	DedupeKey   block.Key // nil without DedupeOn
	DedupeNanos int64     // the window
	Settings    segment.Settings
}

// Of returns a stream's rules.
func (s *Set) Of(stream string) *Compiled { return cmp.Or(s.streams[stream], s.others) }

// Compile checks rules.
func Compile(options Options) (*Set, error) {
	s := &Set{Routes: slices.Clone(options.Routes), streams: map[string]*Compiled{}, restrict: options.Restrict}
	if options.Keywords == nil {
		options.Keywords = defaultKeywords
	}
	var keywords []string
	for _, keyword := range options.Keywords {
		keywords = append(keywords, strings.ToLower(keyword))
	}
	logs := options.Streams[record.DefaultStream]
	s.others = compileStream(Stream{}, logs, keywords)
	for name, given := range options.Streams {
		if err := s.checkStream(name, given); err != nil {
			return nil, fmt.Errorf("stream %s: %w", name, err)
		}
		s.streams[name] = compileStream(given, logs, keywords)
	}
	for i, route := range s.Routes {
		_, err := s.Condition(route.When, time.Now())
		if err = cmp.Or(err, CheckStreamName(route.Stream), checkNotOwn(route.Stream)); err != nil {
			return nil, fmt.Errorf("route %d: %w", i+1, err)
		}
		if own := s.Of(route.Stream); checkDedupeOn(own.DedupeOn, own.DivertedFields) != nil {
			return nil, fmt.Errorf("stream %s, whose routed records keep the rules of %s: %w", route.Stream, record.DefaultStream,
				checkDedupeOn(own.DedupeOn, own.DivertedFields))
		}
	}
	return s, nil
}

func compileStream(given, logs Stream, keywords []string) *Compiled {
	c := &Compiled{Stream: given, DivertedFields: given.Fields.Inherit(given.Keys, logs.Fields, logs.Keys)}
	for _, path := range given.DedupeOn {
		picks := scan.Columns(path)
		if path == "ts" {
			picks = func(column block.Name) bool { return column.Role() == block.Stamp }
		}
		c.DedupeKey, c.DedupeNanos = append(c.DedupeKey, picks), int64(cmp.Or(given.DedupeWindow, defaultDedupeWindow))
	}
	c.Settings = segment.Settings{Indexing: segment.Indexing{Keywords: keywords, Key: c.DedupeKey}, Levels: given.Levels}
	if len(given.Index) > 0 {
		c.Settings.Fields = func(column block.Name) bool {
			return slices.ContainsFunc(given.Index, func(path string) bool { return scan.Columns(path)(column) })
		}
	}
	return c
}

func (s *Set) checkStream(name string, given Stream) error {
	if err := checkDedupeOn(given.DedupeOn, given.Fields); err != nil {
		return err
	}
	if given.DedupeWindow < 0 || given.DedupeWindow > maxDedupeWindow {
		return fmt.Errorf("%w: the window for duplicates may be a year at most", fault.ErrInvalid)
	}
	if given.DropWhen != "" {
		if _, err := s.Condition(given.DropWhen, time.Now()); err != nil {
			return err
		}
	}
	return CheckOptions(given.FillIn(parse.Options{Fields: given.Fields}), name)
}

// checkDedupeOn refuses a field that is hidden, since every record would then equal the first.
func checkDedupeOn(paths []string, fields parse.Fields) error {
	if at := slices.IndexFunc(paths, fields.Hides); at >= 0 {
		return fmt.Errorf("%w: %s cannot tell duplicates, since it is dropped or redacted", fault.ErrInvalid, paths[at])
	}
	return nil
}

// CheckOptions says why records cannot be read in that way into that stream, which may be empty.
func CheckOptions(options parse.Options, stream string) error {
	if err := options.Check(); err != nil {
		return fmt.Errorf("%w: %w", fault.ErrInvalid, err)
	}
	return CheckStreamName(cmp.Or(stream, record.DefaultStream))
}

// Condition reads that of a route or a DropWhen.
func (s *Set) Condition(text string, now time.Time) (q scan.Query, err error) {
	if s.restrict == nil {
		return q, errors.New("the rules were compiled with no language for conditions")
	}
	if err := s.restrict(&q, text, now); err != nil {
		return q, fmt.Errorf("%w: %w", fault.ErrInvalid, err)
	}
	return q, nil
}
