package value

import "encoding/binary"

// Encode appends a compact form that Decode reads. Equal values have equal forms, so it serves as a key.
func (v Value) Encode(dst []byte) []byte {
	v = v.Whole()
	switch dst = append(dst, byte(v.Kind)); {
	case v.Kind == Null:
		return dst
	case v.Kind == Float || v.Kind == Time:
		return binary.BigEndian.AppendUint64(dst, uint64(v.bits))
	case v.Kind.HasText():
		return append(binary.AppendUvarint(dst, uint64(v.bits)), v.Text()...)
	}
	return binary.AppendVarint(dst, v.bits)
}

// Decode reads the first of some encoded values. It borrows from them.
func Decode(encoded []byte) (v Value, rest []byte) {
	switch kind, rest := Kind(encoded[0]), encoded[1:]; {
	case kind == Null:
		return Value{}, rest
	case kind == Float || kind == Time:
		return Of(kind, int64(binary.BigEndian.Uint64(rest))), rest[8:]
	case kind.HasText():
		length, size := binary.Uvarint(rest)
		return OfBytes(kind, rest[size:][:length]), rest[size:][length:]
	default:
		n, size := binary.Varint(rest)
		return Of(kind, n), rest[size:]
	}
}

// DecodeRow fills row from the first of some encoded values.
func DecodeRow(row []Value, encoded []byte) (rest []byte) {
	for i := range row {
		row[i], encoded = Decode(encoded)
	}
	return encoded
}
