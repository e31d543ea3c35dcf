package event_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/testkit"
	"edgelog/store"
)

func open(t *testing.T) *store.Store {
	db, err := store.Open(t.TempDir(), store.Options{})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, db.Close()) })
	return db
}

func TestAnEventComesBackAsItWasStored(t *testing.T) {
	db, at := open(t), time.Date(2026, 3, 1, 12, 0, 0, 5, time.UTC)
	stored := []event.Event{
		{Time: at, ID: "1", Fingerprint: "f", Status: event.Firing, Rule: "warm", Kind: "when", Gateway: "g", Device: "fz \"1\"\n", StartsAt: at,
			ExtraLabels: map[string]string{"severity": "page", "level": "x"}, Summary: `{"msg":"looks like JSON","level":"fatal"}`,
			Values: map[string]string{"temp": "-12.5", "a.b": "<x>", "ts": "1"}, Source: &event.Source{Stream: "logs", Cursor: "c"}, Notify: []string{"ops"}, Flapping: true},
		{Time: at.Add(1), ID: "2", Status: event.Resolved, Rule: "warm", StartsAt: time.Unix(5, 0).UTC(), EndsAt: at, Summary: "level=error a=b", Muted: true, Grouped: 7},
	}
	batch, err := event.Batch(stored...)
	testkit.Check(t, err)
	_, err = db.Write(t.Context(), batch)
	testkit.Check(t, err)

	var got []event.Event
	q := event.Query()
	q.Forward = true
	_, err = db.Query(t.Context(), q, func(r *store.Record) error {
		e, err := event.Decode(r)
		if got = append(got, e); r.Device != e.Device || !r.Time().Equal(e.Time) {
			t.Errorf("the record has device %q and time %v, and its event %q and %v", r.Device, r.Time(), e.Device, e.Time)
		}
		return err
	})
	testkit.Check(t, err)
	if !reflect.DeepEqual(got, stored) {
		t.Errorf("got  %+v\nwant %+v", got, stored)
	}
}

func TestLoadShowsOnlyRecordsThatAreStillStored(t *testing.T) {
	db := open(t)
	_, err := db.Append(t.Context(), strings.NewReader(`{"ts":"2026-03-01T12:00:00Z","device":"a","msg":"secret"}
{"ts":"2026-03-01T12:00:01Z","device":"b","msg":"other"}
{"ts":"2026-03-01T12:00:02Z","device":"a","msg":"low heap"}
{"ts":"2026-03-01T12:00:03Z","device":"a","msg":"panic"}
{"ts":"2026-03-01T12:00:03Z","device":"a","msg":"after"}`), store.AppendOptions{})
	testkit.Check(t, err)
	e := event.Event{Device: "a", OneOff: true, Summary: "crash on a"}
	_, err = db.Query(t.Context(), store.Query{Text: []string{"panic"}}, func(r *store.Record) error {
		e.Source = &event.Source{Stream: r.Stream, Cursor: r.Place.Cursor()}
		return nil
	})
	testkit.Check(t, err)

	testkit.Check(t, e.Load(t.Context(), db))
	if len(e.Before) != 2 || !strings.Contains(e.Before[0].Text, "secret") || e.Headline() != "crash on a: panic" {
		t.Errorf("loaded %+v", e)
	}
	_, err = db.Delete(t.Context(), store.Deletion{Filter: store.Where("msg IN ('secret', 'panic')")})
	testkit.Check(t, err)
	testkit.Check(t, e.Load(t.Context(), db))
	if len(e.Before) != 1 || len(e.Records) != 0 || e.Headline() != "crash on a" {
		t.Errorf("after the deletion, loaded %+v", e)
	}
}
