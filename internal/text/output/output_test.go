package output

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/store/record"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain\tand 温度 \ufffd":  "plain\tand 温度 \ufffd",
		"\x1b[2Ja\r\nb\x00\x7f": `\x1b[2Ja\r\nb\x00\x7f`,
		"\x9b \u009b \u202e":    `\x9b \u009b \u202e`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q; want %q", text, got, want)
		}
	}
}

func TestEscapingKeepsLineEnds(t *testing.T) {
	var got strings.Builder
	if _, err := Escaping(&got).Write([]byte("a\x1b\n\nb\r")); err != nil || got.String() != "a\\x1b\n\nb\\r" {
		t.Errorf("got %q, %v", got.String(), err)
	}
}

func TestText(t *testing.T) {
	r := &record.Record{
		Place:  record.Place{Time: time.Date(2026, 12, 29, 0, 0, 0, 71e6, time.UTC).UnixNano()},
		Device: "pump\x07", Level: record.Warn, Module: "wifi", Msg: "beacon\nlost\n", Fields: `{"rssi":-86}`,
	}
	style := Style{Format: Text, Zone: time.FixedZone("", 8*3600)}
	want := `2026-12-29T08:00:00.071+08:00 pump\x07 WARN  wifi: beacon\nlost {"rssi":-86}` + "\n"
	if got := string(style.AppendRecord(nil, r)); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	style.Unfold, r.Msg = true, "beacon\r\n\tlost\x1b\r\n"
	want = `2026-12-29T08:00:00.071+08:00 pump\x07 WARN  wifi: beacon {"rssi":-86}` + "\n    \tlost\\x1b\n"
	if got := string(style.AppendRecord(nil, r)); got != want {
		t.Errorf("unfolded: got %q\nwant %q", got, want)
	}
	style.Color = true
	if got := string(style.AppendRecord(nil, r)); !strings.Contains(got, yellow+"WARN "+reset) || strings.Contains(got, "\x07") {
		t.Errorf("in colour: %q", got)
	}
}

func TestCSVCellsAreNeverFormulas(t *testing.T) {
	style := Style{Format: CSV}
	r := &record.Record{Device: "=1+1", Type: " @SUM(A1)", Module: "-2+3", Msg: "a;=b,\"c\"\nd", Seq: "-7", Fields: `{"a":1}`}
	rows, err := csv.NewReader(strings.NewReader(string(style.AppendRecord(style.AppendHeader(nil), r)))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"1970-01-01T00:00:00Z", "'=1+1", "' @SUM(A1)", "", "'-2+3", r.Msg, "-7", "0001-01-01T00:00:00Z", r.Fields}
	if len(rows) != 2 || !slices.Equal(rows[1], want) {
		t.Errorf("got %q\nwant %q", rows, want)
	}
}

func TestTable(t *testing.T) {
	var got strings.Builder
	err := WriteTable(&got, slices.Values([][]string{{"ID", "N"}, {"é\x1b", "12"}, {"泵🔥e\u0301", "3"}}))
	if want := "ID     N\né\\x1b  12\n泵🔥e\u0301  3\n"; err != nil || got.String() != want {
		t.Errorf("got %q, %v; want %q", got.String(), err, want)
	}
}
