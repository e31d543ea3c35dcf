package parse

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"edgelog/internal/storage/block"
)

func addSeeds(f *testing.F) {
	for _, test := range textRecords {
		f.Add(test[0])
	}
	f.Add("2026-07-01T10:00:00Z stdout P {\"a\":\n2026-07-01T10:00:00Z stdout F \"\\u00e9\"}\nweb-1  | ERROR a\nweb-1  |  b")
	f.Add(`{"log":"INFO a=\"b\" c=1\n","stream":"stdout","time":"2026-07-01T10:00:00Z"}` + "\n" + `{"log":" at\n","stream":"stdout"}`)
	f.Add(`<14>a: t/1 {"b":{"c":[1],"d":"\n"},"e":nan}` + "\n" + `m,a=b\ c d="\"",e=1i,f=t 17`)
	f.Add(`{"SYSLOG_IDENTIFIER":"a","MESSAGE":[65,10]}` + "\n" + `[{"bn":"a","bt":1,"n":"x"},{"t":2}]` + "\n" + `{"a":[{"ts":1,"values":{}}]}`)
	f.Add("title\ntime;a;\"b\"\r\n13/01/2026 10:00;1,5;\"x\"\"\ny\"\n;;\n1;2;3;4")
	f.Add("[{\"a\":1},\n{\"b\":[2]} ,x]\n{\n\"c\":\"\\\"\"\n}\n{\"d\":")
}

// checkMessage demands that a text record comes back byte for byte, and that its fields are JSON.
// A message with no time of its own may be a console's lines, unless it is syslog: then none may be lost.
func checkMessage(t *testing.T, body string, options Options) {
	message := Message{Body: []byte(body + "\r\n")}
	batch := new(Parser).ParseMessages([]Message{message}, options, now)
	want, count := body[padding([]byte(body)):], 0
	if records := rawOf(t, batch); (options.Format == Text || options.Format == Logfmt) && len(records) > 1 {
		checkNothingLost(t, want, records, func(gap string) bool { return strings.Trim(gap, " \t\r\n\ufeff\x00") == "" })
		message.Time = now
		batch = new(Parser).ParseMessages([]Message{message}, options, now)
	}
	eachRowOf(t, batch, func(f *block.Frame, row uint32) {
		if got := f.AppendRaw(nil, row); string(got) != want {
			t.Fatalf("got %q", got)
		}
		if fields := f.AppendFields(nil, row); len(fields) > 0 && !json.Valid(fields) {
			t.Fatalf("fields %q", fields)
		}
		count++
	})
	if count+len(batch.Refused) != 1 && strings.Trim(want, " \t\r\n") != "" {
		t.Fatalf("%d records", count)
	}
}

func fuzzMessages(f *testing.F, options Options) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, body string) { checkMessage(t, body, options) })
}

func FuzzText(f *testing.F)   { fuzzMessages(f, Options{Format: Text}) }
func FuzzLogfmt(f *testing.F) { fuzzMessages(f, Options{Format: Logfmt}) }

// FuzzInflux keeps to one line, since each further one would be a record.
func FuzzInflux(f *testing.F) {
	f.Add(`m\ n,a=b\ c d="\"\\",e=1i,f=t,g=1.e3 1782900000`)
	f.Fuzz(func(t *testing.T, body string) {
		checkMessage(t, strings.ReplaceAll(body, "\n", " "), Options{Format: Influx})
	})
}

func FuzzPattern(f *testing.F) {
	fuzzMessages(f, Options{Format: Text, Pattern: `(?:(?P<a>\d+)|(?P<level>[A-Z]+))+(?P<msg>(?P<b>.)?.*?)(?P<time>\d*)$`})
}

func FuzzSyslog(f *testing.F) {
	f.Add(uint8(13), `1 - h a 1 - [a b="\]"] m`)
	f.Add(uint8(30), "Mar  3 10:00:00 h ntpd[7]: step")
	f.Fuzz(func(t *testing.T, priority uint8, rest string) {
		checkMessage(t, "<"+string('0'+rune(priority%10))+">"+rest, Options{Format: Syslog})
	})
}

// checkNothingLost demands that records are runs of the input, in order, with only what may be left out between them.
func checkNothingLost(t *testing.T, text string, records []string, mayLeaveOut func(gap string) bool) {
	for _, raw := range records {
		gap, rest, found := strings.Cut(text, raw)
		if text = rest; !found || !mayLeaveOut(gap) {
			t.Fatalf("%q is not next; %q comes first", raw, gap)
		}
	}
	if !mayLeaveOut(text) {
		t.Fatalf("%q is lost", text)
	}
}

