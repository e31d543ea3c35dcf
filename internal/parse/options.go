// Package parse turns JSON, syslog, logfmt, CSV, line protocol and text into the columns of a block.
//
//	bytes -> text -> records -> records within them -> parts and fields -> columns
//
// A framer (frame*.go) finds the bounds of each record and its kind. A reader for that kind makes it a list
// of items, each a value at a node of the tree of keys. A record that holds others is taken further apart
// (unwrap.go, payload.go, several.go). The items that give parts are found by the user's keys, a profile
// (apply_profile.go) or the general rules (keys.go, time.go). The rules for dropping and redacting
// (redact*.go) take out what must not be stored, and what is left goes to the columns (row.go, layout.go).
package parse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"edgelog/internal/parse/profile"
	"edgelog/internal/parse/stamp"
	"edgelog/internal/text/charset"
)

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

// A Format says how records are read.
type Format string

// The formats. Under each, a record that does not parse is kept as text.
const (
	Auto   Format = "auto" // CSV if the input starts like it, else each record as what it looks like
	JSON   Format = "json" // lines, arrays or pretty-printed
	Text   Format = "text" // with the common prefixes, and stack traces
	Syslog Format = "syslog"
	Logfmt Format = "logfmt"
	CSV    Format = "csv"    // with commas, semicolons, tabs or bars
	Influx Format = "influx" // InfluxDB's line protocol
	Lines  Format = "lines"  // each line is a message, whatever it looks like
)

// Formats names the formats, for users to choose from.
var Formats = []string{string(Auto), string(JSON), string(Text), string(Syslog), string(Logfmt), string(CSV), string(Influx), string(Lines)}

// Keys name the keys that give a record's parts, in place of the defaults. A dot reaches into objects.
type Keys struct {
	Time, Device, Type, Level, Module, Msg, Seq string
}

// Options say how to read records. The zero value suits most input.
type Options struct {
	Format   Format // Auto if empty
	Pattern  string // a regular expression with named groups, tried on text before the common prefixes
	Encoding string // a WHATWG label; if empty, bytes are kept as they are
	Keys     Keys   // the defaults where empty
	// Profile names the one that all records are read by, or is "none". If empty, each record's keys choose.
	Profile  string
	Profiles *profile.Set // the built-in ones if nil
	Fields   Fields

	Device, Type, Module string // for records that name none
	// IsDeviceDefault says that Device is only a file's name or a sender's address, so a key such as sensor_id comes before it.
	IsDeviceDefault bool

	Zone        *time.Location // for stamps that name none; the machine's if nil
	TimeFormat  string         // a Go layout or strftime format, tried before the usual forms
	EpochUnit   time.Duration  // of times that are whole numbers; if 0, their size tells
	ArrivalTime bool           // every record takes it, and its stamp stays a field

	// Context is what came before, if this is not the start of the input. See Cut.
	Context Context
	// Only, unless nil, lists the Block.Ordinals of the records to store, ascending.
	// The others are passed over, and count for nothing in the Batch but its Lines.
	Only []uint32
}

// Check says what is wrong with the options.
func (o *Options) Check() error {
	switch {
	case len(o.Device) > MaxDeviceBytes:
		return errors.New(deviceTooLong)
	case o.Format != "" && !slices.Contains(Formats, string(o.Format)):
		return fmt.Errorf("unknown format %q: use one of %s", o.Format, strings.Join(Formats, ", "))
	}
	_, badContext := o.Context.state()
	err := cmp.Or(badContext, charset.Check(o.Encoding), checkPattern(o.Pattern))
	if err == nil && !o.Fields.IsEmpty() {
		_, err = o.Fields.compile()
	}
	if err == nil && o.Profile != "" && o.Profile != profile.None {
		_, err = o.profiles().Find(o.Profile)
	}
	if err == nil && o.TimeFormat != "" {
		err = stamp.CheckFormat(o.TimeFormat)
	}
	return err
}

func (o *Options) profiles() *profile.Set {
	if o.Profiles == nil {
		return profile.BuiltIn()
	}
	return o.Profiles
}

// decode gives data as UTF-8. Unless the input has ended, it leaves off a character that is cut short.
func (o *Options) decode(data []byte, flow Flow) []byte {
	if o.Encoding == "" {
		return data
	}
	const maxGrowth = 3 // one byte may become U+FFFD
	text := make([]byte, maxGrowth*len(data)+utf8.UTFMax)
	length, _, _ := charset.Decoder(o.Encoding).Transform(text, data, flow == Ended)
	return text[:length]
}

// encodedLength says how many bytes of data give the first length bytes of its decoded text.
func (o *Options) encodedLength(data []byte, length int, flow Flow) int {
	if o.Encoding == "" {
		return length
	}
	_, length, _ = charset.Decoder(o.Encoding).Transform(make([]byte, length), data, flow == Ended)
	return length
}

// A Refusal names a record that was not stored, by its first line.
type Refusal struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}
