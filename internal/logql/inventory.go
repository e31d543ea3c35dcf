package logql

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

// maxSets bounds a list of sets of labels.
const maxSets = 20_000

var tooManyToList = scan.Gapf(scan.Truncated, "there are too many to list, so some were left out: narrow the selector or the time range")

// An Inventory says what a selection holds.
type Inventory struct {
	Sets                   []Labels // in order
	Entries, Bytes, Blocks int64    // the bytes are an estimate
	Warnings               []scan.Gap
}

// Inventory lists the different sets that the named labels make among the selection's records. With no names, all count.
func (s *Selection) Inventory(ctx context.Context, scope Scope, names ...string) (*Inventory, error) {
	t := tally{grouping: grouping{without: len(names) == 0, names: names}, room: &room{maxSets, maxSeriesBytes}}
	result, err := t.run(ctx, s, scope)
	inventory := &Inventory{Entries: t.entries, Bytes: t.bytes, Blocks: result.Stats.Blocks, Warnings: t.warnings(result)}
	for _, series := range t.series {
		inventory.Sets = append(inventory.Sets, series.Labels)
	}
	return inventory, err
}

// Names lists, in order, LabelNames and the names of all other labels that the selection's records have.
func (s *Selection) Names(ctx context.Context, scope Scope) (names []string, warnings []scan.Gap, err error) {
	found := nameSet{names: map[string]bool{}}
	for _, name := range LabelNames() {
		found.names[name] = true
	}
	result, err := s.eachLabelSet(ctx, scope, found.add)
	if warnings = result.Incomplete; found.isFull {
		warnings = append(warnings, tooManyToList)
	}
	return slices.Sorted(maps.Keys(found.names)), warnings, err
}

// eachLabelSet calls visit, from several goroutines, at least once for each set of labels that the selection's records have.
func (s *Selection) eachLabelSet(ctx context.Context, scope Scope, visit func(Labels)) (scan.Result, error) {
	p, q := s.prepare(scope, grouping{without: true})
	return scope.Store.Scan(ctx, q, func() scan.Visitor {
		evaluator := p.newEvaluator()
		return func(block *columnar.Block, stream string, rows []uint32) error {
			evaluator.evaluate(block, stream, rows, func(labels Labels) int {
				visit(labels)
				return ruledOut // the rows themselves are not needed
			}, nil)
			return nil
		}
	})
}

type nameSet struct {
	mutex  sync.Mutex
	names  map[string]bool
	isFull bool
}

func (n *nameSet) add(labels Labels) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, label := range labels {
		switch {
		case n.names[label.Name]:
		case len(n.names) == maxLabels:
			n.isFull = true
		default:
			n.names[strings.Clone(label.Name)] = true
		}
	}
}
