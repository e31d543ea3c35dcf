package parse

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// inPieces reads text as a caller of Cut does, that gets step more bytes each time.
func inPieces(t *testing.T, text string, options Options, step func() int) (raw []string, refused []Refusal) {
	var p Parser
	for start, end, line := 0, 0, 1; start < len(text); {
		end = min(end+step(), start+CutBytes, len(text))
		data, flow := []byte(text[start:end]), Flowing
		if end == len(text) {
			flow = Ended
		}
		length, next := Cut(data, &options, flow)
		if length == 0 && (flow == Ended || len(data) == CutBytes) {
			t.Fatalf("no progress in %.80q", data)
		}
		if length > 0 {
			batch := p.Parse(data[:length], line, options, now)
			raw, refused, line = append(raw, rawOf(t, batch)...), append(refused, batch.Refused...), line+batch.Lines
		}
		start, options.Context = start+length, next
	}
	return raw, refused
}

func TestJSONInEveryLayout(t *testing.T) {
	want := []string{`{"a":"]},{\"","b":[{"c":1},{}]}`, `{}`, `{"d":null}`}
	var values []json.RawMessage
	var pretty []byte
	for _, text := range want {
		one, _ := json.MarshalIndent(json.RawMessage(text), "", "  ")
		values, pretty = append(values, json.RawMessage(text)), append(append(pretty, one...), '\n')
	}
	array, _ := json.Marshal(values)
	indented, _ := json.MarshalIndent(values, "", "\t")
	flat, _ := json.MarshalIndent(values, "", "")
	for _, text := range []string{string(array), string(pretty), string(indented), string(flat), strings.Join(want, "\r") + "\r",
		"\ufeff" + strings.ReplaceAll(string(indented), "\n", "\r\n"), "[" + strings.Join(want, "]\n[") + "]"} {
		for _, step := range []int{1, 7, 1 << 20} {
			if got, _ := inPieces(t, text, Options{}, func() int { return step }); !slices.Equal(got, want) {
				t.Errorf("%q by %d: %q", text, step, got)
			}
		}
	}
}

func TestBrokenJSONSparesItsNeighbours(t *testing.T) {
	for text, want := range map[string][]string{
		"{\"a\":1,\n{\"b\":2}\n":          {`{"a":1,`, `{"b":2}`},
		"{\"a\":\n{\"b\":2}\n{\"c\":3}":   {`{"a":`, `{"b":2}`, `{"c":3}`},
		"{\"a\":\"cut\n{\n\"b\":2\n}":     {`{"a":"cut`, `{"b":2}`},
		`[{"a":Nil},7,{"b":2},"x"]`:       {`{"a":Nil}`, `7`, `{"b":2}`, `"x"`},
		`[{"a":1}] was sent`:              {`[{"a":1}] was sent`},
		"[\n{\"a\":1},\n{\"b\":":          {`{"a":1}`, `{"b":`},
		"[\n{\"a\":\"cut},\n{\"b\":2}\n]": {`{"a":"cut},`, `{"b":2}`},
		"[]":                              nil,
	} {
		if got := rawOf(t, new(Parser).Parse([]byte(text), 1, Options{}, now)); !slices.Equal(got, want) {
			t.Errorf("%q: %q", text, got)
		}
	}
}

func TestARecordThatIsTooLongIsRefusedOnce(t *testing.T) {
	huge := strings.Repeat(`x\"},{`, MaxRecordBytes/2)
	for _, text := range []string{"{\"a\":1}\n" + huge + "\n{\"b\":2}", "[{\"a\":1},\n{\"x\":\"" + huge + "\"},{\"b\":2}]",
		"{\"a\":1}\n{\n\"x\":\"" + huge + "\"\n}\n{\"b\":2}"} {
		got, refused := inPieces(t, text, Options{}, func() int { return 300_001 })
		if !slices.Equal(got, []string{`{"a":1}`, `{"b":2}`}) || !slices.Equal(refused, []Refusal{{2, TooLong}}) {
			t.Errorf("%.20q: kept %.40q, refused %v", text, got, refused)
		}
	}
}

func TestArraysOnOneLongLine(t *testing.T) {
	const count = 20_000
	if got, _ := inPieces(t, strings.Repeat(`[{"a":1}] `, count), Options{}, func() int { return 1009 }); len(got) != count {
		t.Errorf("%d records", len(got))
	}
}

