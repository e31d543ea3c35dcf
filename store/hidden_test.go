package store_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/store"
	"edgelog/store/record"
)

func TestHiddenStreamsCountOnlyWhenNamed(t *testing.T) {
	ctx := t.Context()
	db, err := store.Open(t.TempDir(), store.Options{Cold: "file://" + t.TempDir()})
	testkit.Check(t, err)
	defer func() { testkit.Check(t, db.Close()) }()
	for stream, device := range map[string]string{"logs": "seen", record.AlertStream: "hidden"} {
		_, err := db.Write(ctx, store.Batch{Stream: stream, IsOwn: true, Lines: []byte(`{"ts":"2026-01-01T00:00:00Z","device":"` + device + `"}`)})
		testkit.Check(t, err)
	}
	found := func(stream string) (devices string) {
		_, err := db.Query(ctx, store.Query{Stream: stream}, func(r *store.Record) error { devices += r.Device + " "; return nil })
		testkit.Check(t, err)
		_, err = db.Devices(ctx, stream, func(d store.Device) error { devices += d.ID + " "; return nil })
		testkit.Check(t, err)
		return devices
	}
	expect := func(tier string) {
		status, err := db.Status(ctx, store.StatusOptions{})
		testkit.Check(t, err)
		if all, named := found(""), found(record.AlertStream); all != "seen seen " || named != "hidden hidden " || status.Records != 1 || status.Devices != 1 {
			t.Errorf("%s: found %q, by name %q, and counted %d records of %d devices", tier, all, named, status.Records, status.Devices)
		}
	}
	expect("head")
	_, err = db.Compact(ctx, store.CompactOptions{})
	testkit.Check(t, err)
	expect("hot")
	_, err = db.Flush(ctx, store.FlushOptions{OlderThan: new(time.Duration(0))})
	testkit.Check(t, err)
	expect("cold")

	deleted, err := db.Delete(ctx, store.Deletion{Filter: store.Filter{Devices: []string{"*"}}})
	testkit.Check(t, err)
	if named := found(record.AlertStream); deleted.Records != 1 || named != "hidden hidden " {
		t.Errorf("a deletion that named no stream took %d records, and left %q", deleted.Records, named)
	}
}

func TestSendersCannotStartAHiddenStream(t *testing.T) {
	dir := t.TempDir()
	send := func(options store.Options, stream, line string) error {
		db, err := store.Open(dir, options)
		testkit.Check(t, err)
		defer func() { testkit.Check(t, db.Close()) }()
		_, err = db.Append(t.Context(), strings.NewReader(line), store.AppendOptions{Stream: stream})
		return err
	}
	declared := store.Options{Streams: map[string]store.Stream{"_mine": {}, record.AlertStream: {}}}
	for _, refused := range []error{
		send(store.Options{}, "_mine", "hello"),
		send(declared, record.AlertStream, "hello"),
		send(declared, "", `{"ts":"2026-01-01T00:00:00Z","stream":"_audit","msg":"hello","received":"2026-01-01T00:00:00Z"}`),
		store.Options{Routes: []store.Route{{When: "true", Stream: record.AuditStream}}}.Check(),
	} {
		if !errors.Is(refused, store.ErrInvalid) {
			t.Errorf("got %v, want a refusal", refused)
		}
	}
	testkit.Check(t, send(declared, "_mine", "hello"))
	testkit.Check(t, send(store.Options{}, "_mine", "it has records now, as one from release 0.1.0 may"))
}

func TestOnlyOwnStreamsExpireByDefault(t *testing.T) {
	options := store.Options{Streams: map[string]store.Stream{record.AuditStream: {Retention: time.Hour}}}
	for stream, want := range map[string]time.Duration{record.AlertStream: store.OwnRetention, record.AuditStream: time.Hour, "_mine": 0} {
		if got := options.StreamOptions(stream).Retention; got != want {
			t.Errorf("%s is kept for %v, want %v", stream, got, want)
		}
	}
}
