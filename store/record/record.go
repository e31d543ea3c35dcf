// Package record defines a log record as queries return it, its level, and its place in the order.
package record

import "time"

// DefaultStream takes the records that name no stream.
const DefaultStream = "logs"

// A Record is one stored log record. Absent parts are empty.
type Record struct {
	Place    Place
	Stream   string
	Gateway  string    // only if it was read from a fleet's bucket
	Received time.Time // to the second

	Device string
	Type   string
	Level  Level
	Module string

	Msg    string
	Seq    string // a JSON number or string, as it was spelled
	Fields string // a JSON object of every key that gave no part

	Raw string // the record as it was sent; only on request
}

// Time is the record's own stamp if that was believable, else the time it arrived.
func (r *Record) Time() time.Time { return time.Unix(0, r.Place.Time).UTC() }
