package parse

import (
	"strings"
	"testing"
	"time"
)

func describeMessages(t *testing.T, options Options, bodies ...string) string {
	var messages []Message
	for _, body := range bodies {
		messages = append(messages, Message{Body: []byte(body)})
	}
	options.Zone = time.UTC
	return describeBatch(t, new(Parser).ParseMessages(messages, options, now))
}

func TestAMessageIsReadAlikeWhateverCameBefore(t *testing.T) {
	for _, test := range [][2]string{
		{"2026-07-01 10:00:00 info up\n2026-07-01 10:00:00 error down", "2026-07-01 10:00:00 error opening file"},
		{"Jul  1 10:00:00 gw a[1]: up\nJul  1 10:00:00 gw a[1]: down", "Jul  1 10:00:00 eth0 is down"},
	} {
		want := describeMessages(t, Options{}, test[0]) + "\n" + describeMessages(t, Options{}, test[1])
		if got := describeMessages(t, Options{}, test[0], test[1]); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestAMessageMayHoldSeveralPoints(t *testing.T) {
	const body = "cpu,host=a idle=1 1782900000\nmem,host=b free=2i 1782900000\n"
	const want = `2026-07-01T10:00:00Z|a|||cpu|||{"idle":1}` + "\n" + `2026-07-01T10:00:00Z|b|||mem|||{"free":2}`
	for _, format := range []Format{Auto, Influx} {
		if got := describeMessages(t, Options{Format: format}, body); got != want {
			t.Errorf("under %s, got\n%s", format, got)
		}
	}
}

func TestARedactedTopicDoesNotNameAField(t *testing.T) {
	for _, test := range []struct {
		rule Redaction
		want string
	}{
		{Redaction{Pattern: `\w+@\w+`}, `{"topic":"steps/[redacted]","value":7}`},
		{Redaction{Field: "topic", Pattern: `steps/.*`}, `{"topic":"[redacted]","value":7}`},
		{Redaction{Field: "topic", Pattern: `steps`}, `{"topic":"[redacted]/ann@home","ann@home":7}`},
	} {
		labels := []Label{{Name: "topic", Value: "steps/ann@home"}, {Name: "ann@home", Value: "7", JSON: true, IsBody: true}}
		options := Options{Fields: Fields{Redact: []Redaction{test.rule}}}
		got := describeBatch(t, new(Parser).ParseMessages([]Message{{Body: []byte("7"), Labels: labels}}, options, now))
		if !strings.HasSuffix(got, test.want) || labels[1].Name != "ann@home" {
			t.Errorf("%+v: got %s, and the caller's labels are %v", test.rule, got, labels)
		}
	}
}

func TestARuleForANumberHoldsWhenItsFieldLosesItsName(t *testing.T) {
	labels := []Label{{Name: "topic", Value: "home/pin"}, {Name: "pin", Value: "4815", JSON: true, IsBody: true}}
	for _, fields := range []Fields{
		{Redact: []Redaction{{Field: "topic"}, {Field: "pin"}}},
		{Redact: []Redaction{{Field: "topic"}}, Drop: []string{"pin"}},
	} {
		got := describeBatch(t, new(Parser).ParseMessages([]Message{{Body: []byte("4815"), Labels: labels}}, Options{Fields: fields}, now))
		if strings.Contains(got, "4815") || strings.Contains(got, "pin") {
			t.Errorf("%+v: %s", fields, got)
		}
	}
}

func TestARedactedTopicGivesNoDevice(t *testing.T) {
	const topic = "zigbee2mqtt/bedroom"
	m := Message{Body: []byte(`{"linkquality":1}`), Device: topic, Labels: []Label{{Name: "topic", Value: topic}}}
	options := Options{Fields: Fields{Redact: []Redaction{{Pattern: `zigbee2mqtt/bed.*`}}}}
	if got := describeBatch(t, new(Parser).ParseMessages([]Message{m}, options, now)); strings.Contains(got, "bedroom") {
		t.Error(got)
	}
}

// Kafka gives each message a time.
func TestAMessageWithATimeMayHoldSeveralPoints(t *testing.T) {
	m := Message{Body: []byte("cpu,host=a idle=1\nmem,host=b free=2i\n"), Time: now}
	if got := timesOf(new(Parser).ParseMessages([]Message{m}, Options{}, now)); len(got) != 2 {
		t.Errorf("%d records", len(got))
	}
}

func TestAMessageMayHoldSeveralLinesOfLogfmt(t *testing.T) {
	const want = "arrival|||info||up||\narrival|||error||down||"
	for _, format := range []Format{Auto, Logfmt} {
		if got := describeMessages(t, Options{Format: format}, "level=info msg=up\nlevel=error msg=down\n"); got != want {
			t.Errorf("under %s, got\n%s", format, got)
		}
	}
}
