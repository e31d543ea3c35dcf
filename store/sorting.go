package store

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

// Conditions see a record as it was sent, and its stream decides how it is read and what is kept.
// So a batch is parsed to be judged, and each stream's share of it again to be stored, unless that
// would give the same blocks. With no conditions it is parsed once.

// A sorting divides a batch among streams.
type sorting struct {
	parser parse.Parser
	frame  block.Frame

	batch *Batch
	line  int
	now   time.Time
	sorted

	judged  *parse.Batch // the parser's last result, if it left out no field
	reading Reading      // that gave it

	rules   *rules
	filters map[string]scan.Filter // by condition
	second  int64                  // that they were compiled in, since they may speak of now
	rows    []uint32
	passed  []uint32
}

// sorted sums up a batch.
type sorted struct {
	parse.Batch
	dropped int
	lots    []lot
}

func (s *sorting) sort(batch *Batch, r *rules, line int, now time.Time) error {
	if s.rules != r || s.second != now.Unix() {
		s.rules, s.second, s.filters = r, now.Unix(), nil
	}
	s.batch, s.line, s.now, s.judged, s.sorted = batch, line, now, nil, sorted{lots: s.lots[:0]}
	first, routes := cmp.Or(batch.Stream, DefaultStream), r.routes
	if batch.Stream != "" {
		routes = nil
	}
	if own := r.of(first); len(routes) == 0 && own.DropWhen == "" {
		s.Batch = *s.parse(own.Reading, own.Fields, nil)
		if len(s.chosenStreams(&s.Batch)) == 0 {
			return s.addLot(first, s.Blocks)
		}
	}
	s.judge(r.of(first).Reading, nil)
	s.Batch = parse.Batch{Lines: s.judged.Lines, Refused: s.judged.Refused}
	shares, err := s.divide(routes, first)
	if err == nil {
		shares, err = moveToChosen(shares, s.chosenStreams(s.judged))
	}
	for i := 0; i < len(shares) && err == nil; i++ {
		err = s.addShare(shares[i])
	}
	slices.SortStableFunc(s.Refused, func(a, b parse.Refusal) int { return a.Line - b.Line })
	return err
}

func (s *sorting) parse(reading Reading, fields parse.Fields, only []uint32) *parse.Batch {
	options := reading.under(s.batch.Options)
	if options.Only = only; !fields.IsEmpty() {
		options.Fields = fields
	}
	if s.judged = nil; s.batch.Messages != nil {
		return s.parser.ParseMessages(s.batch.Messages, options, s.now)
	}
	return s.parser.Parse(s.batch.Lines, s.line, options, s.now)
}

// judge makes judged hold exactly the given records, with all their fields.
func (s *sorting) judge(reading Reading, only []uint32) {
	if s.judged == nil || s.reading != reading || !holdsJust(s.judged.Blocks, only) {
		s.judged, s.reading = s.parse(reading, parse.Fields{}, only), reading
	}
}

func holdsJust(blocks []parse.Block, ordinals []uint32) bool {
	for _, b := range blocks {
		if len(b.Ordinals) > len(ordinals) || !slices.Equal(b.Ordinals, ordinals[:len(b.Ordinals)]) {
			return false
		}
		ordinals = ordinals[len(b.Ordinals):]
	}
	return len(ordinals) == 0
}

// A share is the records of a batch that go to one stream.
type share struct {
	stream   string
	ordinals []uint32
}

// chosenStreams returns the streams that records name themselves, if those count.
func (s *sorting) chosenStreams(read *parse.Batch) []parse.StreamChoice {
	if !s.batch.mayNameStreams || s.batch.Stream != "" {
		return nil
	}
	return read.Streams
}

// moveToChosen moves the records that name their stream out of the shares that the routes gave them.
func moveToChosen(shares []share, choices []parse.StreamChoice) ([]share, error) {
	for _, choice := range choices {
		if err := CheckStreamName(choice.Stream); err != nil {
			return nil, err
		}
		moved := share{stream: choice.Stream, ordinals: choice.Ordinals}
		for i := range shares {
			from := &shares[i]
			from.ordinals = slices.DeleteFunc(from.ordinals, func(ordinal uint32) bool {
				_, isChosen := slices.BinarySearch(choice.Ordinals, ordinal)
				return isChosen
			})
			if from.stream == choice.Stream {
				moved.ordinals, from.ordinals = slices.Concat(from.ordinals, choice.Ordinals), nil
				slices.Sort(moved.ordinals)
			}
		}
		shares = append(shares, moved)
	}
	return slices.DeleteFunc(shares, func(each share) bool { return len(each.ordinals) == 0 }), nil
}

