package parse

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"edgelog/store/block"
	"edgelog/store/pattern"
)

const (
	// maxColumns ends a block early, so that records that never repeat a key take bounded memory.
	maxColumns = MaxFields + MaxFields/4
	// maxRetained is the memory that a parser may keep from one batch to the next.
	maxRetained = 3 << 20
	// MaxMalformed is how many unparsed lines are explained.
	MaxMalformed = 10
)

// TooLong is the reason for refusing a line past MaxRecordBytes.
var TooLong = fmt.Sprintf("the record is longer than %d bytes", MaxRecordBytes)

// A Batch is what became of some lines.
type Batch struct {
	Blocks    []Block
	Lines     int
	Unparsed  int       // lines that should have been JSON, and were kept as text
	Malformed []Refusal // why, for the first of those
	Refused   []Refusal
	Unstamped int // records that took the time of arrival

	DeviceKey, TimeKey string // the first keys that gave those parts
}

// A Block is an encoded block and what the search for duplicates needs to know of its rows.
type Block struct {
	Encoded    []byte
	Times      []int64
	Identities []uint64 // 0 for a row that cannot be a duplicate
	Ordinals   []uint32 // each row's number among the input's records, from 0; refused ones count
}

// A Parser turns lines into blocks. The zero value is ready, and it is not safe for concurrent use.
type Parser struct {
	scanner
	options Options
	clock   clock
	arrival int64
	ordinal uint32
	device  []byte
	// Columns of the parts that no key gave.
	givenDevice, wholeLine *block.Builder

	table   block.Table
	encoder block.Encoder
	members []block.Member
	batch   Batch
	open    Block
	spare   []Block

	jsonLines, textLines int
	strayText            []Refusal
}

// Parse reads whole lines, the first of which has the given number. The result is valid until the next call.
func (p *Parser) Parse(lines []byte, number int, options Options, now time.Time) *Batch {
	p.start(options, now)
	if number == 1 {
		lines = bytes.TrimPrefix(lines, byteOrderMark)
	}
	for len(lines) > 0 {
		line, rest, ended := bytes.Cut(lines, []byte{'\n'})
		if lines = rest; ended {
			line = bytes.TrimSuffix(line, []byte{'\r'})
		}
		p.take(line, number+p.batch.Lines)
	}
	return p.finish()
}

func (p *Parser) take(line []byte, number int) {
	if p.batch.Lines++; skipSpace(line, 0) == len(line) {
		return
	}
	if only := p.options.Only; only == nil {
		p.parseLine(line, number)
	} else if len(only) > 0 && only[0] == p.ordinal {
		p.options.Only = only[1:]
		p.parseLine(line, number)
	}
	if p.ordinal++; p.table.Rows() == block.MaxRows || p.nodes > maxColumns {
		p.endBlock()
	}
}

func (p *Parser) finish() *Batch {
	p.endBlock()
	if p.line = nil; p.jsonLines > 0 || p.options.Format == JSON {
		p.countStrayText()
	}
	return &p.batch
}

var byteOrderMark = []byte("\ufeff")

func (p *Parser) start(options Options, now time.Time) {
	if p.tree == nil || p.keys != options.Keys {
		p.plant(options.Keys)
	}
	p.options, p.arrival, p.device = options, now.UnixNano(), append(p.device[:0], options.Device...)
	recent := p.clock.recent
	p.clock = newClock(options.Zone, options.TimeFormat, now)
	p.clock.recent = recent
	p.spare = append(p.spare, p.batch.Blocks...)
	p.batch = Batch{Blocks: p.batch.Blocks[:0]}
	p.ordinal, p.jsonLines, p.textLines, p.strayText = 0, 0, 0, p.strayText[:0]
}

func (p *Parser) plant(keys Keys) {
	p.tree = newTree(keys)
	p.givenDevice, p.wholeLine = p.column(block.Device, ""), p.column(block.Msg, "")
}

// Trim frees the memory that an unusual batch left behind. It ends the use of the last Batch.
func (p *Parser) Trim() {
	if p.tree != nil && p.retained()+24*cap(p.items)+p.encoder.Retained() > maxRetained {
		*p = Parser{}
	}
}

func (p *Parser) parseLine(line []byte, number int) {
	// Files joined with cat have a byte order mark in the middle.
	first := skipSpace(line, len(line)-len(bytes.TrimPrefix(line, byteOrderMark)))
	switch {
	case first == len(line):
	case len(line) > MaxRecordBytes:
		p.batch.Refused = append(p.batch.Refused, Refusal{number, TooLong})
	case p.options.Format == Text:
		p.addText(line)
	case line[first] == '[' && bytes.HasPrefix(line[skipSpace(line, first+1):], []byte(`{"`)):
		p.addUnparsed(line, Refusal{number, "a JSON array, not one object a line"})
	case line[first] != '{':
		if p.textLines++; len(p.strayText) < MaxMalformed {
			p.strayText = append(p.strayText, Refusal{number, "not a JSON object"})
		}
		p.addText(line)
	case p.scan(line, first):
		p.jsonLines++
		p.addRecord(number)
	case p.pastLimit:
		p.batch.Refused = append(p.batch.Refused, Refusal{number, p.problem})
	default:
		p.addUnparsed(line, Refusal{number, fmt.Sprintf("not JSON at byte %d: %s", p.problemAt+1, p.problem)})
	}
}