func FuzzCSV(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, rows string) {
		const header = "time;msg;ZZZ\n"
		options := Options{Format: CSV}
		_, options.Context = Cut([]byte(header), &options, Ended)
		got, refused := inPieces(t, rows, options, func() int { return 5 })
		if len(refused) == 0 && !strings.Contains(rows, "ZZZ") {
			checkNothingLost(t, rows, got, func(gap string) bool { return strings.Trim(gap, " \t\r\n;\"\ufeff\x00") == "" })
		}
	})
}

func FuzzLines(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		batch := new(Parser).Parse([]byte(text), 1, Options{Format: Text}, now)
		want := rawOf(t, batch)
		if got, _ := inPieces(t, text, Options{Format: Text}, func() int { return 3 }); !slices.Equal(got, want) {
			t.Fatalf("%q in pieces, %q at once", got, want)
		}
		if len(batch.Refused) == 0 {
			checkNothingLost(t, strings.TrimPrefix(text, "\ufeff"), want, func(gap string) bool { return strings.Trim(gap, " \t\r\n\ufeff\x00") == "" })
		}
	})
}

// checkWrapped demands that every line comes back as it was sent, with fields that are JSON, whatever is within it.
func checkWrapped(t *testing.T, text string) {
	for _, text := range []string{text, fmt.Sprintf(`{"log":%q,"stream":"stdout","time":"2026-07-01T10:00:00Z"}`, text+"\n"), "2026-07-01T10:00:00Z stdout F " + text} {
		batch := eachRow(t, text, Options{}, func(f *block.Frame, row uint32) {
			if raw := f.AppendRaw(nil, row); f.IsLine(row) && !strings.Contains(text, string(raw)) {
				t.Fatalf("%q comes back as %q", text, raw)
			}
			if fields := f.AppendFields(nil, row); len(fields) > 0 && !json.Valid(fields) {
				t.Fatalf("%q has the fields %q", text, fields)
			}
		})
		if count := len(timesOf(batch)) + len(batch.Refused); len(AppendStarts(nil, []byte(text), Options{})) != count {
			t.Fatalf("%q has %d records, and other starts", text, count)
		}
		rules := Fields{Drop: []string{"a"}, Redact: []Redaction{{Pattern: "z+"}, {Field: "b", With: "\"\n"}}}
		rawOf(t, new(Parser).Parse([]byte(text), 1, Options{Fields: rules}, now))
	}
}

func FuzzWrapped(f *testing.F) {
	addSeeds(f)
	f.Fuzz(checkWrapped)
}

// TestSplicedInputs joins pieces of real kinds of input, which reaches further than changing single bytes.
func TestSplicedInputs(t *testing.T) {
	pieces := []string{"\n", "\n", " ", "\t", `"`, `\`, "[", "]", "(", ":", "|", "=", ",", "\x1b[0m", "\x00\x00\x00\x00", "E", "\xff", "\r"}
	inputs := readInputs(t)
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		data, _ := inputs[name].open(t, name)
		pieces = append(pieces, string(data))
	}
	for _, test := range textRecords {
		pieces = append(pieces, test[0])
	}
	rng := rand.New(rand.NewPCG(9, 0))
	for range 300 {
		text := pieces[rng.IntN(len(pieces))]
		for range 1 + rng.IntN(3) {
			piece, at := pieces[rng.IntN(len(pieces))], rng.IntN(len(text)+1)
			piece = piece[rng.IntN(len(piece))*rng.IntN(2):]
			text = text[:at] + piece[:1+rng.IntN(len(piece))] + text[min(len(text), at+rng.IntN(4)*rng.IntN(30)):]
		}
		checkWrapped(t, text)
	}
}

// FuzzAuto demands that no letter is lost, whatever the input is taken for and wherever it is cut.
func FuzzAuto(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = `{"a":1}` + "\n" + text // so no line is a header
		got, refused := inPieces(t, text, Options{}, func() int { return 4 })
		if all := strings.Join(got, ""); len(refused) == 0 && strings.Count(all, "z") < strings.Count(text, "z") {
			t.Fatalf("got %q", got)
		}
		rules := Fields{Drop: []string{"a", "pid"}, Keep: []string{"b*"}, Redact: []Redaction{{Pattern: "z+"}, {Field: "bb"}}}
		rawOf(t, new(Parser).Parse([]byte(text[8:]), 1, Options{Fields: rules}, now))
	})
}
