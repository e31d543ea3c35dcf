package value

import (
	"math"
	"strconv"
	"time"

	"edgelog/store/record"
)

// AppendText spells the value for people, with a time in the given zone. NULL is empty.
func (v Value) AppendText(dst []byte, zone *time.Location) []byte {
	switch v.Kind {
	case Null:
		return dst
	case Int:
		return strconv.AppendInt(dst, v.bits, 10)
	case Float:
		f := v.Float() + 0 // -0 + 0 is 0
		if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
			return strconv.AppendFloat(dst, f, 'e', -1, 64)
		}
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	case Bool:
		return strconv.AppendBool(dst, v.bits != 0)
	case Level:
		return append(dst, record.Level(v.bits).String()...)
	case Time:
		return time.Unix(0, v.bits).In(zone).AppendFormat(dst, time.RFC3339Nano)
	case Span:
		return append(dst, time.Duration(v.bits).String()...)
	}
	return append(dst, v.Text()...)
}

// AppendJSON spells the value as JSON. Levels, times and intervals are strings.
func (v Value) AppendJSON(dst []byte, zone *time.Location) []byte {
	switch v.Kind {
	case Null:
		return append(dst, "null"...)
	case Text:
		return record.AppendQuoted(dst, v.Text())
	case Level, Time, Span:
		return append(v.AppendText(append(dst, '"'), zone), '"')
	}
	return v.AppendText(dst, zone)
}

func (v Value) String() string { return string(v.AppendText(nil, time.UTC)) }
