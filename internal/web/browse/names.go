package browse

import (
	"context"
	"errors"
	"slices"
	"strings"

	"edgelog/internal/storage/scan"
	"edgelog/store"
)

// Completion reads a sample of the newest records, so that it costs the same on any gateway.
const (
	sampleRecords = 2000
	sampleBytes   = 4 << 20
	maxNames      = 300
	maxValues     = 25
	maxNameBytes  = 100 // of a value too
)

// A Name is a field, or the stream, type or module, and some of its values.
type Name struct {
	Name   string   `json:"name"`
	IsPart bool     `json:"part,omitempty"`
	Values []string `json:"values"`
}

var errSampled = errors.New("the sample is large enough")

// Names lists what the newest matches have, in the order met. It never reads the cold tier.
func Names(ctx context.Context, db *store.Store, q store.Query) ([]*Name, error) {
	type key struct {
		name   string
		isPart bool
	}
	names, known, bytes := []*Name{}, map[key]*Name{}, 0
	note := func(f Field, isPart bool) {
		name := known[key{f.Name, isPart}]
		if name == nil && len(names) < maxNames && len(f.Name) <= maxNameBytes {
			name = &Name{Name: strings.Clone(f.Name), IsPart: isPart, Values: []string{}}
			names, known[key{name.Name, isPart}] = append(names, name), name
		}
		if name != nil {
			name.add(f)
		}
	}
	q.Limit, q.ColdLimit = sampleRecords, scan.SkipCold
	_, err := db.Query(ctx, q, func(r *store.Record) error {
		for _, part := range []Field{{Name: "stream", Value: r.Stream}, {Name: "type", Value: r.Type}, {Name: "module", Value: r.Module}} {
			note(part, true)
		}
		eachLeaf(r.Fields, func(f Field) { note(f, false) })
		if bytes += r.Size(); bytes > sampleBytes {
			return errSampled
		}
		return nil
	})
	if errors.Is(err, errSampled) {
		err = nil
	}
	return names, err
}

func (n *Name) add(f Field) {
	if len(n.Values) < maxValues && f.Value != "" && len(f.Value) <= maxNameBytes && !slices.Contains(n.Values, f.Value) {
		n.Values = append(n.Values, strings.Clone(f.Value))
	}
}
