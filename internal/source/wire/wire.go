// Package wire decodes what log shippers send: Loki pushes, OTLP logs and Elasticsearch bulk requests.
package wire

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/ingest"
	"edgelog/store"
	"edgelog/store/record"
)

const (
	// maxBytes bounds a request's records, each counted with the labels that it shares with others.
	maxBytes = 64 << 20

	maxBatchMessages = 1000 // the store lists this many refusals
	maxListed        = 1000
	labelOverhead    = 8 // so that empty labels count too
)

// The failures that are the sender's.
var (
	ErrMalformed = errors.New("cannot decode the body")
	ErrTooLarge  = errors.New("send smaller batches")
)

// A Sink stores a batch, which is valid only until it returns, and lists the messages that it refused.
// Only the last batch of a request is not full.
type Sink func(batch []parse.Message, full bool) ([]parse.Refusal, error)

// A Decoder turns one request into batches of messages.
type Decoder struct {
	Records int             // in the request so far
	Refused int             // of those
	Reasons []parse.Refusal // the first thousand; a Line is a record's number, from 1

	// Rest is what follows the body that is passed to LokiJSON, OTLPJSON or OTLPProtobuf, if that is only a start.
	Rest io.Reader

	sink    Sink
	failure error // of the sink, or of a limit
	names   names
	bulk    *Bulk // if that is the request's format

	*batch
	bytes int // of the batch
	total int

	group, own entry // what some records share, and the record in hand
	body, text []byte
	name       []byte // of an attribute, which must outlast the reading of its value
}

// A batch's memory serves one request after another.
type batch struct {
	messages []parse.Message
	numbers  []int             // of the messages
	ids      []ingest.RecordID // likewise, in a bulk request
	labels   []parse.Label
	bodies   []byte
}

func (b *batch) reset() {
	clear(b.messages)
	clear(b.labels)
	clear(b.ids)
	b.ids = b.ids[:0]
	b.messages, b.numbers, b.labels, b.bodies = b.messages[:0], b.numbers[:0], b.labels[:0], b.bodies[:0]
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// NewDecoder gives a decoder for one request. The keys name labels that give parts, in place of the defaults.
func NewDecoder(keys parse.Keys, sink Sink) *Decoder {
	return &Decoder{sink: sink, names: names{keys: keys}}
}

// add ends the record in hand. The body is copied.
func (d *Decoder) add(body []byte, at time.Time, level record.Level) error {
	if d.Records++; d.batch == nil { // not sooner: the request may first wait for its turn
		d.batch = batches.Get().(*batch)
	}
	own, size := &d.own, len(body)+d.own.bytes+labelOverhead
	if size > parse.MaxRecordBytes+labelOverhead {
		own.refuse(parse.TooLong)
	}
	if own.fault != "" {
		d.refuse(d.Records, own.fault)
		return nil
	}
	if d.total += size; d.total > maxBytes {
		d.failure = fmt.Errorf("%w: the records, each with its labels, are over %d MiB", ErrTooLarge, maxBytes>>20)
		return d.failure
	}
	if d.bytes+size > store.MaxBatchBytes || len(d.messages) == maxBatchMessages {
		if err := d.flush(true); err != nil {
			return err
		}
	}
	if level == record.NoLevel {
		level = record.ParseLevel(own.parts[levelPart].value)
	}
	firstByte, firstLabel := len(d.bodies), len(d.labels)
	d.bodies, d.labels = append(d.bodies, body...), append(append(d.labels, d.group.labels...), own.labels...)
	d.messages = append(d.messages, parse.Message{
		Body: d.bodies[firstByte:], Labels: d.labels[firstLabel:], Time: at, Level: level,
		Device: own.parts[devicePart].value, Type: own.parts[typePart].value, Module: own.parts[modulePart].value,
	})
	d.numbers, d.bytes = append(d.numbers, d.Records), d.bytes+size
	if d.bulk != nil {
		d.ids = append(d.ids, d.bulk.id)
	}
	return nil
}

// IDs gives a sink the ids of the batch in hand, if its format has any.
func (d *Decoder) IDs() []ingest.RecordID {
	if !slices.ContainsFunc(d.ids, func(id ingest.RecordID) bool { return id.Name != "" }) {
		return nil
	}
	return d.ids
}

// NoteConflicts takes from a sink the messages of the batch in hand, from 1, whose unique ids were taken.
func (d *Decoder) NoteConflicts(messages []int) {
	for _, message := range messages {
		d.bulk.actions[d.numbers[message-1]-1] |= conflicted
	}
}

// begin starts a record of the group.
func (d *Decoder) begin() {
	labels := d.own.labels[:0]
	d.own = d.group
	d.own.labels = labels
}

func (d *Decoder) refuse(number int, reason string) {
	if d.Refused++; len(d.Reasons) < maxListed {
		d.Reasons = append(d.Reasons, parse.Refusal{Line: number, Reason: reason})
	}
	if d.bulk != nil {
		d.bulk.actions[number-1] |= failed
	}
}

func (d *Decoder) flush(full bool) error {
	if d.batch == nil || len(d.messages) == 0 {
		return nil
	}
	var refused []parse.Refusal
	refused, d.failure = d.sink(d.messages, full)
	for i, r := range refused {
		if i == 0 || r.Line != refused[i-1].Line { // a message may hold several records
			d.refuse(d.numbers[r.Line-1], r.Reason)
		}
	}
	d.reset()
	d.bytes = 0
	return d.failure
}

// finish stores what is left, unless decoding failed.
func (d *Decoder) finish(format string, err error) error {
	switch {
	case d.failure != nil:
		return d.failure
	case err != nil:
		return fmt.Errorf("%w as %s, at record %d: %.200s", ErrMalformed, format, d.Records+1, rootOf(err))
	}
	return d.flush(false)
}

// rootOf drops the words that the JSON decoder adds at each level.
func rootOf(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// Release drops the buffers, and keeps what a reply needs.
func (d *Decoder) Release() {
	if d.batch != nil && cap(d.bodies) <= 2*store.MaxBatchBytes {
		d.reset()
		batches.Put(d.batch)
	}
	*d = Decoder{Records: d.Records, Refused: d.Refused, Reasons: d.Reasons}
}

// Complaint sums up the refusals, if there are any.
func (d *Decoder) Complaint() string {
	if d.Refused == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d records were refused, and the others are stored; record %d: %s",
		d.Refused, d.Records, d.Reasons[0].Line, d.Reasons[0].Reason)
}
