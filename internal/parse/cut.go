package parse

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"time"

	"edgelog/internal/parse/prefix"
	"edgelog/internal/parse/stamp"
	"edgelog/internal/storage/pack"
)

// CutBytes is enough for Cut to make progress: it holds the longest record with what surrounds it.
const CutBytes = MaxRecordBytes + 16

// A Flow says what may follow the current bytes.
type Flow uint8

// The flows.
const (
	Flowing Flow = iota // more is coming, so a text record waits for the line after it
	Quiet               // nothing has come for a while: only an unfinished record waits
	Ended
)

// A Context is what reading the rest of an input needs to know of what came before, such as a CSV
// header. It is opaque, printable, and empty at the start of the input.
type Context string

// Cut finds the longest start of data that is whole records. Parse that with options, to which Cut
// adds what it learns from data, and then set options.Context to next:
//
//	n, next := parse.Cut(data, &options, flow)
//	batch := parser.Parse(data[:n], line, options, now)
//	data, line, options.Context = data[n:], line+batch.Lines, next
//
// A length of 0 asks for more bytes. That never happens with CutBytes of them, nor once they have
// Ended. A record that is too long is cut anywhere, and Parse refuses it once.
func Cut(data []byte, options *Options, flow Flow) (length int, next Context) {
	var f framer
	if !f.start(data, options, flow) {
		return 0, options.Context
	}
	if f.order == stamp.UnknownOrder {
		f.order, _ = stamp.OrderOf(f.data, f.lineEnd())
	}
	before := f.state
	if f.next() {
		f.skipText()
	}
	for f.next() {
	}
	if f.opening >= 0 && flow != Ended { // a bracket alone would be read as text
		f.at, f.flags = f.opening, f.flags&^inArray
	} else if f.has(inArray) && f.arrayStart > 0 && flow == Flowing { // its first elements may pass keys on to the rest
		f.at, f.flags, f.skipped = f.arrayStart, f.flags&^inArray, nesting{}
	}
	if f.at == 0 && options.Encoding != "" && len(data) >= CutBytes && flow != Ended {
		return Cut(data, options, Ended) // the text is shorter than its bytes, and no more of those fit
	} else if f.at == 0 {
		return 0, options.Context
	}
	options.Context = before.context()
	f.trail.Follow(f.data[:f.at], f.lineEnd())
	return options.encodedLength(data, f.at, flow), f.context()
}

// AppendStarts appends, for each of Block.Ordinals in turn, the line ends that come before that record of data.
func AppendStarts(starts []int, data []byte, options Options) []int {
	var p Parser
	options.Only = []uint32{} // so records are only counted
	p.start(options, time.Time{})
	p.give(&Message{})
	for p.framer.start(data, &options, Ended); p.framer.next(); {
		first := p.ordinal
		p.take(0)
		for range p.ordinal - first {
			starts = append(starts, p.framer.line)
		}
	}
	return starts
}

// FileContext gives the Context to start a file with, from some of its first and last lines. With it, stamps
// that have no year stay in order through the whole file, not only through each piece.
func FileContext(start, end []byte) Context {
	span := stamp.SpanOf(start, end, '\n')
	if span == 0 {
		return ""
	}
	return (&state{span: span}).context()
}

// Lines counts the line ends of data, which Cut gave with this context.
func (c Context) Lines(data []byte) int {
	s, _ := c.state()
	return bytes.Count(data, []byte{s.lineEnd()})
}

// A state is a Context, decoded.
type state struct {
	flags
	order     stamp.Order
	delimiter byte    // of CSV; 0 for other input
	header    string  // of CSV, if it has one
	zone      string  // of CSV, if a row above its readings names one
	skipped   nesting // of a JSON value that was too long, until it ends
	habits    prefix.Habits
	span      stamp.Span
	trail     stamp.Trail
}

type flags uint16

const (
	settled flags = 1 << iota // the start of the input has been looked at
	begun
	endsWithCR
	inArray
	inLongLine
	beforeHeader
	decimalCommas // of CSV, so a point may part the thousands
	hasLearned    // only in a Context: habits, a trail and a span follow. Those of older positions lack them
	hasUnitRows   // the header of CSV is followed by rows such as "V,°C"
	inUnitRows
	dayNumbers // the stamps of CSV are a spreadsheet's
	hasZone    // the zone of CSV comes before its header in a Context
)

func (s *state) has(f flags) bool { return s.flags&f != 0 }

func (s *state) lineEnd() byte {
	if s.has(endsWithCR) {
		return '\r'
	}
	return '\n'
}

func (s *state) context() Context {
	var b []byte
	for _, number := range [...]uint64{uint64(s.flags | hasLearned), uint64(s.order), uint64(s.delimiter), uint64(s.skipped.last), uint64(s.skipped.depth), s.skipped.objects,
		uint64(s.habits), s.trail.Pack(), uint64(s.span)} {
		b = binary.AppendUvarint(b, number)
	}
	if s.has(hasZone) {
		b = append(binary.AppendUvarint(b, uint64(len(s.zone))), s.zone...)
	}
	return Context(base64.RawURLEncoding.EncodeToString(append(b, s.header...)))
}

var errContext = errors.New("the context is not one that edgelog made")

func (c Context) state() (s state, err error) {
	if c == "" {
		return s, nil
	}
	b, err := base64.RawURLEncoding.DecodeString(string(c))
	r := pack.NewReader(b)
	s = state{flags: flags(r.Uint()), order: stamp.Order(r.Uint()), delimiter: byte(r.Uint())}
	s.skipped = nesting{last: byte(r.Uint()), depth: r.Count(maxNesting), objects: r.Uint()}
	if s.has(hasLearned) {
		s.flags, s.habits, s.trail = s.flags&^hasLearned, prefix.Habits(r.Uint()), stamp.UnpackTrail(r.Uint())
		s.span = stamp.Span(r.Uint())
	}
	if s.has(hasZone) {
		s.zone = string(r.Bytes())
	}
	if s.header = string(r.Take(r.Len())); err != nil || r.Err() != nil || !s.order.IsValid() || len(s.header) > maxHeaderBytes {
		return state{}, errContext
	}
	return s, nil
}
