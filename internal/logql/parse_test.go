package logql_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"edgelog/internal/logql"
	"edgelog/store"
)

var validQueries = []string{
	"vector(1)+vector(1)",
	"{}",
	"{device=\"a\", type!=\"b\", module=~\"w.*\", level!~\"info|debug\"} |= `` != \"x\" or `y` |~ `(?i)z` !~ \"\\\\d\" # why",
	`{stream="logs"} | json | logfmt | __error__="" | drop __error__, __error_details__ | keep device`,
	`{stream="logs"} | json ip="net.ip", first="rx[0].rssi", temp | (temp >= -1.5 or took < 2m30s) and size > 1KiB, a == 1 b != 2`,
	`sum by (level, detected_level) (count_over_time({stream="logs"} | drop __error__[15000ms]))`,
	`sum(rate(({stream="logs"} |= "a")[1d])) without (device) / 2 * (3 - -1)`,
	`max by () (count_over_time({stream="logs"}[5m] |= "a" | json | b > 1))`,
	`(sum(rate({}[1m] offset 1h)) or vector(0)) > bool 3 % 2 unless absent_over_time({device="a"}[5m]) and vector(1) != 2`,
	`topk by (level) (2, quantile_over_time(0.9, {service_name=~".+"} | json | unwrap duration(took) | __error__="" [5m]) by (device, level))`,
	`max(max_over_time({} |> "<_>timeout<_>" !> "a" | json | unwrap temp [5m])) <= stddev_over_time({} | unwrap msg [1h]) by ()`,
}

func TestParseAccepts(t *testing.T) {
	for _, text := range validQueries {
		if q, err := logql.Parse(text); err != nil || (q.Logs != nil) != strings.HasPrefix(text, "{") || (q.Logs == nil) == (q.Metric == nil) {
			t.Errorf("%s: %+v, %v", text, q, err)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		``:                                   "column 1 of the query: expected a selector",
		`{device=pump}`:                      `column 9 of the query: expected a quoted string, not "pump"`,
		`{device="é"`:                        "column 12 of the query: expected }, but the query ends",
		`{device="a}`:                        "this string has no end",
		`{} |~ "("`:                          "missing closing )",
		`{device=~"a)|(b"}`:                  "unexpected )",
		`{} | line_format "x"`:               "line_format is not supported",
		`{} | json | temp > "3"`:             "without quotes",
		`{} | json a="#.b"`:                  "expected a path",
		`sort(rate({}[1m]))`:                 "sort is not supported",
		`avg_over_time({}[1m])`:              "needs numbers",
		`{} | json | unwrap temp`:            "within a function",
		`rate({}[1m]) or 0`:                  "vector(0)",
		`rate({}[1m]) / on (a) rate({}[1m])`: "on is not supported",
		`rate({}[1M])`:                       "minutes or months",
		`rate({}[0s])`:                       "expected a range",
		`rate({}[$__auto])`:                  `"$" has no meaning`,
		`rate({}[1m]) ^ 3`:                   `"^" is not supported here`,
		strings.Repeat("(", 100):             "nested more than 32",
		"{} | " + strings.Repeat("(", 100):   "nested more than 32",
		strings.Repeat("rate({}[1m])+", 20):  "more than 8 selectors",
		strings.Repeat(" ", 20_000):          "longer than 16 KiB",

		"{} |~ `" + strings.Repeat("a{1000}", 50) + "`": "too large",
	} {
		if _, err := logql.Parse(text); !errors.Is(err, store.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.50s: got %v; want %q", text, err, cause)
		}
	}
}

// FuzzQuery also runs what parses: it must answer, or refuse as invalid.
func FuzzQuery(f *testing.F) {
	for _, text := range validQueries {
		f.Add(text)
	}
	db, _ := seeded(f, 1, 20)
	scope := logql.Scope{Store: db, Start: epoch, End: epoch.Add(time.Hour)}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := logql.Parse(text)
		if q.Logs != nil {
			_, _, err = q.Logs.Lines(t.Context(), scope, 10, false)
		} else if err == nil {
			_, err = logql.Evaluate(t.Context(), q.Metric, scope, time.Minute)
		}
		if err != nil && !errors.Is(err, store.ErrInvalid) {
			t.Fatal(err)
		}
	})
}
