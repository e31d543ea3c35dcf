package columnar

import (
	"edgelog/internal/storage/block"
	"edgelog/store/record"
)

// These are plain data, which the codec and its readers share.
type (
	// A Name is a column's role and path.
	Name = block.Name
	// A Role says what a column is to its records.
	Role = block.Role
	// A Path places a value in its record: ".net.ip", or ".rxInfo[].rssi" within an array.
	Path = block.Path
	// A Part is one part, such as the device, of every row of a block.
	Part = block.Part
)

// The roles. Those before Received are in a block's meta family, which can be fetched without the rest.
const (
	Time     = block.Time // in nanoseconds
	Head     = block.Head // with Time and Rank, a record.Place
	Rank     = block.Rank
	Device   = block.Device
	Type     = block.Type
	Level    = block.Level
	Module   = block.Module
	Received = block.Received // in seconds
	Stamp    = block.Stamp    // the time as it was spelled
	Seq      = block.Seq
	Msg      = block.Msg
	Field    = block.Field
)

// Gateway names the column that a block has if it is one of several gateways'.
const Gateway = block.Gateway

// FieldAt names the column of a field.
func FieldAt(path Path) Name { return block.NameOf(block.Field, path) }

// LevelOf reads a value of a Level column, which holds each level as it was spelled.
func LevelOf(text []byte) record.Level { return block.LevelOf(text) }
