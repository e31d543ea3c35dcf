package event

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgelog/internal/text/clip"
	"edgelog/store"
	"edgelog/store/record"
)

// Bounds on what Load adds to an event, so that it fits a notification.
const (
	linesBefore  = 5
	timeBefore   = time.Hour
	maxLineBytes = 1000
)

// A Line is a record as a notification shows it. Its texts are a device's, so they may hold any character.
type Line struct {
	Time time.Time `json:"ts"`
	Msg  string    `json:"msg,omitempty"`
	Text string    `json:"text"` // the record as it was sent, cut short if it is long
}

func joinLines(lines []Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return strings.Join(texts, "\n")
}

// A Database has the records that events refer to. A *store.Store is one.
type Database interface {
	Query(ctx context.Context, q store.Query, emit func(*store.Record) error) (store.Result, error)
}

// Load fills Records and Before, and adds to Values. It leaves out records that are gone, and those that are only in the
// cold tier, since a notification must not wait for the uplink. After an error the event is still worth sending.
func (e *Event) Load(ctx context.Context, db Database) error {
	e.Records, e.Before = nil, nil
	if e.Source == nil {
		return nil
	}
	place, err := record.ParseCursor(e.Source.Cursor)
	if err != nil {
		return err
	}
	q := store.Query{Stream: e.Source.Stream, After: new(place.Next()), Since: time.Unix(0, place.Time).Add(-timeBefore),
		Limit: 1 + linesBefore, ColdLimit: store.SkipCold, Form: store.MetaRaw}
	if e.Device != "" {
		q.Devices = []string{e.Device}
	}
	_, err = db.Query(ctx, q, func(r *store.Record) error {
		line := Line{Time: r.Time(), Text: clip.Valid(r.Raw, maxLineBytes)}
		switch {
		case r.Place == place:
			e.Records = []Line{line}
		case r.Device == e.Device && len(e.Before) < linesBefore: // a * in an id matches other devices too
			e.Before = append([]Line{line}, e.Before...)
		}
		return nil
	})
	if err != nil || len(e.Records) == 0 {
		return err
	}
	q.Form, q.Limit = store.Full, 1 // no form has both the message and the text as it was sent
	_, err = db.Query(ctx, q, func(r *store.Record) error {
		if r.Place == place {
			e.Records[0].Msg = clip.Valid(r.Msg, maxLineBytes)
			e.addValues(r)
		}
		return nil
	})
	return err
}

func (e *Event) addValues(r *store.Record) {
	values := map[string]string{}
	for _, name := range e.Source.Fields {
		if value := Field(r, name); value.Type != gjson.Null {
			values[name] = clip.Valid(value.String(), maxLineBytes)
		}
	}
	maps.Copy(values, e.Values)
	if len(values) > 0 {
		e.Values = values
	}
}

// MessagePart is the name that SQL has for a record's message.
const MessagePart = "msg"

// Field gives a record's field by the name that SQL has for it, in which a dot may reach into an object.
// The message counts as one if it is a number, as a sensor's bare reading is.
func Field(r *store.Record, name string) gjson.Result {
	if name == MessagePart {
		if value := gjson.Parse(r.Msg); value.Type == gjson.Number && gjson.Valid(r.Msg) {
			return value
		}
		return gjson.Result{}
	}
	if value := gjson.Get(r.Fields, gjson.Escape(name)); value.Exists() {
		return value
	}
	return gjson.Get(r.Fields, strings.ReplaceAll(gjson.Escape(name), `\.`, "."))
}
