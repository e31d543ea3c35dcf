package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"edgelog/cold"
	"edgelog/internal/storage/scan"
)

func (g *gateway) bySeq() map[int64]row {
	rows := map[int64]row{}
	for _, r := range g.rows() {
		seq, _ := r["seq"].(int64)
		for _, usual := range []string{"seq", "ts", "received", "gateway", "date", "stream"} {
			delete(r, usual)
		}
		rows[seq] = r
	}
	return rows
}

func TestEveryValueHasAPlace(t *testing.T) {
	cases := []struct {
		members string
		want    row
	}{
		{`"temp":23`, row{"temp": 23.0}},
		{`"temp":23.50`, row{"temp": 23.5}},
		{`"temp":-1.5e3`, row{"temp": -1500.0}},
		{`"temp":0.30000000000000004`, row{"temp": 0.30000000000000004}},
		{`"temp":"n/a"`, row{"temp_text": "n/a"}},
		{`"temp":false`, row{"temp_boolean": false}},
		{`"temp":[1,{"a":"b"}]`, row{"temp_json": `[1,{"a":"b"}]`}},
		{`"temp":[3,4]`, row{"temp_json": `[3,4]`}},
		{`"temp":{}`, row{"temp_json": `{}`}},
		{`"temp":{"min":1}`, row{"temp_min": 1.0}},
		{`"temp":null`, row{}},
		{`"Temp":1`, row{"Temp_number": 1.0}},
		{`"temp":9007199254740993`, row{"temp": 9007199254740992.0, "fields": `{"temp":9007199254740993}`}},
		{`"temp":1e999`, row{"fields": `{"temp":1e999}`}},
		{`"temp":1e-999`, row{"temp": 0.0, "fields": `{"temp":1e-999}`}},
		{`"temp":3.14159265358979323846`, row{"temp": 3.141592653589793, "fields": `{"temp":3.14159265358979323846}`}},
		{`"id":9223372036854775807`, row{"id": int64(9223372036854775807)}},
		{`"id":-9223372036854775808`, row{"id": int64(-9223372036854775808)}},
		{`"id":7`, row{"id": int64(7)}},
		{`"a.b":1,"a":{"b":2}`, row{"a_b": 1.0, "fields": `{"a.b":1,"a":{"b":2}}`}},
		{`"ids[]":5,"ids":[6]`, row{"fields": `{"ids[]":5,"ids":[6]}`}},
		{`"stream":"s","date":false,"fields":1,"":2`, row{"stream_text": "s", "date_boolean": false, "fields_number": 1.0, "_": 2.0}},
		{`"温度 (°C)":1,"note":"a` + "\xff" + `b","empty":""`, row{"温度___C_": 1.0, "note": "a\ufffdb", "empty": ""}},
		{`"` + strings.Repeat("k", 600) + `":1`, row{"fields": `{"` + strings.Repeat("k", 600) + `":1}`}},
		{`"ts":"2024-03-04T00:00:00.000001002Z","host":"h","severity":"WARNING","message":"m","tag":"x"`,
			row{"ts_nanos": int64(2), "device": "h", "level": "warn", "msg": "m", "module": "x"}},
	}
	g := newGateway(t, cold.Keys{})
	lines := []string{`{"ts":"2024-03-04T00:00:00Z","seq":"a1"}`}
	for i, c := range cases {
		if !strings.HasPrefix(c.members, `"ts"`) {
			c.members = `"ts":"2024-03-04T00:00:00Z",` + c.members
		}
		lines = append(lines, fmt.Sprintf(`{"seq":%d,%s}`, i+1, c.members))
	}
	g.ingest("logs", lines...)
	g.export(Options{}, len(lines))
	rows := g.bySeq()
	for i, c := range cases {
		if got := rows[int64(i+1)]; !maps.Equal(got, c.want) {
			t.Errorf("%.60s gave %v; want %v", c.members, got, c.want)
		}
	}
	if rows[0]["seq_text"] != "a1" {
		t.Errorf("a seq that is text gave %v", rows[0])
	}

	// Another gateway, which sees other types first, keeps to the same columns.
	other := newGateway(t, cold.Keys{})
	other.name, other.lake = "plant-8", g.lake
	other.ingest("logs", `{"seq":100,"ts":"2024-03-04T00:00:00Z","temp":"hot","id":0.5,"note":1}`)
	other.export(Options{}, 1)
	if got, want := g.bySeq()[100], (row{"temp_text": "hot", "id_number": 0.5, "note_number": 1.0}); !maps.Equal(got, want) {
		t.Errorf("from another gateway: %v; want %v", got, want)
	}
}

func TestKeysThatNeverRepeatLeaveRoomForRealFields(t *testing.T) {
	g := newGateway(t, cold.Keys{})
	var lines []string
	for i := range 2 * maxCandidates {
		lines = append(lines, fmt.Sprintf(`{"seq":%d,"temp":1,"k%d":%d}`, i, i, i))
	}
	g.ingest("logs", lines...)
	g.export(Options{}, len(lines))
	for i := range lines[:rareRecords] {
		lines[i] = fmt.Sprintf(`{"seq":%d,"later":2}`, len(lines)+i)
	}
	g.ingest("logs", lines[:rareRecords]...)
	g.export(Options{}, rareRecords)
	for seq, r := range g.bySeq() {
		own := fmt.Sprint("k", seq)
		if seq >= int64(len(lines)) && r["later"] != 2.0 ||
			seq < int64(len(lines)) && (r["temp"] != 1.0 || r[own] != float64(seq) && r["fields"] != fmt.Sprintf(`{"temp":1,%q:%d}`, own, seq)) {
			t.Fatalf("record %d: %v", seq, r)
		}
	}
}

// Random records, under a filter that leaves gaps in every block, must come back from their columns.
func TestRandomRecordsComeBack(t *testing.T) {
	random, g := rand.New(rand.NewPCG(1, 2)), newGateway(t, cold.Keys{})
	g.groupBytes = 8 << 10
	values := []any{1.0, 2.5, "x", "took 12 ms", true, false, []any{1.0}, []any{"y"}}
	want, lines := map[int64]map[string]any{}, []string(nil)
	for seq := range int64(4000) {
		fields := map[string]any{}
		for range random.IntN(6) {
			fields[fmt.Sprint("f", random.IntN(1+random.IntN(80)))] = values[random.IntN(len(values))]
		}
		device := fmt.Sprint("d", random.IntN(3))
		if fields["keep"] = random.IntN(3) > 0; fields["keep"] == true {
			want[seq] = maps.Clone(fields)
		}
		fields["seq"], fields["device"] = seq, device
		line, _ := json.Marshal(fields)
		lines = append(lines, string(line))
	}
	g.ingest("logs", lines...)
	g.export(Options{Filter: filterOf("kept", scan.Query{Fields: []scan.Field{{Path: "keep", Value: "true"}}})}, len(want))
	for seq, r := range g.bySeq() {
		got := map[string]any{}
		whole, isWhole := r["fields"].(string)
		if isWhole {
			must(t, json.Unmarshal([]byte(whole), &got))
		}
		for name, value := range r {
			if text, ok := value.(string); ok && strings.HasPrefix(text, "[") {
				must(t, json.Unmarshal([]byte(text), &value))
			}
			if field, _, _ := strings.Cut(name, "_"); name != "device" && name != "fields" && name != "ts_nanos" {
				got[field] = value
			}
		}
		if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want[seq]) {
			t.Fatalf("record %d: %v; want %v", seq, got, want[seq])
		}
	}
}