func (p *Parser) addUnparsed(line []byte, why Refusal) {
	if p.batch.Unparsed++; len(p.batch.Malformed) < MaxMalformed {
		p.batch.Malformed = append(p.batch.Malformed, why)
	}
	p.addText(line)
}

// countStrayText counts plain lines as unparsed, for when they stand among JSON.
func (p *Parser) countStrayText() {
	p.batch.Unparsed += p.textLines
	all := append(p.batch.Malformed, p.strayText...)
	slices.SortFunc(all, func(a, b Refusal) int { return a.Line - b.Line })
	p.batch.Malformed = all[:min(len(all), MaxMalformed)]
}

var lineShape = pattern.Pattern{byte(pattern.Line)}

func (p *Parser) addText(line []byte) {
	p.table.AddShape(p.root.field.column, lineShape)
	p.table.AddScalar(p.wholeLine, pattern.String, line)
	p.endRow(parts{})
}

func (p *Parser) addRecord(number int) {
	found := p.findParts()
	if device := found.of[block.Device]; device != nil && len(p.text(device)) > MaxDeviceBytes {
		p.batch.Refused = append(p.batch.Refused, Refusal{number, fmt.Sprintf("the device id is longer than %d bytes", MaxDeviceBytes)})
		return
	}
	for _, it := range found.of {
		if it != nil {
			it.isPart = true
		}
	}
	for i := range p.items {
		switch it := &p.items[i]; it.kind {
		case pattern.Object:
			p.addObject(i)
		case pattern.Array:
			p.table.AddArray(it.slot().column, int(it.start))
		default:
			p.table.AddScalar(it.slot().column, it.kind, p.text(it))
		}
	}
	p.endRow(found)
}

func (it *item) slot() *slot {
	if it.isPart {
		return &it.node.part
	}
	return &it.node.field
}

func (p *Parser) addObject(at int) {
	object := &p.items[at]
	last, order, column := &object.node.shape, &object.node.order, object.slot().column
	same := len(last.slots) == int(object.start) && last.pattern != nil
	if !same {
		last.slots = slices.Grow(last.slots[:0], int(object.start))[:object.start]
	}
	at++
	for i := range last.slots {
		it := &p.items[at]
		if slot := it.slot(); slot != last.slots[i] {
			last.slots[i], same = slot, false
		}
		if at++; !it.kind.Scalar() {
			at = int(it.end)
		}
	}
	if order.endObject(); order.varies && object.start >= 2 && object.start <= block.MaxShuffled {
		p.members, last.pattern = p.members[:0], nil
		for _, slot := range last.slots {
			p.members = append(p.members, slot.member)
		}
		p.table.AddShuffled(column, p.members)
		return
	}
	if !same {
		last.pattern = append(last.pattern[:0], byte(pattern.Object))
		for _, slot := range last.slots {
			last.pattern = append(last.pattern, slot.member.Text...)
		}
	}
	p.table.AddShape(column, last.pattern)
}

func (p *Parser) endRow(found parts) {
	device, time, identity := p.device, p.arrival, uint64(0)
	if it := found.of[block.Device]; it != nil {
		device = p.text(it)
		noteKey(&p.batch.DeviceKey, it)
	} else if len(device) > 0 {
		p.table.AddScalar(p.givenDevice, pattern.String, device)
	}
	if it := found.of[block.Stamp]; it != nil {
		time = found.time
		noteKey(&p.batch.TimeKey, it)
		if seq := found.of[block.Seq]; seq != nil {
			identity = block.Identity(device, time, p.text(seq))
		}
	} else {
		p.batch.Unstamped++
	}
	if p.table.Rows() == 0 && len(p.spare) > 0 {
		spare := p.spare[len(p.spare)-1]
		p.open, p.spare = Block{spare.Encoded[:0], spare.Times[:0], spare.Identities[:0], spare.Ordinals[:0]}, p.spare[:0]
	}
	p.table.EndRow(time)
	p.open.Ordinals = append(p.open.Ordinals, p.ordinal)
	p.open.Times, p.open.Identities = append(p.open.Times, time), append(p.open.Identities, identity)
}

func noteKey(key *string, it *item) {
	if *key == "" {
		*key = string(it.node.path[1:])
	}
}

func (p *Parser) endBlock() {
	if p.table.Rows() > 0 {
		p.open.Encoded = p.table.Encode(p.open.Encoded, &p.encoder, p.clock.now.Unix())
		p.batch.Blocks, p.open = append(p.batch.Blocks, p.open), Block{}
	}
	if p.nodes > maxColumns {
		p.plant(p.keys)
	}
}
