package sparkplug

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"

	"edgelog/internal/source/transcode"
	"edgelog/store/record"
)

// A datatype says how to read a value. Protobuf alone does not: Sparkplug sends every integer as unsigned.
type datatype uint32

const (
	unknownType datatype = iota
	int8Type
	int16Type
	int32Type
	int64Type
	uint8Type
	uint16Type
	uint32Type
	uint64Type
	floatType
	doubleType
	booleanType
	stringType
	dateTimeType
	textType
	uuidType
	datasetType
	bytesType
	fileType
	templateType

	// The types of arrays are in the order of their elements' types, from int8Type to dateTimeType.
	firstArrayType datatype = 22
	lastArrayType  datatype = 34
)

// widths are the bytes that a number takes in an array.
var widths = map[datatype]int{int8Type: 1, int16Type: 2, int32Type: 4, int64Type: 8, uint8Type: 1, uint16Type: 2, uint32Type: 4, uint64Type: 8,
	floatType: 4, doubleType: 8, dateTimeType: 8}

// kind is the usual way to send a value of the type. All integers count as longValue, since encoders differ on that.
func (t datatype) kind() valueKind {
	switch t {
	case floatType:
		return floatValue
	case doubleType:
		return doubleValue
	case booleanType:
		return booleanValue
	case stringType, textType, uuidType:
		return stringValue
	case datasetType:
		return datasetValue
	case templateType:
		return templateValue
	}
	if widths[t] > 0 {
		return longValue
	}
	return bytesValue
}

// fits reports whether a value can be of the type.
func (t datatype) fits(v value) bool {
	return t == unknownType || v.kind == nullValue || v.kind == t.kind() || v.kind == intValue && t.kind() == longValue
}

// appendScalar appends a value that holds no protobuf message.
func (t datatype) appendScalar(dst []byte, v value) []byte {
	switch v.kind {
	case intValue, longValue:
		return t.appendInteger(dst, v)
	case floatValue:
		return transcode.AppendFloat(dst, float64(math.Float32frombits(uint32(v.bits))), 32)
	case doubleValue:
		return transcode.AppendFloat(dst, math.Float64frombits(v.bits), 64)
	case booleanValue:
		return strconv.AppendBool(dst, v.bits != 0)
	case stringValue:
		return record.AppendQuotedExact(dst, v.data)
	case bytesValue:
		if t >= firstArrayType && t <= lastArrayType {
			if array, ok := (t - firstArrayType + int8Type).appendArray(dst, v.data); ok {
				return array
			}
		}
		return transcode.AppendBytes(dst, v.data)
	}
	return append(dst, "null"...)
}

func (t datatype) appendInteger(dst []byte, v value) []byte {
	if v.kind == intValue {
		v.bits = uint64(uint32(v.bits)) // some encoders extend the sign to 64 bits
	}
	switch t {
	case int8Type, int16Type, int32Type, int64Type:
		unused := 64 - 8*widths[t]
		if v.kind == intValue {
			unused = max(unused, 32)
		}
		return strconv.AppendInt(dst, int64(v.bits)<<unused>>unused, 10)
	case dateTimeType:
		return append(time.UnixMilli(int64(v.bits)).UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
	case unknownType:
		if v.bits > math.MaxInt64 || v.kind == intValue && v.bits > math.MaxInt32 {
			return fmt.Appendf(dst, `"%#x"`, v.bits) // it is either huge or negative, and a wrong number is worse than none
		}
	}
	return strconv.AppendUint(dst, v.bits, 10)
}

// appendArray appends packed elements of the type. It reports false if the bytes cannot be that.
func (t datatype) appendArray(dst, packed []byte) (_ []byte, ok bool) {
	dst = append(dst, '[')
	add := func(element value) { dst = t.appendScalar(transcode.AppendComma(dst), element) }
	switch width := widths[t]; {
	case t == stringType: // each ends with a NUL
		for len(packed) > 0 {
			var text []byte
			text, packed, _ = bytes.Cut(packed, []byte{0})
			add(value{kind: stringValue, data: text})
		}
	case t == booleanType: // a count, and then bits from the highest of each byte
		const countBytes = 4
		if len(packed) < countBytes {
			return nil, false
		}
		count, flags := binary.LittleEndian.Uint32(packed), packed[countBytes:]
		if uint64(count) > 8*uint64(len(flags)) || count > transcode.MaxMessageBytes/uint32(len("true,")) {
			return nil, false
		}
		for i := range count {
			add(value{kind: booleanValue, bits: uint64(flags[i/8] >> (7 - i%8) & 1)})
		}
	case len(packed)%width != 0:
		return nil, false
	default:
		for ; len(packed) > 0 && len(dst) <= transcode.MaxMessageBytes; packed = packed[width:] {
			var wide [8]byte
			copy(wide[:], packed[:width])
			add(value{kind: t.kind(), bits: binary.LittleEndian.Uint64(wide[:])})
		}
	}
	return append(dst, ']'), true
}
