package logql

import (
	"slices"

	"edgelog/internal/storage/columnar"
)

// A plan is what a scan must do of a selection, when its result needs only some labels.
type plan struct {
	Selection
	parts  [len(partLabels)]bool // which to read
	wanted map[string]string     // see entry
	source *labelChoice

	parses      bool
	fromColumns bool // its only parser is a plain "| json", of which it wants few labels
}

// plan leaves out the parsers and parts that neither a filter nor the result reads.
func (s *Selection) plan(result grouping) *plan {
	p := &plan{Selection: Selection{matchers: s.matchers, stages: s.stages}, source: s.sourceLabels(result)}
	p.lines = slices.DeleteFunc(slices.Clone(s.lines), func(f lineFilter) bool { return f.isIdle() })
	readLate := slices.Concat(result.names, readBy(s.stages))
	read := slices.Concat(readBy(s.matchers), readLate)
	for i, part := range partLabels {
		p.parts[i] = result.without || result.keeps(part.name) || slices.Contains(read, part.name)
	}
	if !result.without {
		p.wanted = map[string]string{}
		for _, name := range slices.Concat(read, p.source.names) {
			p.wanted[name] = name
		}
		if !slices.ContainsFunc(readLate, isExtracted) {
			p.stages = slices.DeleteFunc(slices.Clone(s.stages), isParser)
		}
	}
	p.parses = slices.ContainsFunc(p.stages, isParser)
	p.fromColumns = p.parses && p.wanted != nil && !slices.ContainsFunc(p.stages, func(s stage) bool {
		j, isJSON := s.(jsonParser)
		return isParser(s) && (!isJSON || len(j.paths) > 0)
	})
	return p
}

func (p *plan) readsLines() bool { return p.parses || len(p.lines) > 0 }

// An evaluator runs a plan on blocks, for one goroutine.
type evaluator struct {
	*plan
	entry  entry
	line   []byte
	json   jsonColumns
	reader labelReader
	parts  [len(partLabels)]*columnar.Part
	groups map[partKey]int // of the block in hand

	gateway string // likewise
}

// A partKey is equal for the rows of a block that have the same labels before any parser.
type partKey [len(partLabels)]uint32

const (
	ruledOut  = -1
	undecided = -2 // until the line is read
)

func (p *plan) newEvaluator() *evaluator {
	return &evaluator{plan: p, entry: entry{wanted: p.wanted}, reader: labelReader{labelChoice: p.source}, groups: map[partKey]int{}}
}

// evaluate calls keep for each row that passes, with the number that group gave its labels. Group may
// give ruledOut, and must not keep the labels. Lines are written out only when the labels do not decide.
func (s *evaluator) evaluate(block *columnar.Block, stream string, rows []uint32, group func(Labels) int, keep func(row uint32, group int)) {
	for i, part := range partLabels {
		if s.parts[i] = nil; s.plan.parts[i] {
			s.parts[i] = block.Part(part.role)
		}
	}
	s.gateway = block.Gateway()
	if clear(s.groups); s.fromColumns {
		s.json.open(block, &s.entry)
	}
	if s.reader.open(block); s.reader.isNeeded {
		s.evaluateEachRow(block, stream, rows, group, keep)
		return
	}
	lastKey, lastGroup := partKey{^uint32(0)}, ruledOut
	for _, row := range rows {
		if key := s.keyOf(row); key != lastKey {
			lastKey, lastGroup = key, s.groupByParts(key, stream, group)
		}
		number := lastGroup
		if number == ruledOut || s.readsLines() && !s.read(block, row) {
			continue
		}
		if number == undecided {
			s.setLabels(lastKey, stream)
			number = s.finish(group)
		}
		if number != ruledOut {
			keep(row, number)
		}
	}
}

// evaluateEachRow is evaluate for a block in which the parts do not settle a row's labels.
func (s *evaluator) evaluateEachRow(block *columnar.Block, stream string, rows []uint32, group func(Labels) int, keep func(row uint32, group int)) {
	for _, row := range rows {
		s.setLabels(s.keyOf(row), stream)
		s.source.addTo(&s.entry, s.reader.read(row))
		if !applyAll(s.matchers, &s.entry) || s.readsLines() && !s.read(block, row) {
			continue
		}
		if number := s.finish(group); number != ruledOut {
			keep(row, number)
		}
	}
}

// read readies a row for the parsers, and reports whether it passes the line filters.
func (s *evaluator) read(block *columnar.Block, row uint32) bool {
	e := &s.entry
	if e.parsed, e.isParsed = s.json.read(row, e.parsed[:0]); e.isParsed && len(s.lines) == 0 {
		return true
	}
	s.line = block.AppendRaw(s.line[:0], row)
	e.line = borrow(s.line)
	return s.passesLine(e.line)
}

func (s *evaluator) keyOf(row uint32) (key partKey) {
	for i, part := range &s.parts {
		if part != nil {
			key[i] = part.Of[row]
		}
	}
	return key
}

func (s *evaluator) groupByParts(key partKey, stream string, group func(Labels) int) int {
	number, known := s.groups[key]
	if known {
		return number
	}
	switch s.setLabels(key, stream); {
	case !applyAll(s.matchers, &s.entry):
		number = ruledOut
	case s.readsLines():
		number = undecided
	default:
		number = s.finish(group)
	}
	s.groups[key] = number
	return number
}

func (s *evaluator) finish(group func(Labels) int) int {
	if !applyAll(s.stages, &s.entry) {
		return ruledOut
	}
	return group(s.entry.labels)
}

func (s *evaluator) setLabels(key partKey, stream string) {
	s.entry.labels, s.entry.source = append(s.entry.labels[:0], Label{streamLabel, stream}), nil
	s.entry.labels.add(gatewayLabel, s.gateway)
	for i, part := range &s.parts {
		if part != nil {
			s.entry.labels.add(partLabels[i].name, partValue(i, part.Texts[key[i]]))
		}
	}
}
