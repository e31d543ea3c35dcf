package parse

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"edgelog/internal/storage/block"
)

var now = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

var testGatherer = block.Gatherer{Encoder: block.Encoder{Effort: block.Compact}}

// eachRow parses text, passes the blocks through a compact encoding, and visits every row.
func eachRow(t testing.TB, text string, options Options, visit func(*block.Frame, uint32)) *Batch {
	t.Helper()
	return eachRowOf(t, new(Parser).Parse([]byte(text), 1, options, now), visit)
}

func eachRowOf(t testing.TB, batch *Batch, visit func(*block.Frame, uint32)) *Batch {
	t.Helper()
	var frame block.Frame
	for _, parsed := range batch.Blocks {
		quick, err := block.Parse(parsed.Encoded)
		if err != nil {
			t.Fatal(err)
		}
		picks := make([]block.Pick, quick.Rows())
		for row := range picks {
			picks[row].Row = uint32(row)
		}
		err = testGatherer.Gather([]*block.Block{quick}, picks, []int{len(picks)}, func(encoded []byte) error {
			compact, err := block.Parse(encoded)
			if err != nil {
				return err
			}
			frame.Reset(compact)
			for row := range uint32(compact.Rows()) {
				visit(&frame, row)
			}
			return frame.Err()
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return batch
}

var east = time.FixedZone("east", 3600)

// describe gives each record's time, parts and fields, joined by bars, one record a line.
func describe(t *testing.T, text string, options Options) string {
	options.Zone = east
	return describeBatch(t, new(Parser).Parse([]byte(text), 1, options, now))
}

func describeBatch(t testing.TB, batch *Batch) string {
	var all []string
	eachRowOf(t, batch, func(f *block.Frame, row uint32) {
		text := time.Unix(0, f.Vector(block.Time)[row]).UTC().AppendFormat(nil, time.RFC3339Nano)
		for _, role := range []block.Role{block.Device, block.Type, block.Level, block.Module, block.Msg, block.Seq} {
			text, _ = f.AppendPart(append(text, '|'), row, role)
		}
		all = append(all, strings.Replace(string(f.AppendFields(append(text, '|'), row)), "2027-01-02T12:00:00Z", "arrival", 1))
	})
	return strings.Join(all, "\n")
}

func rawOf(t testing.TB, batch *Batch) (all []string) {
	eachRowOf(t, batch, func(f *block.Frame, row uint32) { all = append(all, string(f.AppendRaw(nil, row))) })
	return all
}

func TestParts(t *testing.T) {
	for _, test := range []struct {
		line    string
		options Options
		want    string
	}{
		{`{"ts":"2026-12-29T00:00:00.071Z","device":"pump-7","type":"pump","level":"WARNING","module":"wifi","msg":"lost","seq":12,"net":{"ip":"10.0.1.15"}}`,
			Options{}, `2026-12-29T00:00:00.071Z|pump-7|pump|WARNING|wifi|lost|12|{"net":{"ip":"10.0.1.15"}}`},
		{`{"Host":"h","@Timestamp":1767225600123,"Device ID":7,"Log-Level":"<wrn>"}`, Options{}, `2026-01-01T00:00:00.123Z|7||<wrn>||||{"Host":"h"}`},
		{`{"level":"INFO "}`, Options{}, `arrival|||INFO ||||`},
		{`{"deviceInfo":{"devEui":"a1","x":1},"rx":[{"device":"no"}]}`, Options{}, `arrival|a1||||||{"deviceInfo":{"x":1},"rx":[{"device":"no"}]}`},
		{`{"level":3,"ts":5,"msg":{"a":1}}`, Options{Device: "tank"}, `arrival|tank||||||{"level":3,"ts":5,"msg":{"a":1}}`},
		{`{"level":30,"time":1767225600}`, Options{}, `2026-01-01T00:00:00Z|||||||{"level":30}`},
		{`{"level":30,"time":1767225600000,"pid":1}`, Options{}, `2026-01-01T00:00:00Z|||30||||{"pid":1}`},
		{`{"PRIORITY":"3","__REALTIME_TIMESTAMP":"1767225600000001","MESSAGE":"m"}`, Options{}, `2026-01-01T00:00:00.000001Z|||3||m||`},
		{`{"ts":"2028-06-01T00:00:00Z","time":"2001-12-31T00:00:00Z"}`, Options{}, `arrival|||||||{"ts":"2028-06-01T00:00:00Z","time":"2001-12-31T00:00:00Z"}`},
		{`{"date":"2026-03-01","time":"10:00:00"}`, Options{}, `2026-03-01T09:00:00Z|||||||{"time":"10:00:00"}`},
		{`{"device":"d","type":"t","id.orig_h":"10.0.0.1"}`, Options{Keys: Keys{Device: "id.orig_h", Module: "type"}}, `arrival|10.0.0.1|||t|||{"device":"d"}`},
		{`{"ts":"01/02/2026 10:00"}`, Options{}, `arrival|||||||{"ts":"01/02/2026 10:00"}`},
		{`{"ts":"01/02/2026 10:00"}`, Options{TimeFormat: "%d/%m/%Y %H:%M"}, `2026-02-01T09:00:00Z|||||||`},
		{`{"msg":"m"}`, Options{Format: Text, Device: "d"}, `arrival|d||||{"msg":"m"}||`},
	} {
		if got := describe(t, test.line, test.options); got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.line, got, test.want)
		}
	}
}

func TestBadLinesSpareTheirNeighbours(t *testing.T) {
	var fields strings.Builder
	for i := range MaxFields {
		fmt.Fprintf(&fields, `,"k%d":1`, i)
	}
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	kept := []string{`{"a":1}`, `{"a":1,}`, `plain`, nested(MaxDepth), "{" + fields.String()[1:] + "}"}
	refused := []string{nested(MaxDepth + 1), `{"a":1` + fields.String() + "}", `{"device":"` + strings.Repeat("x", 257) + `"}`, strings.Repeat("x", MaxRecordBytes+1)}
	var got []string
	text := "\ufeff" + strings.Join(kept, "\r\n") + "\r\n \r\n" + strings.Join(refused, "\n") + "\nlast"
	batch := eachRow(t, text, Options{}, func(f *block.Frame, row uint32) { got = append(got, string(f.AppendRaw(nil, row))) })
	if !reflect.DeepEqual(got, append(kept, "last")) {
		t.Errorf("kept %.60q", got)
	}
	wantRefused := []Refusal{{7, tooDeep}, {8, tooManyFields}, {9, "the device id is longer than 256 bytes"}, {10, TooLong}}
	wantMalformed := []Refusal{{2, "not JSON at byte 8: a key in double quotes was expected"}, {3, "not a JSON object"}, {11, "not a JSON object"}}
	if !reflect.DeepEqual(batch.Refused, wantRefused) || !reflect.DeepEqual(batch.Malformed, wantMalformed) || batch.Unparsed != 3 {
		t.Errorf("refused %v, unparsed %d: %v", batch.Refused, batch.Unparsed, batch.Malformed)
	}
}

func randomJSON(rng *rand.Rand, depth int) string {
	keys := []string{"a", "b", "a.b", "a[]", "", "ts", "msg", "level", "device", `q\"\u00e9`, strings.Repeat("k", 600)}
	scalars := []string{"0", "-0", "-0.0", "1e3", "1.50", "true", "null", `""`, `"warn"`, `"\ud83d\ude00\n\u0000"`, `"\ud800"`,
		fmt.Sprint(int64(rng.Uint64()) >> rng.IntN(64)), fmt.Sprint(rng.NormFloat64()), fmt.Sprint(float64(rng.Float32())), fmt.Sprint(rng.IntN(9) * 1e6),
		fmt.Sprintf(`"id %016x took %d ms"`, rng.Uint64(), rng.IntN(99)), now.Add(-time.Duration(rng.IntN(1e9))).Format(`"` + time.RFC3339Nano + `"`)}
	var values []string
	switch kind := rng.IntN(3 + 2*depth); {
	case kind == 0 || depth == 0:
		for range rng.IntN(5) {
			values = append(values, `"`+keys[rng.IntN(len(keys))]+`": `+randomJSON(rng, depth+1))
		}
		return "{" + strings.Join(values, ",") + "}"
	case kind == 1:
		for range rng.IntN(4) {
			values = append(values, randomJSON(rng, depth+1))
		}
		return "[ " + strings.Join(values, " ,") + "]"
	}
	return scalars[rng.IntN(len(scalars))]
}

func TestRandomRecordsComeBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for _, count := range []int{1, 2, 30, 500, block.MaxRows + 100} {
		lines := make([]string, count)
		for i := range lines {
			lines[i] = randomJSON(rng, 0)
		}
		checkComesBack(t, strings.Join(lines, "\n"))
	}
}

func TestKeysInChangingOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	for _, keys := range []int{2, 17, 40, block.MaxShuffled, block.MaxShuffled + 1} {
		members, lines := make([]string, keys), make([]string, 500)
		for i := range members {
			members[i] = fmt.Sprintf(`"sensor%d":%d`, min(i, 50), i) // some keys twice
		}
		for i := range lines {
			rng.Shuffle(keys, func(a, b int) { members[a], members[b] = members[b], members[a] })
			lines[i] = "{" + strings.Join(members, ",") + "}"
		}
		text := strings.Join(lines, "\n")
		checkComesBack(t, text)
		if encoded := new(Parser).Parse([]byte(text), 1, Options{}, now).Blocks[0].Encoded; keys == 17 && len(encoded) > len(text)/8 {
			t.Errorf("%d bytes of records that differ only in order take %d", len(text), len(encoded))
		}
	}
}

func TestHugeArraysAreKeptWhole(t *testing.T) {
	line := `{"device":"d","wave":[[` + strings.Repeat("7,", MaxValues) + `"x"], {"a":[1]}],"after":[2]}`
	checkComesBack(t, line)
	eachRow(t, line, Options{}, func(f *block.Frame, _ uint32) {
		if cells := len(f.Column(f.Block().Find(block.NameOf(block.Field, ".wave[]"))).Rows); cells != 2 || f.Block().Decoded > 4*len(line) {
			t.Errorf("%d cells, %d bytes decoded", cells, f.Block().Decoded)
		}
	})
}

