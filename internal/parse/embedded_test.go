package parse

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var hidePin = Fields{Redact: []Redaction{{Field: "pin", With: "X"}}}

func TestKeysWithinText(t *testing.T) {
	for text, want := range map[string]string{
		`{"pin":"a \"b\" \\","n":1}`:               `{"pin":"X","n":1}`,
		`sent {"a":{"PIN" : 12,"b":[1]}} twice`:    `sent {"a":{"PIN" : "X","b":[1]}} twice`,
		`sent {"pin":{"a":"}","b":[1]},"n":1}`:     `sent {"pin":"X","n":1}`,
		`got "{\"pin\":\"a\\\"b\",\"n\":1}"`:       `got "{\"pin\":\"X\",\"n\":1}"`,
		`got "{""pin"":""a"",""n"":1}"`:            `got "{""pin"":""X"",""n"":1}"`,
		`got {'pin': 'a b', 'n': 1}`:               `got {'pin': 'X', 'n': 1}`,
		`got {"pin"=>"a"}`:                         `got {"pin"=>"X"}`,
		"got {\n \"pin\":\n  \"a\"\n}":             "got {\n \"pin\":\n  \"X\"\n}",
		`cut {"pin":"a b`:                          `cut {"pin":"X`,
		`login pin=a&b, db.pin="c d" --pin=e f`:    `login pin=X, db.pin="X" --pin=X f`,
		`set pin = a now`:                          `set pin = X now`,
		`GET /in?pin=a&n=1&u[pin]=b HTTP`:          `GET /in?pin=X&n=1&u[pin]=X HTTP`,
		`url="/in/pin=a" ok`:                       `url="/in/pin=X" ok`,
		`open="a pin="b c"`:                        `open="a pin="X"`,
		`got "a\npin=b"`:                           `got "a\npin=X`,
		"\x1b[36mpin\x1b[0m=a \x1b[2mpin=\x1b[0mb": "\x1b[36mpin\x1b[0m=X \x1b[2mpin=\x1b[0mX",
		"Pin: Bearer a,b\nnext":                    "Pin: X\nnext",
		`got {pin: a, n: 1} {Pin:b N:1}`:           `got {pin: X, n: 1} {Pin:X N:1}`,
		`spin=1 pins=2 pin::Pin pin= pin 3`:        `spin=1 pins=2 pin::Pin pin= pin 3`,
	} {
		quoted, _ := json.Marshal(text)
		for _, m := range []Message{{Body: []byte(`{"a":[` + string(quoted) + `]}`)}, {Labels: []Label{{Name: "a", Value: "[" + string(quoted) + "]", JSON: true}}}} {
			described := describeBatch(t, new(Parser).ParseMessages([]Message{m}, Options{Fields: hidePin}, now))
			var got struct{ A [1]string }
			if err := json.Unmarshal([]byte(strings.TrimPrefix(described, "arrival|||||||")), &got); err != nil || got.A[0] != want {
				t.Errorf("%q\n got %q\nwant %q", text, got.A[0], want)
			}
		}
	}
}

func TestKeysWithinEveryFormat(t *testing.T) {
	for _, test := range []struct {
		options    Options
		text, want string
	}{
		{Options{}, `login pin=SECRET ok`, `login pin=X ok`},
		{Options{}, `sent {"pin":"SECRET","n":1}`, `sent {"pin":"X","n":1}`},
		{Options{}, `<14>app: sent {"pin":"SECRET","n":1}`, `<14>app: sent {"pin":"X","n":1}`},
		{Options{}, `<14>1 - - - - - [a b="pin=SECRET"] pin=SECRET`, `<14>1 - - - - - [a b="pin=X"] pin=X`},
		{Options{}, "2026-12-29 10:00:00 INFO pin: SECRET\n\tat pin=SECRET", "2026-12-29 10:00:00 INFO pin: X\n\tat pin=X"},
		{Options{}, `a=1 msg="{\"pin\":\"SECRET\"}"`, `a=1 msg="{\"pin\":\"X\"}"`},
		{Options{Format: Logfmt}, `a={"pin": "SECRET"}`, `a={"pin": "X"}`},
		{Options{}, "msg,n\n\"{\"\"pin\"\":\"\"SECRET\"\"}\",1", `"{""pin"":""X""}",1`},
		{Options{Format: Lines}, `a=1 pin=SECRET`, `a=1 pin=X`},
		{Options{Pattern: `^(?P<a>\d) \S+ (?P<b>\d)`}, `1 pin=SECRET 2`, `1 pin=X 2`},
		{Options{}, "m " + strings.Repeat("a={", 2*MaxDepth) + "pin=SECRET", "m " + strings.Repeat("a={", MaxDepth) + "a=X"},
	} {
		test.options.Fields = hidePin
		if got := rawOf(t, new(Parser).Parse([]byte(test.text), 1, test.options, now)); got[0] != test.want {
			t.Errorf("%q: %q", test.text, got)
		}
	}
}

