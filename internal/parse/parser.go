package parse

import (
	"fmt"
	"time"
	"unicode/utf8"

	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

const (
	// maxColumns ends a block early, so that records that never repeat a key take bounded memory.
	maxColumns = MaxFields + MaxFields/4
	// maxRetained is the memory that a parser may keep from one batch to the next.
	maxRetained = 3 << 20
	// MaxMalformed is how many unparsed records are explained.
	MaxMalformed = 10

	notAnObject = "not a JSON object"
)

// TooLong is the reason for refusing a record past MaxRecordBytes.
var TooLong = fmt.Sprintf("the record is longer than %d bytes", MaxRecordBytes)

// A Batch is what became of some input.
type Batch struct {
	Blocks    []Block
	Lines     int       // line ends, or messages
	Unparsed  int       // records that are not in the format, and were kept as text
	Malformed []Refusal // why, for the first of those; and the first date or CSV number that stayed text
	Refused   []Refusal
	Unstamped int // records that took the time of arrival

	Ambiguous int     // those of Unstamped whose date has more than one reading
	Ambiguity Refusal // the first of those

	Findings
	Streams []StreamChoice
}

// A Block is an encoded block and what the search for duplicates needs to know of its rows.
type Block struct {
	Encoded    []byte
	Times      []int64
	Identities []uint64 // 0 for a row that cannot be a duplicate
	Ordinals   []uint32 // each row's number among the input's records, from 0; refused ones count
}

// A Parser turns records into blocks. The zero value is ready, and it is not safe for concurrent use.
type Parser struct {
	scanner
	framer  framer
	options Options
	rules   *rules // nil if there are none
	clock   stamp.Clock
	arrival int64

	// Of the record in hand.
	ordinal        uint32
	found          parts
	given          given
	spans          []span
	template       pattern.Pattern
	lineRedactions []*rule // that changed its line as a whole
	scratch        []byte
	labelNodes     []*node
	aside          scanner // for a label, or for the record while a label is read

	table   block.Table
	encoder block.Encoder
	members []block.Member
	batch   Batch
	open    Block
	spare   []Block

	jsonLines, textLines int
	strayText            []Refusal
	oddCell              []byte // the first in a CSV batch
}

// Parse reads whole records, whose first line has the given number. The result is valid until the next call.
func (p *Parser) Parse(data []byte, number int, options Options, now time.Time) *Batch {
	p.start(options, now)
	p.give(&Message{})
	f := &p.framer
	f.start(data, &options, Ended)
	p.clock.TurnTo(f.data, f.lineEnd(), f.order)
	p.batch.NotUTF8 = !utf8.Valid(f.data)
	for f.next() {
		p.take(number + f.line)
	}
	if p.batch.Lines = f.lines; p.jsonLines > 0 {
		p.countStrayText()
	}
	return p.finish()
}

func (p *Parser) start(options Options, now time.Time) {
	if p.tree == nil || p.keys != options.Keys {
		p.tree = newTree(options.Keys)
	}
	if options.Fields.IsEmpty() {
		p.rules = nil
	} else if p.rules == nil || !p.rules.equal(&options.Fields) {
		p.rules, _ = options.Fields.compile()
	}
	p.options, p.arrival = options, now.UnixNano()
	p.clock.Reset(options.Zone, options.TimeFormat, now)
	p.spare = append(p.spare, p.batch.Blocks...)
	p.batch = Batch{Blocks: p.batch.Blocks[:0]}
	p.ordinal, p.jsonLines, p.textLines, p.strayText = 0, 0, 0, p.strayText[:0]
}

func (p *Parser) finish() *Batch {
	p.endBlock()
	p.oddCell = nil
	p.line, p.framer.data, p.framer.text, p.given.labels = nil, nil, nil, nil
	p.clock.TurnTo(nil, 0, stamp.UnknownOrder)
	return &p.batch
}

// Trim frees the memory that an unusual batch left behind. It ends the use of the last Batch.
func (p *Parser) Trim() {
	if p.tree != nil && p.retained()+24*(cap(p.items)+cap(p.aside.items))+cap(p.aside.line)+cap(p.template)+p.encoder.Retained() > maxRetained {
		*p = Parser{}
	}
}

// take stores the framer's record, if it is wanted.
func (p *Parser) take(number int) {
	if only := p.options.Only; only == nil {
		p.read(number)
	} else if len(only) > 0 && only[0] == p.ordinal {
		p.options.Only = only[1:]
		p.read(number)
	}
	if p.ordinal++; p.table.Full() || p.nodes > maxColumns {
		p.endBlock()
	}
}
