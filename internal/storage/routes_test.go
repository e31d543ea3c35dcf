package storage_test

import (
	"slices"
	"strings"
	"testing"

	"edgelog/internal/parse"
	"edgelog/internal/storage/rules"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

func TestARouteKeepsWhatLogsHides(t *testing.T) {
	logs := rules.Stream{Reading: store.Reading{Keys: parse.Keys{Msg: "note"}}, Fields: parse.Fields{
		Drop:   []string{"token"},
		Redact: []parse.Redaction{{Field: "password"}, {Field: "msg", Pattern: `\d+`, With: "<$0>"}, {Field: "module"}},
	}}
	const line = `{"type":"meter","token":"t","user":{"password":"p"},"note":"card 41","logger":"l","pin":1}`
	const hidden = ` {"type":"meter","user":{"password":"[redacted]"},"note":"card <41>","logger":"[redacted]"`
	for name, test := range map[string]struct {
		own  map[string]rules.Stream
		want string
	}{
		"with no settings":      {nil, hidden + `,"pin":1}`},
		"with rules of its own": {map[string]rules.Stream{"metering": {Fields: parse.Fields{Drop: []string{"pin"}}}}, hidden + `}`},
		"with keys of its own":  {map[string]rules.Stream{"metering": {Reading: store.Reading{Keys: parse.Keys{Module: "unit"}}}}, hidden + `,"pin":1}`},
		"with the same rules":   {map[string]rules.Stream{"metering": logs}, hidden + `,"pin":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			streams := map[string]rules.Stream{"logs": logs}
			for name, own := range test.own {
				streams[name] = own
			}
			f := newFixture(t, parts.Options{Restrict: restrict, Streams: streams, Routes: []store.Route{{When: "type = 'meter'", Stream: "metering"}}})
			f.send([]string{line}, store.AppendOptions{}, 1)
			if got := f.sent("metering"); !slices.Equal(got, []string{test.want}) {
				t.Errorf("got %q\nwant %q", got, test.want)
			}
		})
	}
}

func TestARecordThatNamesItsStreamTakesNoRulesFromLogs(t *testing.T) {
	f := newFixture(t, parts.Options{Restrict: restrict, Routes: []store.Route{{When: "true", Stream: "audit"}},
		Streams: map[string]rules.Stream{"logs": {Fields: parse.Fields{Drop: []string{"token"}}}, "audit": {DropWhen: "level = 'debug'"}}})
	f.send([]string{`{"token":1}`}, store.AppendOptions{Stream: "audit"}, 1)
	if got := f.sent("audit"); !slices.Equal(got, []string{` {"token":1}`}) {
		t.Errorf("got %q", got)
	}
}

func TestARoutedStreamCannotDedupeOnWhatLogsHides(t *testing.T) {
	options := parts.Options{Restrict: restrict, Routes: []store.Route{{When: "true", Stream: "audit"}}, Streams: map[string]rules.Stream{
		"logs":  {Fields: parse.Fields{Redact: []parse.Redaction{{Field: "id"}}}},
		"audit": {DedupeOn: []string{"user.id"}},
	}}
	if _, err := rules.Compile(options.Rules()); err == nil {
		t.Error("every routed record of a device would be a duplicate of its first")
	}
}

func TestAPrintedRecordGetsTheRulesOfTheStreamThatItNames(t *testing.T) {
	f := newFixture(t, parts.Options{Streams: map[string]rules.Stream{"audit": {Fields: parse.Fields{Redact: []parse.Redaction{{Pattern: "hunter2"}}}}}})
	f.send([]string{`{"ts":"2025-03-01T10:00:00Z","stream":"audit","msg":"hunter2","received":"2025-03-01T10:00:00Z"}`}, store.AppendOptions{}, 1)
	if got := f.sent("audit"); len(got) != 1 || strings.Contains(got[0], "hunter2") {
		t.Errorf("got %q", got)
	}
}
