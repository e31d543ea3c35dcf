package parse

import (
	"bytes"
	"slices"
	"testing"
)

func TestFields(t *testing.T) {
	drop := func(globs ...string) Fields { return Fields{Drop: globs} }
	redact := func(field, expression string) Fields {
		return Fields{Redact: []Redaction{{Field: field, Pattern: expression}}}
	}
	for _, test := range []struct {
		fields     Fields
		text, want string
	}{
		{drop("debug.*"), `{"a":1,"debug":{"x":"SECRET"},"debug.y":"SECRET","debugger":{}}`, `{"a":1,"debugger":{}}`},
		{drop("rx.key", "*.pin"), `{"rx":[{"Key":"SECRET","n":1}],"a":{"b":{"pin":["SECRET"],"c":2}}}`, `{"rx":[{"n":1}],"a":{"b":{"c":2}}}`},
		{drop("device"), `{"device":"SECRET","host":"h"}`, `{"host":"h"}`},
		{Fields{Keep: []string{"net.ip"}}, `{"msg":"m","x":"SECRET","net":{"ip":1,"key":"SECRET"},"e":[]}`, `{"msg":"m","net":{"ip":1}}`},
		{Fields{Keep: []string{"a"}}, `level=info a=1 b="SECRET"`, `level=info a=1 b=""`},
		{Fields{Keep: []string{"a"}}, `plain`, `plain`},
		{drop("pin"), "msg,pin,n\nm,SECRET,1", "m,,1"},
		{drop("pin"), `{"a":1,"pin":"SECRET`, `{"a":1,"pin":[redacted]`},
		{drop("pin"), "{\"a\":\"cut\n  \"pin\": \"SECRET\"", `  "pin":[redacted]`},
		{drop("a.pin"), `<14>1 - - - - - [a pin="SECRET"] m`, `<14>1 - - - - - [a pin=""] m`},
		{redact("user", ""), `{"user":{"name":"SECRET","age":7}}`, `{"user":{"name":"[redacted]","age":"[redacted]"}}`},
		{redact("msg", "S.*T"), `{"message":"a SECRET","b":"SALT"}`, `{"message":"a [redacted]","b":"SALT"}`},
		{redact("password", ""), `{"user":{"Password":"SECRET","passwords":1},"a":[{"password":{"old":"SECRET"}}],"b.password":"SECRET"}`,
			`{"user":{"Password":"[redacted]","passwords":1},"a":[{"password":{"old":"[redacted]"}}],"b.password":"[redacted]"}`},
		{redact("pass*", ""), `{"user":{"passwd":"SECRET","compass":1}}`, `{"user":{"passwd":"[redacted]","compass":1}}`},
		{redact("password", ""), `a=1 user.password=SECRET`, `a=1 user.password=[redacted]`},
		{redact("user.pin", ""), `{"user":{"pin":"SECRET"},"a":{"user":{"pin":1}}}`, `{"user":{"pin":"[redacted]"},"a":{"user":{"pin":1}}}`},
		{redact(".id", ""), `{"id":"SECRET","a":{"id":1}}`, `{"id":"[redacted]","a":{"id":1}}`},
		{redact("msg", "S.*T"), `INFO a SECRET`, `INFO a [redacted]`},
		{redact("", `\d{16}`), `{"card":4111111111111111}`, `{"card":"[redacted]"}`},
		{redact("", `pin=\S+`), `a=1 pin=SECRET b=2`, `a=1 [redacted] b=2`},
		{redact("", `pin=\S+`), "msg,n\npin=SECRET,1", `[redacted],1`},
		{redact("", `^SECRET$`), `a=1 b=SECRET`, `a=1 b=[redacted]`},
		{Fields{Drop: []string{"user"}, Redact: []Redaction{{Pattern: `^[\d.]+`}}}, `10.0.0.1 - SECRET [29/Dec/2026:10:00:00 +0000] "GET /"`,
			`[redacted] - [redacted] [29/Dec/2026:10:00:00 +0000] "GET /"`},
		{Fields{Redact: []Redaction{{Pattern: `(\w)\w*@`, With: "$1…@"}}}, "ERROR x\n\tby SECRET@b", "ERROR x\n\tby S…@b"},
	} {
		batch := new(Parser).Parse([]byte(test.text), 1, Options{Fields: test.fields}, now)
		if got := rawOf(t, batch); got[len(got)-1] != test.want || bytes.Contains(batch.Blocks[0].Encoded, []byte("SECRET")) {
			t.Errorf("%v of %q: %q", test.fields, test.text, got)
		}
	}
}

func TestFieldsOfLabelsAndGroups(t *testing.T) {
	fields := Fields{Drop: []string{"a", "o.pin"}, Redact: []Redaction{{Field: "ip"}, {Pattern: `\d{4}`}}}
	labels := []Label{{Name: "a", Value: "x"}, {Name: "b", Value: "1234"}, {Name: "o", Value: `{"pin":1,"n":2}`, JSON: true}}
	batch := new(Parser).ParseMessages([]Message{{Body: []byte("2026-12-29T10:00:00Z up"), Labels: labels}}, Options{Fields: fields}, now)
	if got := describeBatch(t, batch); got != `2026-12-29T10:00:00Z|||||[redacted]-12-29T10:00:00Z up||{"b":"[redacted]","o":{"n":2}}` {
		t.Error(got)
	}
	batch = new(Parser).Parse([]byte("from 10.0.0.1"), 1, Options{Fields: fields, Pattern: `(?P<msg>from (?P<ip>\S+))`}, now)
	if got := rawOf(t, batch); !slices.Equal(got, []string{redacted}) {
		t.Error(got)
	}
}

func TestCheck(t *testing.T) {
	for _, options := range []Options{{Format: "xml"}, {Pattern: "("}, {Pattern: "(a)"}, {Context: "?"}, {TimeFormat: "%Q"},
		{Fields: Fields{Redact: []Redaction{{}}}}, {Fields: Fields{Redact: []Redaction{{Pattern: "("}}}}} {
		if options.Check() == nil {
			t.Errorf("%+v passes", options)
		}
	}
}