// divide gives each judged record to the first route that it fits, or else to the last stream.
func (s *sorting) divide(routes []Route, last string) (shares []share, err error) {
	give := func(stream string, rows, ordinals []uint32) {
		at := slices.IndexFunc(shares, func(known share) bool { return known.stream == stream })
		for _, row := range rows {
			if at < 0 {
				at, shares = len(shares), append(shares, share{stream: stream})
			}
			shares[at].ordinals = append(shares[at].ordinals, ordinals[row])
		}
	}
	for _, parsed := range s.judged.Blocks {
		b, err := block.Parse(parsed.Encoded)
		if err != nil {
			return nil, err
		}
		s.frame.Reset(b)
		s.rows = scan.AllRows(s.rows, &s.frame)
		for i := 0; i < len(routes) && len(s.rows) > 0; i++ {
			passed, err := s.test(routes[i].When)
			if err != nil {
				return nil, err
			}
			give(routes[i].Stream, passed, parsed.Ordinals)
			s.rows = scan.Without(s.rows, passed)
		}
		give(last, s.rows, parsed.Ordinals)
	}
	for _, each := range shares {
		slices.Sort(each.ordinals)
	}
	return shares, nil
}

// test returns those of the rows in hand that meet a condition.
func (s *sorting) test(condition string) ([]uint32, error) {
	if s.filters[condition] == nil {
		q, err := s.rules.compile(condition, s.now)
		if err != nil {
			return nil, err
		}
		if s.filters == nil {
			s.filters = map[string]scan.Filter{}
		}
		s.filters[condition] = q.Filter()
	}
	s.passed = append(s.passed[:0], s.rows...)
	passed, err := s.filters[condition](columnar.Of(&s.frame), s.passed)
	if err = cmp.Or(err, s.frame.Err()); err != nil {
		return nil, fmt.Errorf("testing %q: %w", condition, err)
	}
	return passed, nil
}

func (s *sorting) addShare(own share) error {
	const nowhere = ""
	r := s.rules.of(own.stream)
	if r.DropWhen != "" {
		s.judge(r.Reading, own.ordinals)
		shares, err := s.divide([]Route{{r.DropWhen, nowhere}}, own.stream)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(shares, func(each share) bool { return each.stream == nowhere }); at >= 0 {
			s.dropped += len(shares[at].ordinals)
			own.ordinals = scan.Without(own.ordinals, shares[at].ordinals)
		}
	}
	if len(own.ordinals) == 0 {
		return nil
	}
	fields := r.Fields
	if routed, ok := s.rules.routed[own.stream]; ok && s.batch.Stream == "" && own.stream != DefaultStream {
		fields = routed
	}
	var read *parse.Batch
	if fields.IsEmpty() {
		s.judge(r.Reading, own.ordinals)
		read = s.judged
	} else {
		read = s.parse(r.Reading, fields, own.ordinals)
	}
	s.sum(read)
	kept := make([]parse.Block, len(read.Blocks)) // the parser will use its own again
	for i, b := range read.Blocks {
		kept[i] = parse.Block{Encoded: bytes.Clone(b.Encoded), Times: slices.Clone(b.Times), Identities: slices.Clone(b.Identities),
			Ordinals: slices.Clone(b.Ordinals)}
	}
	return s.addLot(own.stream, kept)
}

func (s *sorting) sum(read *parse.Batch) {
	for _, refusal := range read.Refused {
		if !slices.Contains(s.Refused, refusal) {
			s.Refused = append(s.Refused, refusal)
		}
	}
	s.Unparsed, s.Unstamped, s.Malformed = s.Unparsed+read.Unparsed, s.Unstamped+read.Unstamped, append(s.Malformed, read.Malformed...)
	s.Findings.Add(read.Findings)
}

func (s *sorting) addLot(stream string, parsed []parse.Block) error {
	l := lot{stream: stream, rules: s.rules.of(stream), parsed: parsed}
	if err := l.open(); err != nil {
		return err
	}
	for i := 0; i < len(parsed) && l.rules.key != nil; i++ {
		s.frame.Reset(l.blocks[i])
		parsed[i].Identities = s.frame.AppendIdentities(parsed[i].Identities[:0], l.rules.key)
	}
	s.lots = append(s.lots, l)
	return nil
}