func FuzzJSON(f *testing.F) {
	rng := rand.New(rand.NewPCG(3, 0))
	for range 20 {
		f.Add(randomJSON(rng, 0)[1:])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.ContainsAny(text, "\r\n") {
			checkComesBack(t, `{"a":1}`+"\n{"+text)
		}
	})
}

// checkComesBack demands the same tokens for what encoding/json takes as an object, and the same bytes for the rest.
func checkComesBack(t *testing.T, text string) {
	// These are not kept as they were sent.
	if lower := strings.ToLower(text); strings.ContainsAny(text, "\ufeff\x00") || strings.Contains(lower, "nan") || strings.Contains(lower, "inf") {
		return
	}
	var got, want []string
	batch := eachRow(t, text, Options{}, func(f *block.Frame, row uint32) {
		if raw := f.AppendRaw(nil, row); utf8.Valid(raw) || !json.Valid(raw) {
			got = append(got, tokens(raw))
		}
	})
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		if line = strings.TrimSuffix(line, "\n"); strings.Trim(line, " \t\r") != "" {
			want = append(want, tokens([]byte(line)))
		}
	}
	if len(batch.Refused) > 0 || !utf8.ValidString(text) {
		return
	}
	if len(got) != len(want) {
		t.Fatalf("%d records for %d lines", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("record %d\n got %s\nwant %s", i, got[i], want[i])
		}
	}
}

func tokens(line []byte) string {
	if !json.Valid(line) || bytes.TrimSpace(line)[0] != '{' {
		return "text " + string(line)
	}
	var all strings.Builder
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	for token, err := decoder.Token(); err != io.EOF; token, err = decoder.Token() {
		fmt.Fprintf(&all, "%T%#v ", token, token)
	}
	return all.String()
}
