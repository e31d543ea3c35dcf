// Package view shows records in the words of their readers: picked, labelled and translated.
package view

import (
	"encoding/json"
	"time"

	"edgelog/internal/query/history"
	"edgelog/store/record"
)

// A Layout says how a view arranges its fields.
type Layout string

// The layouts.
const (
	Columns Layout = "columns" // a table: a line for each record, a column for each field
	Rows    Layout = "rows"    // a card for each record, a row for each field
)

// A Kind is a way to show a field.
type Kind string

// The kinds.
const (
	Text     Kind = "text"
	Lookup   Kind = "lookup" // in a CSV table or a stream
	Enum     Kind = "enum"
	Flags    Kind = "flags"
	Template Kind = "template"
	Service  Kind = "http"
	Diff     Kind = "diff"
)

// Info is what a reader may know of a view.
type Info struct {
	Name        string   `json:"name"`
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Layout      Layout   `json:"layout"`
	TimeLabel   string   `json:"time_label"`
	DeviceLabel string   `json:"device_label"`
	Fields      []Header `json:"fields"`
}

// A Header describes one field of a view.
type Header struct {
	Label string `json:"label"`
	Kind  Kind   `json:"kind"`
}

// A Record is a stored record as a view shows it. It has one cell for each field of the view, in order.
type Record struct {
	Time   time.Time `json:"ts"`
	Device string    `json:"device"`
	Cells  []Cell    `json:"cells"`

	Place record.Place `json:"-"`
}

// A Cell is one field of one record. If the record lacks the field, it has only its label and an empty text.
type Cell struct {
	Label        string          `json:"label"`
	Text         string          `json:"text"`
	Raw          json.RawMessage `json:"raw,omitempty"`          // the stored value; of a template, an object of them
	Untranslated bool            `json:"untranslated,omitempty"` // Text is, or holds, a raw value
	Reason       string          `json:"reason,omitempty"`       // why it is untranslated
	Changes      []Change        `json:"changes,omitempty"`      // of a Diff, whose Text has them on one line
}

// A Change is one line of a Diff cell.
type Change struct {
	history.Difference
	Label        string `json:"label"`
	OldText      string `json:"old_text"`
	NewText      string `json:"new_text"`
	Untranslated bool   `json:"untranslated,omitempty"`
}