func TestCutsDoNotChangeRecords(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	var log, table, array strings.Builder
	table.WriteString("title\ntime;msg;n\n")
	array.WriteString("[")
	for i := range 6000 {
		log.WriteString(textRecords[rng.IntN(len(textRecords))][0] + []string{"\n", "\r\n", "\n\n", "\n" + `{"a":1}` + "\n"}[rng.IntN(4)])
		table.WriteString("13/01/2026 10:00;" + []string{"a", "\"b\r\n\"\"c;\"", `"d"`}[rng.IntN(3)] + ";1,5\r\n")
		array.WriteString(`{"n":[{"m":"` + strings.Repeat("x", i%40) + `"}]},`)
	}
	for _, text := range []string{log.String(), table.String(), array.String() + "{}]"} {
		want := rawOf(t, new(Parser).Parse([]byte(text), 1, Options{}, now))
		if got, _ := inPieces(t, text, Options{}, func() int { return 1 + rng.IntN(3000) }); !slices.Equal(got, want) || len(want) < 4000 {
			t.Errorf("%.20q: %d records in pieces, %d at once", text, len(got), len(want))
		}
	}
}

func TestCutEndsWhereFramingEveryLineDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 0))
	others := []string{"", "plain", "\tat x", "[", "]", "{", `"a": 1`, "}", `[{"a":1},`, `INFO {"a":1}`}
	for range 3000 {
		var data []byte
		for range 1 + rng.IntN(12) {
			line := []string{textRecords[rng.IntN(len(textRecords))][0], others[rng.IntN(len(others))]}[rng.IntN(2)]
			data = append(append(data, line...), '\n')
		}
		data = data[:len(data)-rng.IntN(2)]
		options, flow := Options{Format: Format(Formats[rng.IntN(len(Formats))])}, Flow(rng.IntN(3))
		_, options.Context = Cut([]byte("INFO first\n"), &options, Ended)
		var f framer
		for f.start(data, &options, flow); f.next(); {
		}
		if length, _ := Cut(data, &options, flow); length != f.at && f.opening < 0 && (length != f.arrayStart || !f.has(inArray)) {
			t.Fatalf("%q as %s is cut at %d, not %d", data, options.Format, length, f.at)
		}
	}
}

func TestOnlyAQuietInputGivesUpItsLastRecord(t *testing.T) {
	options := Options{}
	data := []byte("INFO a\nERROR b\n\tat c\nINFO unfinish")
	if length, _ := Cut(data, &options, Quiet); string(data[length:]) != "INFO unfinish" {
		t.Errorf("quiet: %q is left", data[length:])
	}
	if length, _ := Cut(data, &options, Flowing); string(data[:length]) != "INFO a\n" {
		t.Errorf("flowing: %q is taken", data[:length])
	}
}

var notANumber = regexp.MustCompile(`^\[[-+]?(NaN|Inf|Infinity)\]$`)

func TestJSONTestSuite(t *testing.T) {
	file, err := os.Open("../../../shared/data/formats/jsontestsuite.tar.gz")
	if err != nil {
		t.Skip(err)
	}
	defer func() { _ = file.Close() }()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for files := tar.NewReader(unpacked); ; {
		header, err := files.Next()
		if err != nil {
			break
		}
		name := path.Base(header.Name)
		value, _ := io.ReadAll(files)
		body := `{"v":` + string(value) + "}"
		batch := new(Parser).ParseMessages([]Message{{Body: []byte(body)}}, Options{}, now)
		switch got := rawOf(t, batch); {
		case len(batch.Refused) > 0 && name[0] != 'y': // too deep
		case strings.HasPrefix(name, "y_") && (batch.Unparsed > 0 || len(got) != 1 || tokens([]byte(got[0])) != tokens([]byte(body))):
			t.Errorf("%s is not accepted: %q", name, got)
		case notANumber.Match(value):
			if !slices.Equal(got, []string{`{"v":[null]}`}) {
				t.Errorf("%s is not null: %q", name, got)
			}
		case strings.HasPrefix(name, "n_") && (batch.Unparsed != 1 || !slices.Equal(got, []string{body})):
			t.Errorf("%s is not kept as text: %q", name, got)
		}
		if line := string(value); strings.HasPrefix(name, "n_") && !strings.ContainsAny(line, "\r\n\ufeff") && strings.TrimSpace(line) != "" {
			if batch := new(Parser).Parse(value, 1, Options{}, now); len(batch.Refused) == 0 && !slices.Equal(rawOf(t, batch), []string{line}) {
				t.Errorf("%s alone is not kept as text", name)
			}
		}
		checked++
	}
	if checked < 280 {
		t.Errorf("only %d files", checked)
	}
}
