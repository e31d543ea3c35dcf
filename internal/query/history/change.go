// Package history turns records that hold an entity's state into its changes, field by field.
package history

import (
	"encoding/json"
	"time"

	"edgelog/store/record"
)

// An Action says what a record did to its entity.
type Action string

// The actions.
const (
	Created Action = "created" // it has no before, or is the first snapshot; every field is Added
	Updated Action = "updated"
	Deleted Action = "deleted" // it has no after, or a snapshot of null; every field is Removed
	Unknown Action = "unknown" // the previous snapshot could not be read; every field is Added
)

// A Change is what one record did to one entity.
type Change struct {
	Time    time.Time    `json:"ts"`
	Gateway string       `json:"gateway,omitempty"` // only in a fleet, where each has entities of its own
	Stream  string       `json:"stream"`
	Device  string       `json:"device"`
	Entity  string       `json:"entity"` // what kind of thing changed, such as "Pump settings"
	Key     string       `json:"key"`
	By      string       `json:"by,omitempty"` // who made the change
	Action  Action       `json:"action"`
	Fields  []Difference `json:"fields"`

	Place record.Place `json:"-"`
}

// An Op says what happened to one field.
type Op string

// The ops.
const (
	Added   Op = "added" // there is no Old
	Changed Op = "changed"
	Removed Op = "removed" // there is no New
)

// A Difference is one field's change.
type Difference struct {
	Field string          `json:"field"` // with dots into objects
	Op    Op              `json:"op"`
	Old   json.RawMessage `json:"old,omitempty"`
	New   json.RawMessage `json:"new,omitempty"`
}
