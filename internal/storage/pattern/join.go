package pattern

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"
)

// Append appends the text of one value of a scalar pattern. Its variables are every stride'th of vars.
func (p Pattern) Append(dst []byte, vars []int64, stride int, blobs []byte) []byte {
	rest, next := p[1:], 0
	for len(rest) > 0 {
		if rest[0] != marker {
			at := bytes.IndexByte(rest, marker)
			if at < 0 {
				return append(dst, rest...)
			}
			dst, rest = append(dst, rest[:at]...), rest[at:]
		}
		if slot := (Slot{Form(rest[1]), rest[2]}); slot.form == nul {
			dst = append(dst, 0)
		} else {
			dst = slot.append(dst, vars[next], blobs)
			next += stride
		}
		rest = rest[slotBytes:]
	}
	return dst
}

// AppendMasked appends the text of a scalar pattern with mask in place of each run of variables.
func (p Pattern) AppendMasked(dst []byte, mask string) []byte {
	masked := false
	for at := 1; at < len(p); at++ {
		isVariable := p[at] == marker && Form(p[at+1]) != nul
		if !isVariable {
			dst = append(dst, p[at])
		} else if !masked {
			dst = append(dst, mask...)
		}
		masked = isVariable
		if p[at] == marker {
			at += slotBytes - 1
		}
	}
	return dst
}

func (s Slot) append(dst []byte, value int64, blobs []byte) []byte {
	const lowerHex, upperHex = "0123456789abcdef", "0123456789ABCDEF"
	switch s.form {
	case decimal:
		return appendDecimal(dst, value, int(s.arg))
	case trimmed, trimmedToPoint:
		return s.appendTrimmed(dst, value)
	case padded:
		return appendPadded(dst, uint64(value), int(s.arg))
	case hexLower:
		return appendHex(dst, value, int(s.arg&^isID), lowerHex)
	case hexUpper:
		return appendHex(dst, value, int(s.arg&^isID), upperHex)
	case macLower:
		return appendMAC(dst, value, s.arg, lowerHex)
	case macUpper:
		return appendMAC(dst, value, s.arg, upperHex)
	case ipv4:
		for shift := 24; shift >= 0; shift -= 8 {
			dst = append(strconv.AppendInt(dst, value>>shift&255, 10), '.')
		}
		return dst[:len(dst)-1]
	case stamp, clock:
		return s.appendTime(dst, uint64(value))
	case base64:
		return appendBase64(dst, value, int(s.arg))
	case single:
		return strconv.AppendFloat(dst, float64(math.Float32frombits(uint32(value))), 'f', -1, 64)
	default:
		return append(dst, blobs[value:][:s.arg]...)
	}
}

func appendDecimal(dst []byte, value int64, scale int) []byte {
	if scale == 0 {
		return strconv.AppendInt(dst, value, 10)
	}
	if value < 0 {
		dst, value = append(dst, '-'), -value
	}
	var whole int64
	if scale < len(powers) {
		whole, value = value/powers[scale], value%powers[scale]
	}
	return appendPadded(append(strconv.AppendInt(dst, whole, 10), '.'), uint64(value), scale)
}

func appendPadded(dst []byte, value uint64, width int) []byte {
	start := len(dst)
	dst = slices.Grow(dst, width)[:start+width]
	for at := len(dst) - 1; at >= start; at-- {
		dst[at], value = byte('0'+value%10), value/10
	}
	return dst
}

func appendHex(dst []byte, value int64, width int, alphabet string) []byte {
	for shift := 4 * (width - 1); shift >= 0; shift -= 4 {
		dst = append(dst, alphabet[value>>shift&15])
	}
	return dst
}

func appendMAC(dst []byte, value int64, separator byte, alphabet string) []byte {
	for shift := 40; shift >= 0; shift -= 8 {
		dst = append(dst, alphabet[value>>(shift+4)&15], alphabet[value>>shift&15], separator)
	}
	return dst[:len(dst)-1]
}

func (s Slot) appendTime(dst []byte, units uint64) []byte {
	decimals := int(s.arg & fraction)
	seconds := units / uint64(powers[decimals])
	if s.form == stamp {
		year, month, day := time.Unix(int64(seconds), 0).UTC().Date()
		dst = appendPair(appendPair(dst, year/100), year%100)
		dst = appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
		dst = append(dst, ' ')
		if s.arg&withT != 0 {
			dst[len(dst)-1] = 'T'
		}
	}
	inDay := int(seconds % 86400)
	dst = append(appendPair(dst, inDay/3600), ':')
	dst = appendPair(append(appendPair(dst, inDay/60%60), ':'), inDay%60)
	if decimals == 0 {
		return dst
	}
	dst = append(dst, '.')
	if s.arg&withComma != 0 {
		dst[len(dst)-1] = ','
	}
	return appendPadded(dst, units-seconds*uint64(powers[decimals]), decimals)
}

func appendPair(dst []byte, value int) []byte {
	return append(dst, byte('0'+value/10), byte('0'+value%10))
}
