package parse

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
)

func TestEncodingsWhereverTheInputIsCut(t *testing.T) {
	// In Shift JIS, 表 ends with a backslash and ポ with a bar.
	for label, rows := range map[string][]string{
		"windows-1252": {"Tür|8 °C", "€|ß"}, "shift_jis": {"表|ポンプ", "ポ|表"}, "gbk": {"水泵|故障", "恢复|正常"},
		"utf-16le": {"\u0a0a|😀", "上|é"}, "utf-16be": {"\u0a0a|😀", "上|é"},
	} {
		encoding, _ := htmlindex.Get(label)
		sent, err := encoding.NewEncoder().String("INFO " + strings.Join(rows, "\r\nINFO ") + "\r\n")
		if err != nil {
			t.Fatal(err)
		}
		want := []string{"INFO " + rows[0], "INFO " + rows[1]}
		for _, step := range []int{1, 3, 1000} {
			if got, _ := inPieces(t, sent, Options{Encoding: label}, func() int { return step }); !slices.Equal(got, want) {
				t.Errorf("%s by %d: %q", label, step, got)
			}
		}
		if got := rawOf(t, new(Parser).ParseMessages([]Message{{Body: []byte(sent)}}, Options{Encoding: label}, now)); !slices.Equal(got, want) {
			t.Errorf("%s as a message: %q", label, got)
		}
		if batch := new(Parser).Parse([]byte(sent), 1, Options{}, now); !batch.NotUTF8 {
			t.Errorf("%s passes for UTF-8", label)
		}
	}
}

func TestZerosFromAPowerCutEndALine(t *testing.T) {
	zeros := strings.Repeat("\x00", 40)
	for _, records := range [][]string{
		{"2026-07-01 10:00:00 INFO a", "2026-07-01 10:07:30 ERROR b"},
		{`{"a":1}`, `{"b":2}`},
		{`{"a":`, `{"b":2}`},
	} {
		for _, gap := range []string{zeros, "\n" + zeros, zeros + "\n", "\n\ufeff"} {
			text := records[0] + gap + records[1] + "\n"
			got, _ := inPieces(t, text, Options{}, func() int { return 7 })
			if batch := new(Parser).Parse([]byte(text), 1, Options{}, now); !slices.Equal(got, records) || !slices.Equal(rawOf(t, batch), records) || batch.NotUTF8 {
				t.Errorf("%q gives %q, and in pieces %q", text, rawOf(t, batch), got)
			}
		}
	}
}
