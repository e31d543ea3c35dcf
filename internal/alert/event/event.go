// Package event defines the records of the stream _alerts. Each is one change of an alert's state.
// The rules write them, and notifiers read them.
//
// A stored event holds no copy of the records that raised it, only their places. Load fetches their text
// when it is needed, so text that has been deleted or has expired is never shown or sent.
package event

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/store"
	"edgelog/store/record"
)

// Stream holds the events.
const Stream = record.AlertStream

// A Status says whether an alert begins or ends.
type Status string

// The statuses, as Alertmanager spells them.
const (
	Firing   Status = "firing"
	Resolved Status = "resolved"
)

// An Event says that an alert began or ended.
type Event struct {
	Time time.Time `json:"ts"` // of the change, by the gateway's clock
	// ID is this event's alone, and is the same each time that it is sent.
	ID string `json:"id"`
	// Fingerprint is the hash of the labels, so an alert's end has the same one as its beginning.
	Fingerprint string `json:"fingerprint"`
	Status      Status `json:"status"`

	Rule    string `json:"alertname"`
	Kind    string `json:"kind"` // of the rule: match, when, silent, new_pattern, sql or problems
	Gateway string `json:"gateway"`
	Device  string `json:"device,omitempty"`
	// ExtraLabels are the rule's own, and those that tell apart the alerts of one rule and device.
	ExtraLabels map[string]string `json:"labels,omitempty"`

	StartsAt time.Time `json:"starts_at"`
	EndsAt   time.Time `json:"ends_at,omitzero"` // only if it is resolved

	Summary string            `json:"msg"`              // one line for a person
	Values  map[string]string `json:"values,omitempty"` // of the fields that the rule tests, or of a SQL row
	Link    string            `json:"link,omitempty"`   // to the web page
	Source  *Source           `json:"source,omitempty"` // the record that caused the change, if one did

	Notify []string `json:"notify,omitempty"` // the notifiers that it goes to; all if empty
	// OneOff marks something that happened, such as a crash. It fires, and no event resolves it.
	OneOff bool `json:"one_off,omitempty"`
	// Muted marks an event that is kept for the history, and goes to no notifier.
	Muted bool `json:"muted,omitempty"`
	// Grouped, if not 0, is how many alerts of a storm this event stands for.
	Grouped int `json:"grouped,omitempty"`
	// Flapping marks an alert that has changed too often, and is held as firing until it settles.
	Flapping bool `json:"flapping,omitempty"`

	// Load fills these. They are not stored.
	Records []Line `json:"records,omitempty"`
	Before  []Line `json:"before,omitempty"` // the device's records just before, oldest first
}

// A Source locates a record.
type Source struct {
	Stream string `json:"stream"`
	Cursor string `json:"cursor"` // its place, as record.Place.Cursor spells it
	// Fields are those that the rule tests. Load adds to Values the ones that are text.
	Fields []string `json:"fields,omitempty"`
}

// GoesTo reports whether a notifier should send the event.
func (e *Event) GoesTo(notifier string) bool {
	return !e.Muted && (len(e.Notify) == 0 || slices.Contains(e.Notify, notifier))
}

// Labels are the alert's identity: alertname, gateway, device if it has one, and the extra ones.
func (e *Event) Labels() map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, e.ExtraLabels)
	labels["alertname"], labels["gateway"] = e.Rule, e.Gateway
	if e.Device != "" {
		labels["device"] = e.Device
	}
	return labels
}

// Annotations are what a person needs to know. Each value is there under its own name, and all of them under
// "values". Call Load first, for "records" and "before".
func (e *Event) Annotations() map[string]string {
	annotations := map[string]string{}
	for name, value := range e.Values {
		annotations[LabelName(name)] = value
	}
	own := map[string]string{"id": e.ID, "summary": e.Headline(), "values": e.ValueList(), "link": e.Link,
		"records": joinLines(e.Records), "before": joinLines(e.Before)}
	if e.Grouped > 0 {
		own["grouped"] = strconv.Itoa(e.Grouped)
	}
	if e.Flapping {
		own["flapping"] = "true"
	}
	maps.DeleteFunc(own, func(_, text string) bool { return text == "" })
	maps.Copy(annotations, own)
	return annotations
}

// Headline is the summary, and for a one-off event also the message of its record, once that is loaded.
func (e *Event) Headline() string {
	if !e.OneOff || len(e.Records) == 0 || e.Records[0].Msg == "" {
		return e.Summary
	}
	firstLine, _, _ := strings.Cut(e.Records[0].Msg, "\n")
	return e.Summary + ": " + firstLine
}

// ValueList spells the values in order of name, as in "door=open, temp=-12.5".
func (e *Event) ValueList() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(e.Values)) {
		pairs = append(pairs, name+"="+e.Values[name])
	}
	return strings.Join(pairs, ", ")
}

// LabelName makes a name fit for Alertmanager, which takes letters, digits and underscores, and no digit first.
func LabelName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// Fingerprint hashes labels.
func Fingerprint(labels map[string]string) string {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		text = strconv.AppendQuote(strconv.AppendQuote(text, name), labels[name])
	}
	return fmt.Sprintf("%016x", xxh3.Hash(text))
}

// Batch returns what stores the events. Add the positions that must be stored with them.
func Batch(events ...Event) (store.Batch, error) {
	const none = "_none" // a key that no event has, so that no field is taken for that part
	batch := store.Batch{Stream: Stream, IsOwn: true, Options: store.ParseOptions{Format: store.FormatJSON, Profile: "none",
		Keys: store.PartKeys{Time: "ts", Device: "device", Msg: "msg", Type: none, Level: none, Module: none, Seq: none}}}
	for _, e := range events {
		e.Records, e.Before = nil, nil
		line, err := json.Marshal(e)
		if err != nil {
			return batch, fmt.Errorf("the alert %s cannot be stored: %w", e.Rule, err)
		}
		batch.Lines = append(append(batch.Lines, line...), '\n')
	}
	return batch, nil
}

// Query picks every event, in the form that Decode needs. It suits a subscription too.
func Query() store.Query { return store.Query{Stream: Stream, Form: store.MetaRaw} }

// Decode reads a record that Query picked. It fails for one that is no event, such as one that a
// sender put in the stream before its name was reserved. Pass over those.
func Decode(r *store.Record) (Event, error) {
	var e Event
	if err := json.Unmarshal([]byte(r.Raw), &e); err != nil {
		return Event{}, fmt.Errorf("a record of %s is no alert: %w", Stream, err)
	}
	if e.ID == "" || e.Rule == "" || e.Status != Firing && e.Status != Resolved {
		return Event{}, fmt.Errorf("a record of %s is no alert: it lacks an id, an alertname or a status", Stream)
	}
	return e, nil
}
