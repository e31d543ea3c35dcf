package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"edgelog/internal/parse"
	"edgelog/internal/storage/ingest"
	"edgelog/store/record"
)

// maxActions bounds a bulk request, whose reply has an item for each.
const maxActions = 500_000

// An action is an index into actionNames, perhaps marked with its outcome.
type action uint8

const (
	index action = iota
	create
	update
	remove

	conflicted action = 1 << 6
	failed     action = 1 << 7
	outcomes          = conflicted | failed
)

var actionNames = [...]string{index: "index", create: "create", update: "update", remove: "delete"}

// A Bulk is a decoded bulk request, ready to be answered.
type Bulk struct {
	*Decoder
	actions []action
	id      ingest.RecordID // of the action in hand
	lines   *bufio.Reader
	json    jx.Decoder
}

// Bulk decodes an Elasticsearch bulk request as it arrives. An action that names no index has the given one.
// A failure of the reader is returned as it is.
func (d *Decoder) Bulk(body io.Reader, defaultIndex string) (*Bulk, error) {
	b := &Bulk{Decoder: d, lines: bufio.NewReaderSize(body, 32<<10)}
	d.bulk = b
	var err error
	for err == nil {
		err = b.readItem(defaultIndex)
	}
	if err == io.EOF {
		err = nil
	}
	b.lines, b.json = nil, jx.Decoder{}
	return b, d.finish("a bulk request", err)
}

// line gives the next line that is not blank, cut short once it is too long for a record.
func (b *Bulk) line() ([]byte, error) {
	for {
		line, err := b.lines.ReadSlice('\n')
		if err == bufio.ErrBufferFull {
			for b.body = append(b.body[:0], line...); err == bufio.ErrBufferFull; {
				if line, err = b.lines.ReadSlice('\n'); len(b.body) <= parse.MaxRecordBytes+len("\r\n") {
					b.body = append(b.body, line...)
				}
			}
			line = b.body
		}
		if err != nil && err != io.EOF {
			b.failure = err
			return nil, err
		}
		if len(line) <= parse.MaxRecordBytes+len("\r\n") {
			line = bytes.TrimSpace(line)
		}
		if len(line) > 0 {
			return line, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (b *Bulk) readItem(defaultIndex string) error {
	line, err := b.line()
	if err != nil {
		return err
	}
	if len(b.actions) == maxActions {
		b.failure = fmt.Errorf("%w: it has over %d actions", ErrTooLarge, maxActions)
		return b.failure
	}
	b.begin()
	what, err := b.readAction(line, defaultIndex)
	if err != nil {
		return err
	}
	b.actions, line = append(b.actions, what), nil
	if what != remove {
		if line, err = b.line(); err == io.EOF {
			return errors.New("the last action has no document")
		} else if err != nil {
			return err
		}
	}
	if what == update || what == remove {
		b.own.refuse("records can only be added: use the action index or create")
	}
	return b.add(line, b.readParts(line), record.NoLevel)
}

func (b *Bulk) readAction(line []byte, defaultIndex string) (action, error) {
	what, indexName, id := -1, defaultIndex, ""
	b.json.ResetBytes(line)
	err := b.json.ObjBytes(func(j *jx.Decoder, key []byte) error {
		if what >= 0 {
			return errors.New("two actions")
		}
		if what = slices.IndexFunc(actionNames[:], func(name string) bool { return name == string(key) }); what < 0 {
			return errors.New("no action")
		}
		return members(j, func(j *jx.Decoder, key []byte) (err error) {
			switch kind := j.Next(); {
			case string(key) == "_index":
				indexName, err = j.Str()
			case string(key) == "_id" && kind == jx.String:
				id, err = j.Str()
			case string(key) == "_id" && kind == jx.Number:
				var number jx.Num
				number, err = j.Num()
				id = number.String()
			default:
				err = j.Skip()
			}
			return err
		})
	})
	if err != nil || what < 0 {
		return 0, fmt.Errorf(`%.40q is no action such as {"index":{}}; plain JSON lines go to /api/v1/ingest`, line)
	}
	b.labelIfSet(&b.own, "_index", []byte(indexName))
	b.id = ingest.RecordID{}
	if id != "" { // as a hash, since a batch holds a thousand and only a line's length bounds them
		name := xxh3.HashString128Seed(id, xxh3.HashString(indexName)).Bytes()
		b.id = ingest.RecordID{Name: string(name[:]), Unique: action(what) == create}
	}
	return action(what), nil
}

// readParts finds what the store would not: the parts as rsyslog and Elastic's common schema name them.
// It is up to the store what becomes of a document that does not parse.
func (b *Bulk) readParts(document []byte) (at time.Time) {
	offer := func(j *jx.Decoder, key []byte) error {
		if j.Next() != jx.String {
			return j.Skip()
		}
		text, err := j.StrBytes()
		b.own.offer(b.names.find(key), string(text))
		return err
	}
	b.json.ResetBytes(document)
	_ = b.json.ObjBytes(func(j *jx.Decoder, key []byte) error {
		switch string(key) {
		case "fromhost", "programname", "host.name", "log.logger", "log.level", "service.name":
			return offer(j, key)
		case "timereported":
			text, err := j.StrBytes()
			at, _ = time.Parse(time.RFC3339Nano, string(text))
			return err
		case "host", "log", "service":
			if j.Next() == jx.Object {
				return j.ObjBytes(func(j *jx.Decoder, inner []byte) error {
					b.text = append(append(b.text[:0], key...), inner...)
					return offer(j, b.text)
				})
			}
		}
		return j.Skip()
	})
	return at
}

// WriteReply answers as Elasticsearch does, with an item for each action.
func (b *Bulk) WriteReply(w io.Writer, took time.Duration) error {
	reasons := map[int]string{}
	for _, r := range b.Reasons {
		reasons[r.Line] = r.Reason
	}
	out := bufio.NewWriter(w)
	hasErrors := slices.ContainsFunc(b.actions, func(what action) bool { return what&outcomes != 0 })
	_, _ = fmt.Fprintf(out, `{"took":%d,"errors":%t,"items":[`, took.Milliseconds(), hasErrors)
	for i, what := range b.actions {
		item := out.AvailableBuffer()
		if i > 0 {
			item = append(item, ',')
		}
		item = append(append(item, `{"`...), actionNames[what&^outcomes]...)
		switch what & outcomes {
		case 0:
			item = append(item, `":{"status":201}}`...)
		case conflicted:
			item = append(item, `":{"status":409,"error":{"type":"version_conflict_engine_exception","reason":"document already exists"}}}`...)
		default:
			item = append(item, `":{"status":400,"error":{"type":"illegal_argument_exception","reason":`...)
			item = append(record.AppendQuoted(item, cmp.Or(reasons[i+1], "it is past a limit, or not an addition")), "}}}"...)
		}
		if _, err := out.Write(item); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}
