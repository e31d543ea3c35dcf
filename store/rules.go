package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

const (
	// defaultDedupeWindow is short of the time in which a device's counter is likely to start again.
	defaultDedupeWindow = time.Hour

	maxDedupeWindow = 366 * 24 * time.Hour
)

// defaultKeywords are the words that people look for when something is broken.
var defaultKeywords = []string{"timeout", "timed out", "panic", "watchdog", "exception", "assert", "fail", "reboot", "reset", "overflow", "out of memory", "denied", "refused"}

// StreamRules say how one stream takes its records.
type StreamRules struct {
	Reading
	DropWhen string       // a condition on the record as it was sent
	Fields   parse.Fields // what is kept of the others

	// DedupeOn makes a record a duplicate if its device and these fields equal those of another that is
	// within DedupeWindow of its time, whatever else differs.
	DedupeOn     []string
	DedupeWindow time.Duration

	Levels block.Levels
}

// A Reading holds a stream's defaults for the parse.Options of the same names.
type Reading struct {
	Keys        parse.Keys
	Zone        *time.Location
	TimeFormat  string
	ArrivalTime bool
}

func (r Reading) under(o parse.Options) parse.Options {
	own, k := o.Keys, r.Keys
	o.Keys = parse.Keys{Time: cmp.Or(own.Time, k.Time), Device: cmp.Or(own.Device, k.Device), Type: cmp.Or(own.Type, k.Type),
		Level: cmp.Or(own.Level, k.Level), Module: cmp.Or(own.Module, k.Module), Msg: cmp.Or(own.Msg, k.Msg), Seq: cmp.Or(own.Seq, k.Seq)}
	o.Zone, o.TimeFormat, o.ArrivalTime = cmp.Or(o.Zone, r.Zone), cmp.Or(o.TimeFormat, r.TimeFormat), o.ArrivalTime || r.ArrivalTime
	return o
}

// A Route sends the records that meet a condition to a stream. What the Fields of DefaultStream drop or
// redact is still dropped or redacted in them.
type Route struct{ When, Stream string }

// rules are those Options that can change, ready for use. They are replaced, never changed.
type rules struct {
	streams  map[string]*streamRules
	others   streamRules
	routes   []Route
	routed   map[string]parse.Fields // what is kept of the records that routes send to each stream
	restrict func(q *Query, condition string, now time.Time) error
}

type streamRules struct {
	StreamRules
	key      block.Key
	window   int64
	indexing segment.Indexing
}

func (r *rules) of(stream string) *streamRules { return cmp.Or(r.streams[stream], &r.others) }

// Reconfigure replaces the Indexes, Keywords, Streams and Routes of the store's options, or none of
// them if one is wrong. They count for the records and segments that are written from now on.
func (s *Store) Reconfigure(options Options) error {
	options.Restrict = s.options.Restrict
	r, err := newRules(options)
	if err == nil {
		s.rules.Store(r)
	}
	return err
}

// CheckRules says what Open and Reconfigure would find wrong with the Streams and Routes.
func (o Options) CheckRules() error {
	_, err := newRules(o)
	return err
}

func newRules(options Options) (*rules, error) {
	r := &rules{streams: map[string]*streamRules{}, routes: slices.Clone(options.Routes), routed: map[string]parse.Fields{}, restrict: options.Restrict}
	if options.Keywords == nil {
		options.Keywords = defaultKeywords
	}
	for _, keyword := range options.Keywords {
		r.others.indexing.Keywords = append(r.others.indexing.Keywords, strings.ToLower(keyword))
	}
	for name, own := range options.Streams {
		if err := r.addStream(name, own); err != nil {
			return nil, fmt.Errorf("stream %s: %w", name, err)
		}
	}
	for name, paths := range options.Indexes {
		own := *r.of(name)
		own.indexing.Fields = func(column block.Name) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return scan.Columns(path)(column) })
		}
		r.streams[name] = &own
	}
	for i, route := range r.routes {
		if _, err := r.compile(route.When, time.Now()); err != nil || CheckStreamName(route.Stream) != nil {
			return nil, fmt.Errorf("route %d: %w", i+1, cmp.Or(err, CheckStreamName(route.Stream)))
		}
		logs, own := r.of(DefaultStream), r.of(route.Stream)
		fields := own.Fields.Inherit(own.Keys, logs.Fields, logs.Keys)
		if err := checkDedupeOn(own.DedupeOn, fields); err != nil {
			return nil, fmt.Errorf("stream %s, whose routed records keep the rules of %s: %w", route.Stream, DefaultStream, err)
		}
		r.routed[route.Stream] = fields
	}
	return r, nil
}

// checkDedupeOn refuses a field that is hidden, since every record would then equal the first.
func checkDedupeOn(paths []string, fields parse.Fields) error {
	if at := slices.IndexFunc(paths, fields.Hides); at >= 0 {
		return fmt.Errorf("%w: %s cannot tell duplicates, since it is dropped or redacted", ErrInvalid, paths[at])
	}
	return nil
}

func (r *rules) addStream(name string, given StreamRules) error {
	own := &streamRules{StreamRules: given, indexing: r.others.indexing}
	r.streams[name] = own
	if err := checkDedupeOn(given.DedupeOn, given.Fields); err != nil {
		return err
	}
	for _, path := range given.DedupeOn {
		picks := scan.Columns(path)
		if path == "ts" {
			picks = func(column block.Name) bool { return column.Role() == block.Stamp }
		}
		own.key, own.window = append(own.key, picks), int64(cmp.Or(given.DedupeWindow, defaultDedupeWindow))
	}
	if own.indexing.Key = own.key; given.DedupeWindow < 0 || given.DedupeWindow > maxDedupeWindow {
		return fmt.Errorf("%w: the window for duplicates may be a year at most", ErrInvalid)
	}
	if given.DropWhen != "" {
		if _, err := r.compile(given.DropWhen, time.Now()); err != nil {
			return err
		}
	}
	return checkOptions(given.under(parse.Options{Fields: given.Fields}), name)
}

var errNoConditions = errors.New("this program was set up with no language for conditions")

func (r *rules) narrow(q *Query, condition string, now time.Time) error {
	if r.restrict == nil {
		return errNoConditions
	}
	return r.restrict(q, condition, now)
}

func (r *rules) compile(condition string, now time.Time) (q Query, err error) {
	err = r.narrow(&q, condition, now)
	return q, err
}

func (s *Store) segmentSettings(stream string) segment.Settings {
	own := s.rules.Load().of(stream)
	return segment.Settings{Indexing: own.indexing, Levels: own.Levels}
}
