package browse

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"edgelog/internal/api"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/store"
)

const (
	// metricSample is how many of a device's newest records in each stream tell what its numbers are.
	metricSample = 500
	// A field with at least lively different values is a measurement. Counting them stops at manyValues.
	lively, manyValues = 4, 16
)

// A MetricKind says what a field's numbers look like.
type MetricKind string

// The kinds, the likeliest to be worth a chart first.
const (
	Measurement MetricKind = "measurement"
	Steady      MetricKind = "steady"  // it has hardly any different values
	Earlier     MetricKind = "earlier" // the newest records lack it
	Counter     MetricKind = "counter" // it only rises, or is a time
)

var metricKinds = []MetricKind{Measurement, Steady, Earlier, Counter}

// A Metric is a field that has numbers.
type Metric struct {
	Name    string     `json:"name"`
	Kind    MetricKind `json:"kind"`
	Streams []string   `json:"streams"`

	values       map[float64]bool
	previous     map[string]float64 // in each stream
	rises, falls int
	hasFraction  bool
	stamps, seen int
}

// Metrics are the numeric fields of some records, the likeliest to be wanted first.
type Metrics struct {
	Metrics []*Metric `json:"metrics"`
	api.Omissions
}

// FindMetrics lists the fields that have numbers in the query's range or in the newest records. Only the
// newest decide the order, so that it is the same for every range.
func FindMetrics(ctx context.Context, db *store.Store, q store.Query) (Metrics, error) {
	found := &metricSet{byName: map[string]*Metric{}}
	for _, stream := range db.Streams() {
		if !q.AsksFor(stream) {
			continue
		}
		if err := found.sample(ctx, db, q, stream); err != nil {
			return Metrics{}, err
		}
	}
	result, err := db.Scan(ctx, q, func() scan.Visitor { return found.visit })
	all := slices.AppendSeq([]*Metric{}, maps.Values(found.byName))
	for _, m := range all {
		m.Kind = m.kind()
		slices.Sort(m.Streams)
	}
	slices.SortFunc(all, compareMetrics)
	return Metrics{all, api.Omitting(result.Incomplete)}, err
}

type metricSet struct {
	mutex  sync.Mutex
	byName map[string]*Metric
}

// add gives nil for a name that is too long, or one too many.
func (s *metricSet) add(stream, name string) *Metric {
	m := s.byName[name]
	if m == nil {
		if name == "" || len(name) > maxNameBytes || len(s.byName) == maxNames {
			return nil
		}
		m = &Metric{Name: strings.Clone(name), values: map[float64]bool{}, previous: map[string]float64{}}
		s.byName[m.Name] = m
	}
	if !slices.Contains(m.Streams, stream) {
		m.Streams = append(m.Streams, stream)
	}
	return m
}

func (s *metricSet) sample(ctx context.Context, db *store.Store, q store.Query, stream string) error {
	newest := store.Query{Stream: stream, Devices: q.Devices, Where: q.Where, WhereDetail: q.WhereDetail, Limit: metricSample, ColdLimit: scan.SkipCold}
	bytes := 0
	_, err := db.Query(ctx, newest, func(r *store.Record) error {
		eachLeaf(r.Fields, func(f Field) {
			if value, err := strconv.ParseFloat(f.Value, 64); f.Kind == "number" && err == nil {
				if m := s.add(stream, f.Name); m != nil {
					m.note(stream, value)
				}
			}
		})
		if bytes += r.Size(); bytes > sampleBytes {
			return errSampled
		}
		return nil
	})
	if errors.Is(err, errSampled) {
		return nil
	}
	return err
}

// visit reads only the outlines of columns, and none of their values.
func (s *metricSet) visit(block *columnar.Block, stream string, rows []uint32) error {
	for column, end := block.WithRole(columnar.Field); column < end; column++ {
		if hasNumber(block.Outline(column), rows) && block.Err() == nil {
			s.mutex.Lock()
			s.add(stream, block.Name(column).Path().Field())
			s.mutex.Unlock()
		}
	}
	return nil
}

func hasNumber(outline columnar.Outline, rows []uint32) bool {
	isNumber := func(p columnar.Pattern) bool { return p.Type() == columnar.Number }
	return outline.Any(isNumber) && slices.ContainsFunc(rows, func(row uint32) bool {
		first, end := outline.Cells(row)
		return slices.ContainsFunc(outline.Values()[first:end], func(value uint32) bool { return isNumber(outline.PatternOf(value)) })
	})
}

// note takes a field's values from the newest to the oldest.
func (m *Metric) note(stream string, value float64) {
	if later, ok := m.previous[stream]; ok && later > value {
		m.rises++
	} else if ok && later < value {
		m.falls++
	}
	if len(m.values) < manyValues {
		m.values[value] = true
	}
	if isEpoch(value) {
		m.stamps++
	}
	m.previous[stream], m.seen = value, m.seen+1
	m.hasFraction = m.hasFraction || value != math.Trunc(value)
}

// isEpoch holds for a time from 2001 to 2039, in seconds or in any finer unit.
func isEpoch(value float64) bool {
	return slices.ContainsFunc([]float64{1e9, 1e12, 1e15, 1e18}, func(least float64) bool { return value >= least && value < 2.2*least })
}

func (m *Metric) kind() MetricKind {
	const risesPerReset = 20
	switch {
	case m.seen == 0:
		return Earlier
	case m.stamps == m.seen, !m.hasFraction && len(m.values) >= lively && m.rises >= risesPerReset*m.falls:
		return Counter
	case len(m.values) >= lively:
		return Measurement
	}
	return Steady
}

// compareMetrics puts late the names with a leading underscore, which is how network servers mark what they add.
func compareMetrics(a, b *Metric) int {
	added := func(m *Metric) int { return strings.Count("."+m.Name, "._") }
	return cmp.Or(
		cmp.Compare(slices.Index(metricKinds, a.Kind), slices.Index(metricKinds, b.Kind)), cmp.Compare(added(a), added(b)),
		cmp.Compare(len(b.values), len(a.values)), cmp.Compare(a.Name, b.Name))
}
