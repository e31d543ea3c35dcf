package parse

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/block"
)

func printed(t *testing.T, batch *Batch) string {
	var lines []byte
	eachRowOf(t, batch, func(f *block.Frame, row uint32) {
		r, _ := f.Record(row, nil)
		r.Received = now
		lines = append(r.AppendJSON(lines), '\n')
	})
	return string(lines)
}

func TestPrintedRecordsAreReadBack(t *testing.T) {
	messages := []Message{
		{Body: []byte("21.5"), Device: "freezer", Type: "probe", Labels: []Label{{Name: "topic", Value: "a/b"}, {Name: "host", Value: "h"}}},
		{Body: []byte("<27>pump stalled"), Device: "10.0.0.7"},
		{Body: []byte("2026-12-29 10:00:00 ERROR failed\n\tat a.b(C.java:1)"), Device: "gw"},
		{Body: []byte(`{"msg":"{\"level\":\"error\"}","time":"never"}`), Device: "gw"},
	}
	rng := rand.New(rand.NewPCG(5, 0))
	for range 500 {
		messages = append(messages, Message{Body: []byte(randomJSON(rng, 0)), Device: "random"})
	}
	for _, arrival := range []time.Time{now, time.Unix(90, 0)} { // the second gateway's clock was never set
		first := printed(t, new(Parser).ParseMessages(messages, Options{}, arrival))
		options := Options{Device: "stdin", Keys: Keys{Device: "a", Time: "b"}, ArrivalTime: true}
		second := printed(t, new(Parser).Parse([]byte(first), 1, options, now.Add(time.Hour)))
		want, got := strings.Split(first, "\n"), strings.Split(second, "\n")
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("record %d\n got %s\nwant %s", i, got[i], want[i])
			}
		}
	}
}

func TestOnlyTheExactShapeIsTakenForPrinted(t *testing.T) {
	const ts, received = `"ts":"2026-12-29T00:00:00Z"`, `"received":"2026-12-29T00:00:01Z"`
	others := []string{
		`{` + ts + `,"stream":"s",` + received + `,"rssi":1}`,
		`{` + received + `,` + ts + `,"stream":"s"}`,
		`{` + ts + `,"stream":"s","received":17}`,
		`{` + ts + `,"stream":"s",` + received + `,"fields":[1]}`,
		`{` + ts + `,"stream":"s",` + received + `,"fields":{}`,
	}
	pretty := "{\n  " + ts + ",\n  \"stream\": \"s\",\n  " + received + ",\n  \"fields\": {\"a\": 1}\n}"
	batch := new(Parser).Parse([]byte(pretty+"\n"+strings.Join(others, "\n")), 1, Options{}, now)
	if got, want := rawOf(t, batch), append([]string{`{` + ts + `,"a":1}`}, others...); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	if want := []StreamChoice{{"s", []uint32{0}}}; !reflect.DeepEqual(batch.Streams, want) {
		t.Errorf("the streams are %v", batch.Streams)
	}
}
