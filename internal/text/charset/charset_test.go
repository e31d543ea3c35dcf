package charset

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestDecoding(t *testing.T) {
	for _, test := range []struct{ label, sent, want string }{
		{"", "", ""},
		{"", "a\xff\r\n", "a\xff\r\n"},
		{"", "\xfc", "\xfc"},
		{"", "\xef\xbb\xbfa\xff", "a\xff"},
		{"", "\xff\xfe\xe9\x00\n\x00", "é\n"},
		{"", "\xfe\xff\x00\xe9\x00\n", "é\n"},
		{"latin1", "T\xfcr \x80", "Tür €"},
		{"latin1", "\xef\xbb\xbfTür", "Tür"},
		{"GBK", "\xcb\xae\xb1\xc3", "水泵"},
		{"utf-16le", "a\x00\n\x00", "a\n"},
	} {
		r, err := Reader(iotest.OneByteReader(strings.NewReader(test.sent)), test.label)
		if err != nil || Check(test.label) != nil {
			t.Fatal(test.label, err)
		}
		streamed, err := io.ReadAll(r)
		if whole := Bytes([]byte(test.sent), test.label); err != nil || string(streamed) != test.want || string(whole) != test.want {
			t.Errorf("%q as %q: %q and %q, %v", test.sent, test.label, streamed, whole, err)
		}
	}
	if Check("klingon") == nil || Check("iso-2022-kr") == nil {
		t.Error("an encoding that cannot be read passes")
	}
}
