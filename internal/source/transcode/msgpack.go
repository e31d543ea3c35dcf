package transcode

import (
	"encoding/binary"
	"errors"
	"strconv"
	"time"

	"github.com/tinylib/msgp/msgp"
)

// FluentStarts are the first bytes of Fluent Bit's events, before and since its version 2.1. No text starts with them.
var FluentStarts = []string{"\x92\xd7\x00", "\x92\x92\xd7\x00"}

// The extension types of times: MessagePack's own, and Fluent's EventTime.
const timestampExtension, eventTimeExtension = -1, 0

func (r *Reader) messagePackToken() (t token, err error) {
	switch scratch := r.scratch[:0]; msgp.NextType(r.rest) {
	case msgp.MapType:
		return r.messagePackCollection(mapToken, msgp.ReadMapHeaderBytes)
	case msgp.ArrayType:
		return r.messagePackCollection(arrayToken, msgp.ReadArrayHeaderBytes)
	case msgp.StrType:
		t = token{kind: textToken, data: read(r, msgp.ReadStringZC, &err)}
	case msgp.BinType:
		t = token{kind: bytesToken, data: read(r, msgp.ReadBytesZC, &err)}
	case msgp.IntType:
		t = r.literal(strconv.AppendInt(scratch, read(r, msgp.ReadInt64Bytes, &err), 10))
	case msgp.UintType:
		t = r.literal(strconv.AppendUint(scratch, read(r, msgp.ReadUint64Bytes, &err), 10))
	case msgp.Float32Type:
		t = r.literal(AppendFloat(scratch, float64(read(r, msgp.ReadFloat32Bytes, &err)), 32))
	case msgp.Float64Type:
		t = r.literal(AppendFloat(scratch, read(r, msgp.ReadFloat64Bytes, &err), 64))
	case msgp.BoolType:
		t = r.literal(strconv.AppendBool(scratch, read(r, msgp.ReadBoolBytes, &err)))
	case msgp.NilType:
		t, r.rest = r.keyword("null"), r.rest[1:]
	case msgp.InvalidType:
		err = errors.New("it has a byte that MessagePack does not allow there")
	default:
		return r.extension()
	}
	return t, err
}

// read takes one value with a function of package msgp.
func read[T any](r *Reader, readValue func([]byte) (T, []byte, error), failure *error) T {
	value, rest, err := readValue(r.rest)
	if errors.Is(err, msgp.ErrShortBytes) {
		err = errCutShort
	}
	r.rest, *failure = rest, err
	return value
}

func (r *Reader) messagePackCollection(kind tokenKind, readCount func([]byte) (uint32, []byte, error)) (t token, err error) {
	count := read(r, readCount, &err)
	if err != nil {
		return t, err
	}
	return r.collection(kind, uint64(count))
}

// extension gives a time as text, and any other extension's data as bytes.
func (r *Reader) extension() (token, error) {
	const ext8, fixext1 = 0xc7, 0xd4
	start := r.rest
	r.rest = r.rest[1:]
	var length uint64
	var err error
	if start[0] >= fixext1 {
		length = 1 << (start[0] - fixext1)
	} else if length, err = r.takeNumber(1 << (start[0] - ext8)); err != nil {
		return token{}, err
	}
	typed, err := r.take(1 + length)
	if err != nil {
		return token{}, err
	}
	switch extensionType, data := int8(typed[0]), typed[1:]; {
	case extensionType == eventTimeExtension && len(data) == 8:
		return r.timeToken(time.Unix(int64(binary.BigEndian.Uint32(data)), int64(binary.BigEndian.Uint32(data[4:])))), nil
	case extensionType == timestampExtension:
		at, _, err := msgp.ReadTimeBytes(start)
		return r.timeToken(at), err
	default:
		return token{kind: bytesToken, data: data}, nil
	}
}

func (r *Reader) timeToken(at time.Time) token {
	r.scratch = at.UTC().AppendFormat(r.scratch[:0], time.RFC3339Nano)
	return token{kind: textToken, data: r.scratch}
}

// openFluentEvent reads the start of [time, record] or [[time, metadata], record], and returns the record's map.
// It writes the time as "date", where Fluent Bit's JSON has it. Any other array it returns as it is.
func (r *Reader) openFluentEvent(array token) token {
	before := r.rest
	if array.count == 2 && r.writeFluentTime() {
		if body, err := r.token(); err == nil && body.kind == mapToken {
			return body
		}
	}
	r.rest, r.out, r.isTooLong = before, r.out[:1], false
	return array
}

func (r *Reader) writeFluentTime() bool {
	isText := msgp.NextType(r.rest) == msgp.StrType
	at, err := r.token()
	hasMetadata := at.kind == arrayToken && at.count == 2
	if hasMetadata {
		at, err = r.token()
	}
	if err != nil || isText || at.kind != textToken && at.kind != literalToken {
		return false
	}
	r.out = append(r.out, `"date":`...)
	_ = r.write(at, 1) // a scalar cannot fail
	if !hasMetadata {
		return true
	}
	metadata, err := r.token()
	if err != nil || metadata.kind != mapToken {
		return false
	} else if metadata.count == 0 {
		return true
	}
	r.out = append(r.out, `,"metadata":`...)
	return r.write(metadata, 1) == nil
}
