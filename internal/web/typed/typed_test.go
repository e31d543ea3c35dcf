package typed

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"edgelog/internal/alert"
	"edgelog/internal/query/filters"
)

var searches = map[string]string{
	`link  down`:               `[{q link  down}]`,
	`"link down" -"wlan 0"`:    `[{q link down} {not wlan 0}]`,
	`can't reach http://a?b=c`: `[{q can't reach http://a?b=c}]`,
	`"rssi":-120 <info> a->b`:  `[{q "rssi":-120 <info> a->b}]`,
	`rxInfo.rssi<-118`:         `[{where rxInfo.rssi < -118}]`,
	`temp>30 bar<4.2`:          `[{where temp > 30} {where bar < 4.2}]`,
	`hot temp > .5 AND x<>3`:   `[{q hot} {where temp > .5} {where x != 3}]`,
	`temp==39.4`:               `[{field temp=39.4}]`,
	`firmware="4.2.0"`:         `[{field firmware=4.2.0}]`,
	`fw=2.1_*`:                 `[{where fw LIKE '2.1\_%' ESCAPE '\'}]`,
	`"my key">='a b' in>1`:     `[{where "my key" >= 'a b'} {where "in" > 1}]`,
	`device:pump-*`:            `[{device pump-*}]`,
	`device="a*"`:              `[{where device = 'a*'}]`,
	`device!=pump-*`:           `[{where device IS NULL OR device NOT LIKE 'pump-%'}]`,
	`device!=007`:              `[{where device IS NULL OR device != '007'}]`,
	`level=ERROR`:              `[{level error}]`,
	`level<WARNING`:            `[{where level < 'warn'}]`,
	`where a=1 or b=2`:         `[{where a=1 or b=2}]`,
	`level=error or timeout`:   `for OR, write a SQL condition`,
	`level=error and timeout`:  `[{level error} {q timeout}]`,
	`a=1 or b=2`:               `for OR, write a SQL condition`,
	`temp=>30`:                 `=> is not a comparison`,
	`temp>`:                    `needs a value`,
	`fw="4.2`:                  `closing quote`,
	`rxInfo[0].rssi<1`:         `write rxInfo.rssi,`,
	`level=loud`:               `not one of trace`,
}

func TestRuleOf(t *testing.T) {
	search := filters.Flags{Devices: []string{"pump-*", "it's"}, Not: []string{"50%"}, Where: []string{"a > 1 or b > 1"}, Stream: "plant"}
	if err := errors.Join(search.SetLevel("WARNING"), search.AddField("in=7")); err != nil {
		t.Fatal(err)
	}
	const (
		ofParts  = `(device LIKE 'pump-%' OR device = 'it''s') AND level >= 'warn' AND coalesce(msg, '') NOT ILIKE '%50\%%' ESCAPE '\'`
		ofFields = `"in" IN (7, '7') AND (a > 1 or b > 1)`
	)
	for lasting, want := range map[string]alert.Spec{
		"":      {Stream: "plant", Match: ofParts + " AND " + ofFields},
		"10min": {Stream: "plant", When: ofFields, For: "10min", Where: ofParts},
	} {
		rule, err := RuleOf(search, lasting)
		var file struct{ Alerts map[string]alert.Spec }
		if err := errors.Join(err, toml.Unmarshal([]byte(rule.TOML), &file)); err != nil || !reflect.DeepEqual(file.Alerts["my-rule"], want) {
			t.Errorf("for %q it gave %v and\n%s", lasting, err, rule.TOML)
		}
	}
	if _, err := RuleOf(filters.Flags{Text: []string{"down"}}, "1h"); err == nil {
		t.Error("a text was taken for a state that can last")
	}
}

func TestSearch(t *testing.T) {
	for text, want := range searches {
		found, err := Search(text)
		if got := fmt.Sprint(found); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func FuzzSearch(f *testing.F) {
	for text := range searches {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if found, err := Search(text); err == nil && (len(found) == 0) != (strings.TrimSpace(text) == "") {
			t.Errorf("%q gave %v", text, found)
		}
	})
}

func TestReadRange(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2027, 1, 3, 12, 0, 0, 0, paris)
	for _, c := range [][3]string{
		{"2027-01-01 10:00", "11:00", "{2027-01-01T09:00:00Z 2027-01-01T10:00:00Z}"},
		{"2027-01-01 22:00", "02:00", "{2027-01-01T21:00:00Z 2027-01-02T01:00:00Z}"},
		{"23:00", "2027-01-02 01:00", "{2027-01-01T22:00:00Z 2027-01-02T00:00:00Z}"},
		{"10:00", "2027-01-01 11:00", "{2027-01-01T09:00:00Z 2027-01-01T10:00:00Z}"},
		{"2026-10-25", "2026-10-25", "{2026-10-24T22:00:00Z 2026-10-25T23:00:00Z}"},
		{"yesterday", "yesterday", "{2027-01-01T23:00:00Z 2027-01-02T23:00:00Z}"},
		{"31 Dec 10:00", "1 Jan 10:00:05", "{2026-12-31T09:00:00Z 2027-01-01T09:00:05Z}"},
		{"10 Mar 2021", "11 Mar 2021 00:00", "{2021-03-09T23:00:00Z 2021-03-10T23:00:00Z}"},
		{"90m", "now", "{90m }"},
		{"2026-11-31 10:00", "", `From: "2026-11-31 10:00" is not a time`},
		{"", "31 Nov", `To: "31 Nov" is not a time`},
		{"2027-01-02 10:00", "2027-01-01", "must end after it starts"},
	} {
		r, err := ReadRange(c[0], c[1], now)
		if got := fmt.Sprint(r); got != c[2] && (err == nil || !strings.Contains(err.Error(), c[2])) {
			t.Errorf("%s to %s: got %s, %v; want %s", c[0], c[1], got, err, c[2])
		}
	}
}
