package parse

import (
	"fmt"
	"time"
	"unicode/utf8"

	"edgelog/internal/parse/profile"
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

var deviceTooLong = fmt.Sprintf("the device id is longer than %d bytes", MaxDeviceBytes)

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
	framer        framer
	options       Options
	rules         *rules           // nil if there are none
	chosenProfile *profile.Profile // by the options
	clock         stamp.Clock
	arrival       int64

	// Of the current record.
	ordinal        uint32
	found          parts
	message        *Message
	given          given
	spans          []span
	template       pattern.Pattern
	isInner        bool // it is being read within a wrapper, and the rules have seen its text as a whole
	isShuffledLine bool // it is JSON that is stored as a line, and its keys vary in order
	scratch        []byte
	spelled        []byte
	pathBuffer     [64]byte
	inner          innerText
	innerHead      head
	outer          outerRecord
	labelNodes     []*node
	aside          scanner // for a label, or for the record while a label is read

	// Of the records around it.
	neighbour   neighbour
	repeats     []repeat // nil until the batch has been surveyed
	inheritance inheritance
	topicMatch  topicMatch
	helper      *Parser // see parseAside
	isHelper    bool

	table   block.Table
	encoder block.Encoder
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
	p.clock.Span = f.span
	p.clock.SetInput(f.data, f.lineEnd(), f.order)
	p.batch.NotUTF8 = !utf8.Valid(f.data)
	for f.next() {
		rows, unstamped := len(p.open.Times), p.batch.Unstamped
		if p.take(number + f.line); f.mayHaveStamp() {
			n := &p.neighbour
			n.text, n.ordinal, n.isKnown = f.text, p.ordinal, len(p.open.Times) > rows
			if n.hasTime = n.isKnown && p.batch.Unstamped == unstamped; n.hasTime {
				n.time = p.open.Times[len(p.open.Times)-1]
			}
		}
	}
	if p.batch.Lines = f.lines; p.jsonLines > 0 {
		p.countStrayText()
	}
	return p.finish()
}

func (p *Parser) start(options Options, now time.Time) {
	if profiles := options.profiles(); p.tree == nil || p.keys != options.Keys || p.profiles != profiles {
		p.tree = newTree(options.Keys, profiles)
	}
	if p.chosenProfile = nil; options.Profile != "" {
		p.chosenProfile, _ = p.profiles.Find(options.Profile)
	}
	if options.Fields.IsEmpty() {
		p.rules = nil
	} else if p.rules == nil || !p.rules.equal(&options.Fields) {
		p.rules, _ = options.Fields.compile()
	}
	p.options, p.arrival = options, now.UnixNano()
	p.clock.Reset(options.Zone, options.TimeFormat, now)
	p.clock.EpochUnit = options.EpochUnit
	p.clock.Repeats, p.repeats, p.neighbour, p.inheritance = (*repeatChooser)(p), nil, neighbour{}, inheritance{}
	p.spare = append(p.spare, p.batch.Blocks...)
	p.batch = Batch{Blocks: p.batch.Blocks[:0]}
	p.ordinal, p.jsonLines, p.textLines, p.strayText = 0, 0, 0, p.strayText[:0]
}

func (p *Parser) finish() *Batch {
	p.endBlock()
	p.oddCell, p.neighbour, p.message = nil, neighbour{}, nil
	p.line, p.framer.data, p.framer.text, p.given.labels = nil, nil, nil, nil
	p.clock.SetInput(nil, 0, stamp.UnknownOrder)
	return &p.batch
}

// Trim frees the memory that an unusual batch left behind. It ends the use of the last Batch.
func (p *Parser) Trim() {
	p.helper = nil
	if p.tree != nil && p.retained()+5*(cap(p.inner.text)+cap(p.framer.inner.text))+cap(p.spelled)+24*(cap(p.items)+cap(p.aside.items))+cap(p.aside.line)+cap(p.template)+p.encoder.Retained() > maxRetained {
		*p = Parser{}
	}
}
