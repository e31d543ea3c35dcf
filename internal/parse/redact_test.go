package parse

import (
	"strings"
	"testing"
)

// storedUnder gives all that can be read back of some text that was stored under rules.
func storedUnder(t *testing.T, fields Fields, text string) string {
	batch := new(Parser).Parse([]byte(text), 1, Options{Fields: fields}, now)
	return strings.Join(rawOf(t, batch), "\n") + "\n" + describeBatch(t, batch)
}

func TestRulesNameABatchsValuesByEitherPath(t *testing.T) {
	const telegraf = `{"site":"SITE","metrics":[{"fields":{"pin":"SECRET","v":"KEPT"},"name":"door","timestamp":1782900000}]}`
	const thingsBoard = `{"door":[{"ts":1782900000,"values":{"pin":"SECRET","v":"KEPT"}}]}`
	for _, test := range []struct {
		text     string
		fields   Fields
		keepSite bool
	}{
		{telegraf, Fields{Drop: []string{"fields.pin"}}, true},
		{telegraf, Fields{Drop: []string{"metrics.fields.pin", "metrics.site"}}, true},
		{telegraf, Fields{Redact: []Redaction{{Field: "metrics.*.pin"}}}, true},
		{telegraf, Fields{Keep: []string{"metrics.fields.v", "metrics.site"}}, false},
		{thingsBoard, Fields{Drop: []string{"*.values.pin"}}, false},
	} {
		got := storedUnder(t, test.fields, test.text)
		if strings.Contains(got, "SECRET") || !strings.Contains(got, "KEPT") || strings.Contains(got, "SITE") != test.keepSite {
			t.Errorf("%+v: %s", test.fields, got)
		}
	}
	if got := storedUnder(t, Fields{Drop: []string{"metrics.fields"}}, telegraf+"\n"+`{"fields":"LATER"}`); !strings.Contains(got, "LATER") {
		t.Errorf("the batch's path holds for the record after it: %s", got)
	}
}

func TestAMatchInTheLineDoesNotSpareAnEscapedValue(t *testing.T) {
	for _, text := range []string{
		`door,user=top\ secret note="top secret"`,
		`2026-07-01 10:00:00 INFO {"a":"top secret","b":"top\u0020secret"}`,
	} {
		if got := storedUnder(t, Fields{Redact: []Redaction{{Pattern: "top secret"}}}, text); strings.Contains(got, "secret") {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestARedactedValueGivesNoPart(t *testing.T) {
	const text = `{"time":"2026-07-01 10:00:00","model":"Meter","id":"48151623","mic":"CRC"}`
	if got := storedUnder(t, Fields{Redact: []Redaction{{Pattern: `^\d{8}$`}}}, text); strings.Contains(got, "48151623") {
		t.Error(got)
	}
}

func TestAMatchInTheLineDoesNotSpareAnAnchoredOne(t *testing.T) {
	got := storedUnder(t, Fields{Redact: []Redaction{{Pattern: `^\d{8}$|secret`}}}, "note=secret id=48151623")
	if !strings.HasPrefix(got, "note=[redacted] id=[redacted]\n") {
		t.Error(got)
	}
}

func TestPatternsSeeTheElementsOfAnArrayInALine(t *testing.T) {
	fields := Fields{Redact: []Redaction{{Pattern: `^\d{8}$`}, {Pattern: "top secret"}}}
	got := storedUnder(t, fields, `2026-07-01 10:00:00 INFO {"a":["top\u0020secret",[48151623,-1.5,true,"\u0041"]]}`)
	if !strings.Contains(got, `{"a":["[redacted]",["[redacted]",-1.5,true,"\u0041"]]}`) || strings.Contains(got, "secret") {
		t.Error(got)
	}
}

func TestAReplacementIsNotRedactedAgain(t *testing.T) {
	for _, text := range []string{
		"key abcdefgh ok",
		"2026-07-01T10:00:00Z stdout F key abcdefgh ok",
		`{"log":"key abcdefgh ok\n","stream":"stdout","time":"2026-07-01T10:00:00Z"}`,
	} {
		if got := storedUnder(t, Fields{Redact: []Redaction{{Pattern: `\b[a-z]{8}\b`}}}, text); strings.Count(got, "key [redacted] ok") != 2 {
			t.Error(got)
		}
	}
}

func TestAPartMadeOfPairsIsRedacted(t *testing.T) {
	const pairs = "time=2026-07-01T10:00:00Z model=Meter id=48151623 mic=CRC"
	for _, text := range []string{pairs, "2026-07-01T10:00:00Z stdout F " + pairs} {
		if got := storedUnder(t, Fields{}, text); !strings.Contains(got, "|Meter-48151623|") {
			t.Fatalf("with no rules: %s", got)
		}
		for _, rule := range []Redaction{{Pattern: `id=\d+`}, {Pattern: `^\d{8}$`}, {Field: "device"}} {
			if got := storedUnder(t, Fields{Redact: []Redaction{rule}}, text); strings.Contains(got, "Meter-48151623") {
				t.Errorf("%+v: %s", rule, got)
			}
		}
	}
}

func TestADroppedMemberOfABatchGivesNoPart(t *testing.T) {
	const text = `{"level":"error","metrics":[{"fields":{"v":1},"name":"door","timestamp":1782900000}]}`
	if got := storedUnder(t, Fields{Drop: []string{"level"}}, text); strings.Contains(got, "error") {
		t.Error(got)
	}
}

func TestABatchsPathReachesKeysWithinText(t *testing.T) {
	const text = `{"metrics":[{"fields":{"note":"pin=SECRET"},"name":"door","timestamp":1782900000}]}`
	for _, field := range []string{"fields.note.pin", "metrics.fields.note.pin"} {
		if got := storedUnder(t, Fields{Drop: []string{field}}, text); strings.Contains(got, "SECRET") {
			t.Errorf("%s: %s", field, got)
		}
	}
}

func TestAPatternForTheStartOfALineStillHoldsForLabels(t *testing.T) {
	m := Message{Body: []byte("10.0.0.1 is up"), Labels: []Label{{Name: "peer", Value: "10.0.0.2"}}}
	options := Options{Fields: Fields{Redact: []Redaction{{Pattern: `^[\d.]+`}}}}
	if got := describeBatch(t, new(Parser).ParseMessages([]Message{m}, options, now)); strings.Contains(got, "10.0") {
		t.Error(got)
	}
}
