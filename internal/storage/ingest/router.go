package ingest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// Conditions see a record as it was sent, and its stream decides how it is read and what is kept.
// So a batch is parsed to be judged, and each stream's share of it again to be stored, unless that
// would give the same blocks. With no conditions it is parsed once.

// A router divides a batch among streams.
type router struct {
	parser parse.Parser
	frame  block.Frame

	batch *Batch
	line  int
	now   time.Time
	routed

	judged  *parse.Batch  // the parser's last result, if it left out no field
	reading rules.Reading // that gave it

	rules   *rules.Set
	filters map[string]scan.Filter // by condition
	second  int64                  // that they were compiled in, since they may speak of now
	rows    []uint32
	passed  []uint32
}

// routed sums up a batch.
type routed struct {
	parse.Batch
	dropped int
	groups  []batch.Group
}

func (rt *router) route(b *Batch, r *rules.Set, line int, now time.Time) error {
	if rt.rules != r || rt.second != now.Unix() {
		rt.rules, rt.second, rt.filters = r, now.Unix(), nil
	}
	rt.batch, rt.line, rt.now, rt.judged, rt.routed = b, line, now, nil, routed{groups: rt.groups[:0]}
	first, routes := cmp.Or(b.Stream, record.DefaultStream), r.Routes
	if b.Stream != "" {
		routes = nil
	}
	if own := r.Of(first); len(routes) == 0 && own.DropWhen == "" {
		rt.Batch = *rt.parse(own.Reading, own.Fields, nil)
		if len(rt.chosenStreams(&rt.Batch)) == 0 {
			return rt.addGroup(first, rt.Blocks)
		}
	}
	rt.judge(r.Of(first).Reading, nil)
	rt.Batch = parse.Batch{Lines: rt.judged.Lines, Refused: rt.judged.Refused}
	shares, err := rt.divide(routes, first)
	if err == nil {
		shares, err = moveToChosen(shares, rt.chosenStreams(rt.judged))
	}
	for i := 0; i < len(shares) && err == nil; i++ {
		err = rt.addShare(shares[i])
	}
	slices.SortStableFunc(rt.Refused, func(a, b parse.Refusal) int { return a.Line - b.Line })
	return err
}

func (rt *router) parse(reading rules.Reading, fields parse.Fields, only []uint32) *parse.Batch {
	options := reading.FillIn(rt.batch.Options)
	if options.Only = only; !fields.IsEmpty() {
		options.Fields = fields
	}
	if rt.judged = nil; rt.batch.Messages != nil {
		return rt.parser.ParseMessages(rt.batch.Messages, options, rt.now)
	}
	return rt.parser.Parse(rt.batch.Lines, rt.line, options, rt.now)
}

