package unpack

import (
	"cmp"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func split(t *testing.T, text string) string {
	whole, err := io.ReadAll(SplitJSONStream(iotest.DataErrReader(strings.NewReader(text))))
	byBytes, _ := io.ReadAll(iotest.OneByteReader(SplitJSONStream(strings.NewReader(text))))
	if err != nil || string(whole) != string(byBytes) {
		t.Errorf("%q gives %q, %v, but a byte at a time %q", text, whole, err, byBytes)
	}
	return string(whole)
}

func TestSplitJSONStream(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":{"b":[{}]}}{"c":"}{\"\\"} {}`: `{"a":{"b":[{}]}}` + "\n" + `{"c":"}{\"\\"} ` + "\n{}",
		"{\"a\":1}\n{\"b\":2}{\"c\":3}":     "",
		`{main} {"a":1}`:                    "",
		`{"a":1} and {"b":2}`:               "",
		`[{"a":1}]`:                         "",
	} {
		if got := split(t, text); got != cmp.Or(want, text) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func FuzzSplitJSONStream(f *testing.F) {
	f.Add(`{"a":"\"}"}{"b":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := split(t, text); strings.ReplaceAll(got, "\n", "") != strings.ReplaceAll(text, "\n", "") {
			t.Errorf("%q gives %q", text, got)
		}
	})
}
