package parse

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/block"
)

// An input is a small file of one kind that devices write, with its right reading, which is model-labelled.
type input struct {
	Flags   []string
	Titles  bool             // text before the first reading does not count
	Records []map[string]any // as 'query -o json' prints them, but only the parts that matter
}

func readInputs(t testing.TB) (inputs map[string]input) {
	text, err := os.ReadFile("testdata/inputs/expected.json")
	if err == nil {
		err = json.Unmarshal(text, &inputs)
	}
	if err != nil {
		t.Fatal(err)
	}
	return inputs
}

// open gives the file, and the options that ingest would read it with.
func (in input) open(t testing.TB, name string) ([]byte, Options) {
	data, err := os.ReadFile(filepath.Join("testdata/inputs", name))
	options := Options{Device: name, IsDeviceDefault: true, Zone: time.UTC}
	if filepath.Ext(name) == ".csv" {
		options.Format = CSV
	}
	if len(in.Flags) > 0 && in.Flags[0] == "--encoding" {
		options.Encoding = in.Flags[1]
	} else if len(in.Flags) > 0 && err == nil {
		options.Zone, err = time.LoadLocation(in.Flags[1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return data, options
}

func TestWhatDevicesWrite(t *testing.T) {
	for name, in := range readInputs(t) {
		t.Run(name, func(t *testing.T) {
			data, options := in.open(t, name)
			var got []map[string]any
			for line := range strings.Lines(printed(t, new(Parser).Parse(data, 1, options, now))) {
				var record map[string]any
				if err := json.Unmarshal([]byte(line), &record); err != nil {
					t.Fatal(err)
				}
				if !in.Titles || len(got) > 0 || record["fields"] != nil {
					got = append(got, record)
				}
			}
			if len(got) != len(in.Records) {
				t.Fatalf("%d records, not %d: %v", len(got), len(in.Records), got)
			}
			for i, want := range in.Records {
				for key, value := range want {
					if !holds(got[i], key, value) {
						t.Errorf("record %d: %s is not %v in %v", i+1, key, value, got[i])
					}
				}
			}
		})
	}
}

func holds(record map[string]any, key string, want any) bool {
	if msg, _ := record["msg"].(string); key == "msg_contains" {
		return strings.Contains(msg, want.(string))
	}
	if field, ok := strings.CutPrefix(key, "fields."); ok {
		record, _ = record["fields"].(map[string]any)
		key = field
	}
	return reflect.DeepEqual(record[key], want)
}

// Routes have each stream's records read by themselves, which must not change them.
func TestRecordsReadAloneAreTheSame(t *testing.T) {
	for name, in := range readInputs(t) {
		data, options := in.open(t, name)
		all := new(Parser).Parse(data, 1, options, now)
		var alone string
		for _, ordinal := range all.Blocks[0].Ordinals {
			options.Only = []uint32{ordinal}
			alone += printed(t, new(Parser).Parse(data, 1, options, now))
		}
		if want := printed(t, all); alone != want {
			t.Errorf("%s\n got %swant %s", name, alone, want)
		}
		if starts := AppendStarts(nil, data, options); len(starts) != len(all.Blocks[0].Ordinals) {
			t.Errorf("%s has %d starts", name, len(starts))
		}
	}
}

func TestLinesComeBackAsTheyWereSent(t *testing.T) {
	for name, in := range readInputs(t) {
		data, options := in.open(t, name)
		eachRowOf(t, new(Parser).Parse(data, 1, options, now), func(f *block.Frame, row uint32) {
			if raw := f.AppendRaw(nil, row); f.IsLine(row) && !strings.Contains(string(options.decode(data, Ended)), string(raw)) {
				t.Errorf("%s: %q was not sent", name, raw)
			}
		})
	}
}
