package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/charmap"
)

func open(t testing.TB, settings, table string) (*View, error) {
	var spec Spec
	if err := toml.Unmarshal([]byte(settings), &spec); err != nil {
		t.Fatal(err)
	}
	return spec.Open("v", Environment{ReadFile: func(string) ([]byte, error) { return []byte(table), nil }})
}

// translate puts a ? after what is untranslated.
func translate(v *View, value string) string {
	a := v.fields[0].translate(nil, gjson.Parse(value))
	if a.failure != "" {
		return a.text + "?"
	}
	return a.text
}

func TestTranslations(t *testing.T) {
	for keys, cases := range map[string]map[string]string{
		``:                            {`1234567.50`: "1234567.50", `"a"`: "a", `null`: "", `{"a":1}`: `{"a":1}`},
		`, unit = "V"`:                {`1234567.50`: "1.234.567,50 V", `"-12"`: "-12 V", `1e3`: "1.000 V", `"n/a"`: "n/a?", `true`: "true?", `1e999999999`: "1e999999999?", `"1/2"`: "1/2?"},
		`, decimals = 2`:              {`2.675`: "2,68", `-0.001`: "0,00", `9007199254740993`: "9.007.199.254.740.993,00"},
		`, scale = 0.001`:             {`3712`: "3,712", `3000`: "3"},
		`, scale = 100, decimals = 0`: {`0.575`: "58"},
		`, enum = {0 = "Off", 0x10 = "Hex", "1.1" = "Old", true = "Yes", A = "a"}`: {
			`0`: "Off", `"0"`: "Off", `0.0`: "Off", `16`: "Hex", `"1.1"`: "Old", `"1.10"`: "1.10?", `true`: "Yes", `"a"`: "a?", `[0,7]`: "Off, 7?", `null`: ""},
		`, flags = {0 = "Run", 0x80 = "Hot", 63 = "Top", none = "Idle"}`: {
			`0`: "Idle", `129`: "Run, Hot", `"0x81"`: "Run, Hot", `7`: "Run, 0x6?", `9223372036854775809`: "Run, Top", `-1`: "-1?", `1.5`: "1.5?"},
	} {
		v, err := open(t, "thousands = '.'\ndecimal_mark = ','\nfields = [{field = 'f'"+keys+"}]", "")
		if err != nil {
			t.Fatal(err)
		}
		for value, want := range cases {
			if got := translate(v, value); got != want {
				t.Errorf("%s%s: got %q; want %q", value, keys, got, want)
			}
		}
	}
}

const tableView = `fields = [{field = "f", lookup = {csv = "t.csv", key = "fault_code", value = "text"}}]`

func TestTablesAsPeopleSaveThem(t *testing.T) {
	for _, table := range []string{
		"fault_code,text\n7,\"Lüfter, \"\"A\"\"\"",
		"Text;Fault Code;\r\n\r\n;;\r\n\"Lüfter, \"\"A\"\"\";007;\r\n",
		"sep=;\nFaults of the 3\" pump\n\nfault-code;note;text\n 7.0 ;a,b; \"Lüfter, \"\"A\"\"\"\nend of list\n",
		"note\tFAULT_CODE\ttext\r\t0x07\t\"Lüfter, \"\"A\"\"\"\r\t0x07\t\"Lüfter, \"\"A\"\"\"\r",
	} {
		if v, err := open(t, tableView, table); err != nil {
			t.Errorf("%q: %v", table, err)
		} else if got := translate(v, `[7,8]`); got != `Lüfter, "A", 8?` {
			t.Errorf("%q: got %s", table, got)
		}
	}
	latin, _ := charmap.Windows1252.NewEncoder().String("fault_code,text\n7,Lüfter\n")
	for table, want := range map[string]string{
		latin:                            "t.csv:2: this is not UTF-8",
		"fault_code,text\n7,a\n\n7,b\n":  `t.csv:4: "7" is both "a" and "b"`,
		"fault_code,text\n7,a, b\n":      "t.csv:2: the row has more cells",
		"fault_code,text\n7,\"a\n8,b\n":  "t.csv:2: a quote",
		"fault_code,text,Text\n7,a,b\n":  `t.csv:1: two columns are named "text"`,
		"code,text\n7,a\n":               `no row names the columns "fault_code" and "text"`,
		"fault_code,text\n" + manyRows(): "at most 50000 rows",
	} {
		if _, err := open(t, tableView, table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v; want %s", table, err, want)
		}
	}
}

func manyRows() string {
	var rows []byte
	for n := range maxTableRows + 1 {
		rows = fmt.Appendf(rows, "k%d,a\n", n)
	}
	return string(rows)
}

func FuzzTable(f *testing.F) {
	f.Add("title\nfault_code;text\n7;\"a\"\n")
	f.Fuzz(func(t *testing.T, table string) {
		if v, err := open(t, tableView, table); err == nil && translate(v, `7`) == "" {
			t.Error("a value is hidden")
		}
	})
}

func TestBadViews(t *testing.T) {
	for field, want := range map[string]string{
		`label = "a"`: "say which field",
		`field = "f", enum = {1 = "a"}, flags = {1 = "a"}`:         "it has enum and flags",
		`field = "f", enum = {1 = "a"}, unit = "V"`:                "do not go with enum",
		`field = "f", flags = {64 = "a"}`:                          `"64" is not a bit`,
		`field = "f", flags = {0x03 = "a"}`:                        `"0x03" is not a bit`,
		`field = "f", decimals = -1`:                               "decimals is -1",
		`field = "f", scale = inf`:                                 "scale must be",
		`field = "f", lookup = {key = "a"}`:                        "either csv or stream",
		`field = "f", http = {url = "http://{value}.example/"}`:    "after the host",
		`field = "f", http = {url = "file:///{value}"}`:            "after the host",
		`field = "f", http = {url = "http://a:b@example/{value}"}`: "token_file",
		`label = "a", template = "{a} {b"`:                         "stray brace",
		`label = "a", template = "{{a}}"`:                          "names no field",
		`label = "a", diff = {snapshot = "s"}`:                     "give the view a stream",
	} {
		if _, err := open(t, "fields = [{field = 'ok'}, {"+field+"}]", ""); err == nil ||
			!strings.HasPrefix(err.Error(), "views.v: field 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %s", field, err, want)
		}
	}
}

func TestCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var c cache
	c.put("used", cached{answer: answer{text: "kept"}})
	for n := range 100_000 {
		c.put(fmt.Sprint(n), cached{})
		if c.get("used").text != "kept" || len(c.newer)+len(c.older) > 2*cacheBytes/entryBytes {
			t.Fatalf("after %d it has %d and %d", n, len(c.newer), len(c.older))
		}
	}
}
