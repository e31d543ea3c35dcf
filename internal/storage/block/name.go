package block

import "strings"

// A Role says what a column is to its records. It is the first byte of the column's name, and
// columns are stored in order of name, so the meta family comes first.
type Role byte

// Time, Head, Rank and Received are vectors: one integer for each row. The rest hold values.
const (
	Time Role = iota
	Head
	Rank
	Device
	Type
	Level
	Module
	Received // in seconds; the detail family starts here
	Stamp
	Seq
	Msg
	Field
	Layout // the templates of text records, and the names of labels
	roles
)

// IsVector reports whether the role is read with Frame.Vector rather than Frame.Column.
func (r Role) IsVector() bool { return r <= Rank || r == Received }

var partNames = [roles]string{Time: "ts", Device: "device", Type: "type", Level: "level", Module: "module",
	Received: "received", Stamp: "ts", Seq: "seq", Msg: "msg"}

// Part is the name that users know the role by, if they do.
func (r Role) Part() string {
	if r >= roles {
		return ""
	}
	return partNames[r]
}

// A Path places a value in its record: ".net.ip", or ".rxInfo[].rssi" within an array. The record
// itself, and a part that no key gave, have the empty path.
//
// Two places may share a path, as "a.b" does with b in a. That loses nothing: a column's cells
// are written and read in the order of the record.
type Path string

// MaxPathBytes keeps long keys from being repeated in the names of all that they hold.
const MaxPathBytes = 512

// Member is the path of an object's key.
func (p Path) Member(key []byte) Path {
	return (p + "." + Path(key[:min(len(key), MaxPathBytes)])).clipped()
}

// Element is the path of an array's elements.
func (p Path) Element() Path { return (p + "[]").clipped() }

func (p Path) clipped() Path { return p[:min(len(p), MaxPathBytes)] }

// Field is the path as users name it: net.ip, or rxInfo.rssi.
func (p Path) Field() string {
	if p == Gateway.Path() {
		return string(p[1:])
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(p), "."), "[]", "")
}

// InArray reports whether the path leads through an array.
func (p Path) InArray() bool { return strings.Contains(string(p), "[]") }

// Is reports whether users name the path so. They leave out the first dot, and may leave out brackets.
func (p Path) Is(field string) bool {
	if len(p) <= len(field) {
		return false
	}
	own := string(p[1:])
	if len(own) == len(field) {
		return own == field
	}
	if last := own[len(own)-1:]; last != "]" && !strings.HasSuffix(field, last) { // the usual way out
		return false
	}
	for own != "" {
		switch {
		case strings.HasPrefix(own, "[]"):
			own = own[len("[]"):]
		case field != "" && own[0] == field[0]:
			own, field = own[1:], field[1:]
		default:
			return false
		}
	}
	return field == ""
}

// A Name is a column's role and path.
type Name string

// NameOf joins a role and a path.
func NameOf(role Role, path Path) Name { return Name([]byte{byte(role)}) + Name(path) }

// Role is what the column is to its records.
func (n Name) Role() Role { return Role(n[0]) }

// Path is where the column's values stand in their records.
func (n Name) Path() Path { return Path(n[1:]) }
