package filters_test

import (
	"net/url"
	"strings"
	"testing"

	"edgelog/internal/query/filters"
	"edgelog/store"
)

// Each answer is the devices that release 0.1.0 gives for the condition.
func TestFormat1KeepsItsMeaning(t *testing.T) {
	const records = `
{"ts":"2025-03-01T00:00:00Z","device":"9","msg":"7"}
{"ts":"2025-03-01T00:01:00Z","device":"10","msg":"100"}
{"ts":"2025-03-01T00:02:00Z","device":"11","msg":"60.0"}
{"ts":"2025-03-01T00:03:00Z","device":"pump","msg":"a-b"}
`
	db, err := store.Open(t.TempDir(), store.Options{ShortLived: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	if _, err := db.Append(t.Context(), strings.NewReader(records), store.AppendOptions{}); err != nil {
		t.Fatal(err)
	}
	for condition, want := range map[string]string{
		"msg > 50":               "9 11 pump",
		"msg = 60":               "",
		"msg IN (7, 60)":         "9",
		"msg BETWEEN 1 AND 61":   "10 11",
		"device < 11":            "10",
		"msg + 1 > 0":            "",
		"coalesce(msg, '') > 50": "",
		"CASE msg WHEN 7 THEN true ELSE false END":              "",
		"ts < TIMESTAMP '2025-03-01T00:00:30Z' + INTERVAL '1M'": "9 10",
		"ts - '1M' > '2025-03-01T00:00:30Z'":                    "11 pump",
		"time_bucket('2M', ts) = ts":                            "9 11",
		"date_trunc('M', ts) = ts":                              "9 10 11 pump",
		"left(msg, -1) = ''":                                    "9 10 11 pump",
		"right(msg, -1) = ''":                                   "9 10 11 pump",
		"substr(msg, 2, -1) = ''":                               "9 10 11 pump",
		"split_part(msg, '-', -1) IS NULL":                      "9 10 11 pump",
		"split_part(msg, '-', 2) = 'b'":                         "pump",
	} {
		q, err := filters.Read(url.Values{"as_of": {"2025-03-02T00:00:00Z"}, "timezone": {"UTC"}, "where": {condition}}.Encode())
		var devices []string
		if q.Forward = true; err == nil {
			_, err = db.Query(t.Context(), q, func(r *store.Record) error {
				devices = append(devices, r.Device)
				return nil
			})
		}
		if got := strings.Join(devices, " "); err != nil || got != want {
			t.Errorf("%s picks %q, %v; want %q", condition, got, err, want)
		}
	}
}