func TestRulesWithinText(t *testing.T) {
	const text = `{"body":"wifi: up {\"user\":{\"note\":\"}\",\"pin\":\"1234\"},\"pin\":5} wifi=6"}`
	for want, fields := range map[string]Fields{
		`wifi: up {\"user\":{\"note\":\"}\",\"pin\":\"\"},\"pin\":5} wifi=`:         {Drop: []string{"user.pin", "wifi"}},
		`wifi: up {\"user\":{\"note\":\"\",\"pin\":\"\"},\"pin\":5} wifi=6`:         {Drop: []string{"user.*"}},
		`wifi: up {\"user\":{\"note\":\"}\",\"pin\":\"1234\"},\"pin\":\"\"} wifi=6`: {Drop: []string{"body.pin"}},
		`wifi: up {\"user\":{\"note\":\"}\",\"pin\":\"*34\"},\"pin\":5} wifi=6`:     {Redact: []Redaction{{Field: "*.pin", Pattern: `^\d\d`, With: "*"}}},
	} {
		if got := rawOf(t, new(Parser).Parse([]byte(text), 1, Options{Fields: fields}, now)); got[0] != `{"body":"`+want+`"}` {
			t.Errorf("%v: %s", fields, got)
		}
	}
}

func TestJSONWithinJSONStaysSound(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 0))
	noise := func() (text string) {
		for range rng.IntN(6) {
			text += string(`"\'{}[]:=, a`[rng.IntN(12)])
		}
		return text
	}
	for range 2000 {
		secret := noise() + "SECRET" + noise()
		text, _ := json.Marshal(map[string]any{"a": noise(), "pin": []any{secret, []string{noise(), secret}, map[string]string{noise(): secret}}[rng.IntN(3)], "z": "kept"})
		for range 1 + rng.IntN(3) {
			text, _ = json.Marshal(map[string]string{"log": string(text)})
		}
		got := rawOf(t, new(Parser).Parse(text, 1, Options{Fields: hidePin}, now))[0]
		var inner struct{ Log, Pin, Z string }
		for inner.Log = got; inner.Log != ""; {
			layer := inner.Log
			if inner.Log = ""; json.Unmarshal([]byte(layer), &inner) != nil {
				break
			}
		}
		if inner.Pin != "X" || inner.Z != "kept" || strings.Contains(got, "SECRET") {
			t.Fatalf("%s\ngave %s", text, got)
		}
	}
}

func TestRulesForPartsFromTheSource(t *testing.T) {
	m := Message{Body: []byte("up"), Device: "gw1", Type: "pump", Module: "m7", Labels: []Label{{Name: "host", Value: "gw1"}}}
	for want, fields := range map[string]Fields{
		`arrival|X|pump||m7|up||{"host":"X"}`:     {Redact: []Redaction{{Field: "host", With: "X"}}},
		`arrival|X|pump||m7|up||{"host":"gw1"}`:   {Redact: []Redaction{{Field: "device", With: "X"}}},
		`arrival|gwX|pump||mX|up||{"host":"gwX"}`: {Redact: []Redaction{{Pattern: `\d`, With: "X"}}},
		`arrival|sender|pump||m7|up||`:            {Drop: []string{"host"}},
		`arrival|gw1|pump||m7|up||`:               {Keep: []string{"a"}},
	} {
		if got := describeBatch(t, new(Parser).ParseMessages([]Message{m}, Options{Fields: fields, Device: "sender"}, now)); got != want {
			t.Errorf("%v: %s", fields, got)
		}
	}
}

func BenchmarkRedact(b *testing.B) {
	for name, text := range map[string][]byte{
		"json":     benchInput("", time.RFC3339, benchLayouts[0].record),
		"pairs":    benchInput("", time.RFC3339, "%s %[3]s [%s] %s, rssi=%d pin=%.2f heap=%d\n"),
		"brackets": []byte("pin " + strings.Repeat("a={", MaxRecordBytes/4)),
		"signs":    []byte("pin " + strings.Repeat(`a":`, MaxRecordBytes/4)),
	} {
		b.Run(name, func(b *testing.B) {
			var p Parser
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				p.Parse(text, 1, Options{Fields: hidePin}, now)
			}
		})
	}
}

// FuzzRedact demands that no text around a pair shields it.
func FuzzRedact(f *testing.F) {
	f.Add(`a="b {'c':`, `\"} d: e`)
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, "SECRET") || strings.Contains(strings.ToLower(before), "pin") {
			return // the value of an earlier pair may take this one's key
		}
		batch := new(Parser).ParseMessages([]Message{{Body: []byte(before + " pin=SECRET " + after)}}, Options{Fields: hidePin, Format: Text}, now)
		if got := strings.Join(rawOf(t, batch), ""); strings.Contains(got, "SECRET") {
			t.Fatalf("got %q", got)
		}
	})
}
