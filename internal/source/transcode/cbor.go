package transcode

import (
	"errors"
	"math"
	"math/big"
	"strconv"
)

// The major types of RFC 8949.
const (
	cborUnsigned = iota
	cborNegative
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
	cborSimple
)

// The values of a head's additional information.
const (
	cborFalse      = 20
	cborTrue       = 21
	cborOneByte    = 24
	cborHalf       = 25
	cborSingle     = 26
	cborDouble     = 27
	cborIndefinite = 31
)

// The tags that change what a value means. Any other, such as that of a time, leaves a value that reads well as it is.
const (
	tagBignum          = 2
	tagNegativeBignum  = 3
	tagDecimalFraction = 4
)

// maxBignumBytes keeps the conversion to decimal, which is quadratic, short.
const maxBignumBytes = 64

var errNotCBOR = errors.New("it has a byte that CBOR does not allow there")

// A cborHead starts every data item.
type cborHead struct {
	major, info byte
	argument    uint64
}

func (r *Reader) cborHead() (h cborHead, err error) {
	first, err := r.take(1)
	if err != nil {
		return h, err
	}
	h.major, h.info = first[0]>>5, first[0]&0x1f
	switch {
	case h.info < cborOneByte:
		h.argument = uint64(h.info)
	case h.info <= cborDouble:
		h.argument, err = r.takeNumber(1 << (h.info - cborOneByte))
	case h.info != cborIndefinite, h.major == cborUnsigned, h.major == cborNegative, h.major == cborTag:
		err = errNotCBOR
	}
	return h, err
}

func (r *Reader) cborToken() (token, error) {
	var tag uint64 // the innermost
	h, err := r.cborHead()
	for ; err == nil && h.major == cborTag; h, err = r.cborHead() {
		tag = h.argument
	}
	if err != nil {
		return token{}, err
	}
	switch h.major {
	case cborUnsigned, cborNegative:
		return r.literal(h.appendInteger(r.scratch[:0])), nil
	case cborBytes:
		data, err := r.cborString(h)
		if (tag == tagBignum || tag == tagNegativeBignum) && len(data) <= maxBignumBytes {
			return r.literal(appendBignum(r.scratch[:0], new(big.Int).SetBytes(data), tag == tagNegativeBignum)), err
		}
		return token{kind: bytesToken, data: data}, err
	case cborText:
		data, err := r.cborString(h)
		return token{kind: textToken, data: data}, err
	case cborArray:
		if tag == tagDecimalFraction && h.argument == 2 {
			if number, ok := r.decimalFraction(); ok {
				return number, nil
			}
		}
		return r.cborCollection(arrayToken, h)
	case cborMap:
		return r.cborCollection(mapToken, h)
	}
	return r.cborSimple(h), nil
}

func (r *Reader) cborCollection(kind tokenKind, h cborHead) (token, error) {
	if h.info == cborIndefinite {
		return token{kind: kind, count: untilBreak}, nil
	}
	return r.collection(kind, h.argument)
}

func (h cborHead) appendInteger(dst []byte) []byte {
	if h.major == cborUnsigned {
		return strconv.AppendUint(dst, h.argument, 10)
	}
	return appendBignum(dst, new(big.Int).SetUint64(h.argument), true)
}

// appendBignum knows that CBOR writes the negative number n as -1-n.
func appendBignum(dst []byte, n *big.Int, isNegative bool) []byte {
	if isNegative {
		n.Not(n)
	}
	return n.Append(dst, 10)
}

// decimalFraction reads an exponent and a mantissa, if both are plain integers.
func (r *Reader) decimalFraction() (token, bool) {
	before := r.rest
	exponent, exponentErr := r.cborHead()
	mantissa, mantissaErr := r.cborHead()
	if exponentErr != nil || mantissaErr != nil || exponent.major > cborNegative || mantissa.major > cborNegative {
		r.rest = before
		return token{}, false
	}
	return r.literal(exponent.appendInteger(append(mantissa.appendInteger(r.scratch[:0]), 'e'))), true
}

// cborString joins the chunks of a string of indefinite length.
func (r *Reader) cborString(h cborHead) ([]byte, error) {
	if h.info != cborIndefinite {
		return r.take(h.argument)
	}
	for r.scratch = r.scratch[:0]; ; {
		chunk, err := r.cborHead()
		switch {
		case err != nil:
			return nil, err
		case chunk.major == cborSimple && chunk.info == cborIndefinite:
			return r.scratch, nil
		case chunk.major != h.major || chunk.info == cborIndefinite:
			return nil, errNotCBOR
		}
		data, err := r.take(chunk.argument)
		if err != nil {
			return nil, err
		}
		r.scratch = append(r.scratch, data...)
	}
}

func (r *Reader) cborSimple(h cborHead) token {
	switch h.info {
	case cborFalse:
		return r.keyword("false")
	case cborTrue:
		return r.keyword("true")
	case cborHalf:
		return r.literal(AppendFloat(r.scratch[:0], halfFloat(uint16(h.argument)), 64))
	case cborSingle:
		return r.literal(AppendFloat(r.scratch[:0], float64(math.Float32frombits(uint32(h.argument))), 32))
	case cborDouble:
		return r.literal(AppendFloat(r.scratch[:0], math.Float64frombits(h.argument), 64))
	case cborIndefinite:
		return token{kind: breakToken}
	}
	return r.keyword("null")
}

// halfFloat reads IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
func halfFloat(bits uint16) (number float64) {
	switch exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff); exponent {
	case 0:
		number = math.Ldexp(fraction, -24)
	case 0x1f:
		return math.NaN() // or an infinity, which JSON lacks too
	default:
		number = math.Ldexp(1024+fraction, exponent-25)
	}
	if bits>>15 != 0 {
		return -number
	}
	return number
}
