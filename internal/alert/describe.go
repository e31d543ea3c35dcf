package alert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgelog/internal/alert/event"
	"edgelog/internal/text/clip"
	"edgelog/internal/text/units"
	"edgelog/store"
	"edgelog/store/record"
)

// linkSpan is how much the page shows on either side of an alert.
const linkSpan = 15 * time.Minute

func timeOf(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }

// emit gives each event a later time than the one before, so that they are read back in order.
func (st *state) emit(e event.Event) {
	e.ID = fmt.Sprintf("%016x", rand.Uint64()) //nolint:gosec // it only tells events apart
	st.emitted = max(st.emitted+1, st.wall)
	e.Time = timeOf(st.emitted)
	st.outbox = append(st.outbox, e)
}

func (st *state) describe(r *rule, k key, a *alert, status event.Status) event.Event {
	about := row{Device: st.devices[k].name}
	if r.kind.isPolled() {
		about = r.rows[k]
	}
	e := st.newEvent(r, about, a, status)
	if r.kind == Silent && status == event.Firing {
		silence := units.FormatDuration(r.silenceOf(r.watches[k]))
		e.Summary, e.Values = e.Summary+"nothing has arrived for "+silence, map[string]string{"silent": silence}
		e.Source = &event.Source{Stream: r.spec.Stream} // its last record, which complete finds
	}
	if a.isFlapping() && status == event.Firing {
		e.Flapping = true
		e.Summary += "; it is flapping, so it stays firing until it has been calm for " + units.FormatDuration(r.calmSpan())
	}
	return e
}

func (st *state) newEvent(r *rule, about row, a *alert, status event.Status) event.Event {
	e := event.Event{Time: timeOf(st.wall), Status: status, Rule: r.name, Kind: string(r.kind), Gateway: st.gateway, Device: about.Device,
		StartsAt: timeOf(a.since), Notify: r.spec.Notify, OneOff: r.kind.isOneOff(), Muted: a.notice == muted || a.notice == unrecorded}
	if len(about.Labels)+len(r.spec.Labels) > 0 {
		e.ExtraLabels = map[string]string{}
		maps.Copy(e.ExtraLabels, r.spec.Labels)
		maps.Copy(e.ExtraLabels, about.Labels)
	}
	e.Fingerprint = event.Fingerprint(e.Labels())
	if status == event.Firing {
		e.Values = maps.Clone(about.Values)
	}
	if a.cause != (cause{}) {
		place := record.Place{Time: a.cause.time, Head: a.cause.head, Rank: a.cause.rank}
		e.Source = &event.Source{Stream: r.spec.Stream, Cursor: place.Cursor(), Fields: r.fields}
	}
	e.Summary, e.Link = r.title(about.Device)+r.explain(about, status), r.link(&e)
	return e
}

func (r *rule) title(device string) string {
	if device == "" {
		return cmp.Or(r.spec.Summary, r.name)
	}
	return cmp.Or(r.spec.Summary, r.name) + " on " + device
}

// explain gives the words that follow the title.
func (r *rule) explain(about row, status event.Status) string {
	isOver := status == event.Resolved
	condition := clip.Valid(strings.Join(strings.Fields(r.spec.When), " "), maxValueBytes)
	switch {
	case r.kind == NewPattern:
		return ": a new kind of message"
	case r.kind == When && isOver:
		return ": no longer " + condition
	case r.kind == When && r.hold > 0:
		return ": " + condition + " for " + units.FormatDuration(r.hold)
	case r.kind == When:
		return ": " + condition
	case r.kind == Silent && isOver:
		return ": records arrive again"
	case r.kind == Silent:
		return ": "
	case r.kind == Problems && isOver:
		return ": no longer a problem: " + about.Text
	case r.kind == Problems:
		return ": " + about.Text
	case r.kind == SQL:
		shown := event.Event{Values: map[string]string{}}
		maps.Copy(shown.Values, about.Labels)
		if isOver {
			return inBrackets(shown.ValueList()) + ": no longer found"
		}
		maps.Copy(shown.Values, about.Values)
		return inBrackets(shown.ValueList())
	}
	return ""
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// link gives the address within the web page that shows what an alert is about.
func (r *rule) link(e *event.Event) string {
	switch r.kind {
	case Problems:
		return "#/storage"
	case SQL:
		return "#/sql?" + url.Values{"q": {r.spec.SQL}}.Encode()
	}
	params := url.Values{"since": {e.StartsAt.Add(-linkSpan).Format(time.RFC3339)}, "until": {e.Time.Add(linkSpan).Format(time.RFC3339)}}
	if e.Device != "" {
		params.Set("device", e.Device)
	} else if r.spec.Match != "" || r.spec.When != "" {
		params.Set("where", r.condition())
	}
	if r.spec.Stream != "" {
		params.Set("stream", r.spec.Stream)
	}
	return "#/search?" + params.Encode()
}

// complete adds to an event what only its record can tell, and puts the page's address before its link.
// The rules keep no values, since few of the records that meet a condition are ever announced.
func complete(ctx context.Context, db Database, e *event.Event, pageURL string, coldLimit int64) {
	if r := findSource(ctx, db, e, coldLimit); r != nil {
		e.Source = &event.Source{Stream: r.Stream, Cursor: r.Place.Cursor(), Fields: e.Source.Fields}
		e.Link += "&" + url.Values{"record": {e.Source.Cursor}, "of": {r.Device}}.Encode()
		addNumbers(e, r)
	} else {
		e.Source = nil
	}
	e.Link = pageURL + e.Link
}

// findSource returns nil if the record is gone or cannot be read. The event is worth storing all the same.
func findSource(ctx context.Context, db Database, e *event.Event, coldLimit int64) (found *store.Record) {
	if e.Source == nil {
		return nil
	}
	q := store.Query{Stream: e.Source.Stream, Until: e.Time.Add(1), Limit: 1, ColdLimit: coldLimit}
	if e.Device != "" {
		q.Devices = []string{e.Device}
	}
	place, err := record.ParseCursor(e.Source.Cursor)
	if err == nil {
		q.Since, q.Until, q.After = timeOf(place.Time), time.Time{}, new(place.Next())
	}
	_, _ = db.Query(ctx, q, func(r *store.Record) error {
		if r.Device == e.Device && (q.After == nil || r.Place == place) {
			found = new(r.Clone())
		}
		return nil
	})
	return found
}

// addNumbers stores the readings that the rule tests. Texts stay in the record, so that they are deleted with it.
func addNumbers(e *event.Event, r *store.Record) {
	readings := event.Event{Values: map[string]string{}}
	for _, name := range e.Source.Fields {
		if value := event.Field(r, name); slices.Contains([]gjson.Type{gjson.Number, gjson.True, gjson.False}, value.Type) {
			readings.Values[name] = clip.Valid(value.Raw, maxValueBytes)
		}
	}
	if len(readings.Values) > 0 {
		e.Values, e.Summary = readings.Values, e.Summary+inBrackets(readings.ValueList())
	}
}
