// Package transcode turns CBOR and MessagePack into JSON records, with their keys in the order that they were sent.
//
// Libraries decode these into Go maps, which lose that order. So each format has a reader of tokens here,
// and one writer turns the tokens into JSON.
package transcode

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"edgelog/internal/parse"
	"edgelog/store/record"
)

// A Format is a binary encoding of JSON's data model.
type Format string

// The formats.
const (
	CBOR        Format = "cbor"
	MessagePack Format = "msgpack"
)

// ErrTooLong is for a record that is over the limit as JSON. The reader can go on after it.
var ErrTooLong = errors.New(parse.TooLong)

var (
	errTooDeep  = fmt.Errorf("it is nested more than %d levels deep", parse.MaxDepth)
	errCutShort = errors.New("it ends in the middle of a value")
)

type tokenKind uint8

const (
	literalToken tokenKind = iota // a number, true, false or null, as JSON spells it
	textToken
	bytesToken
	arrayToken
	mapToken
	breakToken // ends an array or a map whose count is untilBreak
)

const untilBreak = -1

// A token is a scalar, or the start of an array or a map. Its data is valid until the next.
type token struct {
	kind  tokenKind
	data  []byte
	count int // of elements or pairs
}

// A Reader reads a sequence of values. A map is a record, and an array of maps is several.
// Any other value is the record {"value":…}.
type Reader struct {
	format  Format
	rest    []byte
	pending int // elements that are left of an array of maps
	scratch []byte

	out       []byte
	isTooLong bool
	isOdd     bool // some record was not a map with names for keys
}

// NewReader reads data, which it does not change.
func NewReader(format Format, data []byte) *Reader { return &Reader{format: format, rest: data} }

func (r *Reader) token() (token, error) {
	switch {
	case len(r.rest) == 0:
		return token{}, errCutShort
	case r.format == CBOR:
		return r.cborToken()
	}
	return r.messagePackToken()
}

func (r *Reader) take(length uint64) (data []byte, err error) {
	if length > uint64(len(r.rest)) {
		return nil, errCutShort
	}
	data, r.rest = r.rest[:length], r.rest[length:]
	return data, nil
}

// takeNumber reads an unsigned number of some bytes, the highest first.
func (r *Reader) takeNumber(length uint64) (number uint64, err error) {
	data, err := r.take(length)
	for _, b := range data {
		number = number<<8 | uint64(b)
	}
	return number, err
}

// Next returns a record, which is valid until the next call, or io.EOF.
func (r *Reader) Next() ([]byte, error) {
	t, err := r.recordStart()
	if err != nil {
		return nil, err
	}
	r.out, r.isTooLong = append(r.out[:0], '{'), false
	if t.kind == arrayToken && r.format == MessagePack {
		t = r.openFluentEvent(t)
	}
	if t.kind == mapToken {
		err = r.writeMembers(t, 1)
		r.isOdd = r.isOdd || len(r.out) == len("{")
	} else {
		r.out, r.isOdd = append(r.out, `"value":`...), true
		err = r.write(t, 1)
	}
	if r.out = append(r.out, '}'); err == nil && (r.isTooLong || len(r.out) > parse.MaxRecordBytes) {
		err = ErrTooLong
	}
	return r.out, err
}

// recordStart returns the first token of a record. It steps into an array of maps, and out of it.
func (r *Reader) recordStart() (token, error) {
	if r.pending != 0 {
		if t, ok, err := r.element(&r.pending); ok || err != nil {
			return t, err
		}
	}
	if len(r.rest) == 0 {
		return token{}, io.EOF
	}
	t, err := r.token()
	if err != nil || t.kind != arrayToken {
		return t, err
	}
	before, left := r.rest, t.count
	if first, ok, _ := r.element(&left); ok && first.kind == mapToken {
		r.pending = left
		return first, nil
	}
	r.rest = before
	return t, nil
}

// element starts the next element of an array, or the next key of a map, and counts it off.
func (r *Reader) element(left *int) (t token, ok bool, err error) {
	if *left == 0 {
		return t, false, nil
	}
	t, err = r.token()
	if *left != untilBreak {
		*left--
	} else if t.kind == breakToken {
		*left = 0
		return t, false, err
	}
	return t, err == nil, err
}

func (r *Reader) write(t token, depth int) (err error) {
	if len(r.out)+len(t.data) > parse.MaxRecordBytes { // from here on, only find the record's end
		r.out, t.data, r.isTooLong = r.out[:1], nil, true
	}
	if depth >= parse.MaxDepth && (t.kind == arrayToken || t.kind == mapToken) {
		return errTooDeep
	}
	switch t.kind {
	case literalToken:
		r.out = append(r.out, t.data...)
	case textToken:
		r.out = record.AppendQuotedExact(r.out, t.data)
	case bytesToken:
		r.out = AppendBytes(r.out, t.data)
	case arrayToken:
		r.out = append(r.out, '[')
		err = r.writeElements(t, depth+1)
		r.out = append(r.out, ']')
	case mapToken:
		r.out = append(r.out, '{')
		err = r.writeMembers(t, depth+1)
		r.out = append(r.out, '}')
	case breakToken:
		err = errors.New("a break code stands where a value should")
	}
	return err
}

func (r *Reader) writeElements(array token, depth int) error {
	for {
		t, ok, err := r.element(&array.count)
		if ok {
			r.out = AppendComma(r.out)
			err = r.write(t, depth)
		}
		if !ok || err != nil {
			return err
		}
	}
}

func (r *Reader) writeMembers(object token, depth int) error {
	for {
		key, ok, err := r.element(&object.count)
		if !ok {
			return err
		}
		r.isOdd = r.isOdd || depth == 1 && !isName(key)
		switch key.kind {
		case arrayToken, mapToken:
			return errors.New("a key is an array or a map, which JSON cannot express")
		case literalToken:
			key.kind = textToken
		}
		r.out = AppendComma(r.out)
		if err := r.write(key, depth); err != nil {
			return err
		}
		r.out = append(r.out, ':')
		value, err := r.token()
		if err == nil {
			err = r.write(value, depth)
		}
		if err != nil {
			return err
		}
	}
}

func isName(key token) bool {
	return key.kind == textToken && len(key.data) > 0 && utf8.Valid(key.data) && !bytes.ContainsFunc(key.data, unicode.IsControl)
}

// literal makes a token of JSON that was appended to the scratch buffer.
func (r *Reader) literal(text []byte) token {
	r.scratch = text
	return token{kind: literalToken, data: text}
}

func (r *Reader) keyword(word string) token { return r.literal(append(r.scratch[:0], word...)) }

// collection checks a count before it becomes an int: each element takes at least a byte.
func (r *Reader) collection(kind tokenKind, count uint64) (token, error) {
	if count > uint64(len(r.rest)) {
		return token{}, errCutShort
	}
	return token{kind: kind, count: int(count)}, nil
}

// AppendComma appends a comma, unless dst ends with the opening of a JSON object or array. Dst must not be empty.
func AppendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

// AppendFloat appends a number of 32 or 64 bits as JSON, in which NaN and the infinities are null.
func AppendFloat(dst []byte, number float64, bits int) []byte {
	w := jx.Writer{Buf: dst}
	w.Float(number, bits)
	return w.Buf
}

// AppendBytes appends bytes as a JSON string of base64.
func AppendBytes(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}
