// Package parse turns lines of JSON or text into the columns of a block.
package parse

import "time"

// Limits of one record. A record past one is refused.
const (
	MaxRecordBytes = 1 << 20
	MaxDepth       = 64
	MaxFields      = 2000
	MaxDeviceBytes = 256
)

// MaxValues bounds the memory of one record. An array that takes a record past it is kept whole, as
// one value: it comes back as it was sent and a text search finds it, but its elements are not fields.
const MaxValues = 1 << 16

// A Format says how lines are read.
type Format string

// The formats. Under each, a line that does not parse is kept as text.
const (
	Auto Format = "auto" // JSON where a line starts with a brace, else text
	JSON Format = "json"
	Text Format = "text"
)

// Keys name the keys that give a record's parts, in place of the defaults. A dot reaches into objects.
type Keys struct {
	Time, Device, Type, Level, Module, Msg, Seq string
}

// Options say how to read records. The zero value suits most JSON lines and text.
type Options struct {
	Format     Format         // Auto if empty
	Keys       Keys           // the defaults where empty
	Device     string         // for records that name none
	Zone       *time.Location // for stamps that name none; the machine's if nil
	TimeFormat string         // a Go layout or strftime format, tried before the usual forms
}

// A Refusal names a line that was not stored.
type Refusal struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}