// judge parses the given records, or all if only is nil, into rt.judged. It keeps every field, since routes and
// drop conditions may test fields that the stream does not store. It reuses the last result if that is the same.
func (rt *router) judge(reading rules.Reading, only []uint32) {
	if rt.judged == nil || rt.reading != reading || !holdsJust(rt.judged.Blocks, only) {
		rt.judged, rt.reading = rt.parse(reading, parse.Fields{}, only), reading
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
func (rt *router) chosenStreams(read *parse.Batch) []parse.StreamChoice {
	if !rt.batch.mayNameStreams || rt.batch.Stream != "" {
		return nil
	}
	return read.Streams
}

// moveToChosen moves the records that name their stream out of the shares that the routes gave them.
func moveToChosen(shares []share, choices []parse.StreamChoice) ([]share, error) {
	for _, choice := range choices {
		if err := rules.CheckStreamName(choice.Stream); err != nil {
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
func (rt *router) divide(routes []rules.Route, last string) (shares []share, err error) {
	give := func(stream string, rows, ordinals []uint32) {
		at := slices.IndexFunc(shares, func(known share) bool { return known.stream == stream })
		for _, row := range rows {
			if at < 0 {
				at, shares = len(shares), append(shares, share{stream: stream})
			}
			shares[at].ordinals = append(shares[at].ordinals, ordinals[row])
		}
	}
	for _, parsed := range rt.judged.Blocks {
		b, err := block.Parse(parsed.Encoded)
		if err != nil {
			return nil, err
		}
		rt.frame.Reset(b)
		rt.rows = scan.AllRows(rt.rows, &rt.frame)
		for i := 0; i < len(routes) && len(rt.rows) > 0; i++ {
			passed, err := rt.test(routes[i].When)
			if err != nil {
				return nil, err
			}
			give(routes[i].Stream, passed, parsed.Ordinals)
			rt.rows = scan.Without(rt.rows, passed)
		}
		give(last, rt.rows, parsed.Ordinals)
	}
	for _, each := range shares {
		slices.Sort(each.ordinals)
	}
	return shares, nil
}

// test returns those of the rows in hand that meet a condition.
func (rt *router) test(condition string) ([]uint32, error) {
	if rt.filters[condition] == nil {
		q, err := rt.rules.Condition(condition, rt.now)
		if err != nil {
			return nil, err
		}
		if rt.filters == nil {
			rt.filters = map[string]scan.Filter{}
		}
		rt.filters[condition] = q.Filter()
	}
	rt.passed = append(rt.passed[:0], rt.rows...)
	passed, err := rt.filters[condition](columnar.Of(&rt.frame), rt.passed)
	if err = cmp.Or(err, rt.frame.Err()); err != nil {
		return nil, fmt.Errorf("testing %q: %w", condition, err)
	}
	return passed, nil
}

func (rt *router) addShare(own share) error {
	const nowhere = ""
	r := rt.rules.Of(own.stream)
	if r.DropWhen != "" {
		rt.judge(r.Reading, own.ordinals)
		shares, err := rt.divide([]rules.Route{{When: r.DropWhen, Stream: nowhere}}, own.stream)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(shares, func(each share) bool { return each.stream == nowhere }); at >= 0 {
			rt.dropped += len(shares[at].ordinals)
			own.ordinals = scan.Without(own.ordinals, shares[at].ordinals)
		}
	}
	if len(own.ordinals) == 0 {
		return nil
	}
	fields := r.Fields
	if rt.batch.Stream == "" && own.stream != record.DefaultStream {
		fields = r.DivertedFields
	}
	var read *parse.Batch
	if fields.IsEmpty() {
		rt.judge(r.Reading, own.ordinals)
		read = rt.judged
	} else {
		read = rt.parse(r.Reading, fields, own.ordinals)
	}
	rt.sum(read)
	kept := make([]parse.Block, len(read.Blocks)) // the parser will use its own again
	for i, b := range read.Blocks {
		kept[i] = parse.Block{Encoded: bytes.Clone(b.Encoded), Times: slices.Clone(b.Times), Identities: slices.Clone(b.Identities),
			Ordinals: slices.Clone(b.Ordinals)}
	}
	return rt.addGroup(own.stream, kept)
}

func (rt *router) sum(read *parse.Batch) {
	for _, refusal := range read.Refused {
		if !slices.Contains(rt.Refused, refusal) {
			rt.Refused = append(rt.Refused, refusal)
		}
	}
	rt.Unparsed, rt.Unstamped, rt.Malformed = rt.Unparsed+read.Unparsed, rt.Unstamped+read.Unstamped, append(rt.Malformed, read.Malformed...)
	rt.Findings.Add(read.Findings)
}

func (rt *router) addGroup(stream string, parsed []parse.Block) error {
	g := batch.Group{Stream: stream, Rules: rt.rules.Of(stream), Parsed: parsed}
	if err := g.Open(); err != nil {
		return err
	}
	for i := 0; i < len(parsed) && g.Rules.DedupeKey != nil; i++ {
		rt.frame.Reset(g.Blocks[i])
		parsed[i].Identities = rt.frame.AppendIdentities(parsed[i].Identities[:0], g.Rules.DedupeKey)
	}
	rt.groups = append(rt.groups, g)
	return nil
}
