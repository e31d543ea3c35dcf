package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/store"
)

const oneDay = 24 * time.Hour

func TestLifeCycleSettings(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "shared")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	path := save(t, `disk = "1GB"
when_full = "drop-oldest"
upload_rate = "100KiB/s"
schedule = [{ from = "8:00", until = "24:00", upload_rate = "pause", merge_rate = "2MB/s" }]
[cold.archive]
url = "s3://audit/edge"
storage_class = "standard_ia"
keys_file = "`+save(t, "AWS_ACCESS_KEY_ID=own\nAWS_SECRET_ACCESS_KEY=own")+`"
[streams.audit]
cold = "archive"
upload_after = "1h"
[streams.debug]
cold = "default"
hot_window = "1d"
retention = "2d"
[streams.logs]
hot_window = "7d"
retention = "1y"`)
	cfg := load(t, map[string]string{"config": path, "gateway": "g", "cold": "s3://logs/edge", "retention": "90d", "disk": "2GiB"})
	want := store.Options{Memory: store.DefaultMemory, Gateway: "g", Cold: "s3://logs/edge", HotWindow: 7 * oneDay, Disk: 2 << 30, DropOldest: true,
		Rates:    compact.Rates{Upload: 100 << 10},
		Schedule: []compact.Shift{{From: 8 * time.Hour, Rates: compact.Rates{Upload: compact.Paused, Merge: 2e6}}},
		Streams: map[string]store.Stream{
			"audit": {Cold: "s3://audit/edge", UploadAfter: time.Hour},
			"debug": {HotWindow: oneDay, Retention: 2 * oneDay},
			"logs":  {HotWindow: 7 * oneDay, Retention: 90 * oneDay},
		}}
	if got := cfg.StoreOptions(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	options, err := cfg.ColdOptions()
	access := options.Access
	if err != nil || access["s3://logs/edge"].Keys.ID != "shared" ||
		!reflect.DeepEqual(access["s3://audit/edge"], cold.Access{Keys: cold.Keys{ID: "own", Secret: "own"}, StorageClass: "STANDARD_IA"}) {
		t.Errorf("got %v, %v", access, err)
	}
	text, err := cfg.TOML()
	if again := load(t, map[string]string{"config": save(t, string(text))}); err != nil || !reflect.DeepEqual(again.StoreOptions(), want) {
		t.Errorf("what was shown reads back as %+v:\n%s", again.StoreOptions(), text)
	}
}

func TestLifeCycleMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"\ndisk = 50":                ":2: 50 is too little disk",
		"when_full = 'drop'":         `"refuse" or "drop-oldest"`,
		"upload_rate = '1Mb/s'":      "is not a rate",
		"upload_rate = '1MiB'":       "is not a rate",
		"upload_rate = '0B/s'":       "too slow",
		"merge_rate = 'pause'":       "only a [[schedule]]",
		"[[schedule]]\nfrom = '8am'": "not a time of day",
		"[[schedule]]\nfrom = '08:00'\nupload_rate = 'pause'":     "two different times",
		"[streams.a]\nretention = '0s'":                           `or "forever"`,
		"[streams.a]\nretention = '1m'":                           "write 1min for minutes, or 1mo for months",
		"[streams.a]\nhot_window = '1M'":                          "write 1min for minutes, or 1mo for months",
		"[streams.a]\ndrop_when = \"ts < now() - INTERVAL '6m'\"": "could mean minutes or months",
		"[streams.a]\nretention = 30":                             "not a duration",
		"[streams.a]\ncold = 's3://id:secret@logs'":               "takes the name of a tier",
		"[cold.a]\nkeys_file = 'k'":                               "cold.a: give its url",
		"[cold.a]\nurl = 'file:///a'\nstorage_class = 'X'":        "a folder has no",
		"[cold.a]\nurl = 's3://logs'\nstorage_class = 'glacier'":  "cannot be read back",
		"cold.a.url = 'file:///a'\ncold.b.url = 'file:///a/'":     "the same url",
	} {
		_, err := Load(map[string]string{"config": save(t, text)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v; want %s", text, err, want)
		}
	}
}

func TestARouteKeepsTheUploadAfterOfLogs(t *testing.T) {
	cfg := load(t, map[string]string{"config": save(t, `
routes = [{ when = "a = 1", stream = "bare" }, { when = "a = 2", stream = "later" }, { when = "a = 3", stream = "sooner" }]
cold = { main.url = "file:///main", own.url = "file:///own" }
[streams]
logs   = { upload_after = "1h", cold = "main" }
later  = { upload_after = "1d", cold = "own" }
sooner = { upload_after = "5min" }
named  = {}`)})
	want := map[string]store.Stream{
		"logs":   {UploadAfter: time.Hour, Cold: "file:///main"},
		"bare":   {UploadAfter: time.Hour, Cold: "file:///main"},
		"later":  {UploadAfter: time.Hour, Cold: "file:///own"},
		"sooner": {UploadAfter: 5 * time.Minute, Cold: "file:///main"},
		"named":  {},
	}
	for name, want := range want {
		want.HotWindow = 30 * oneDay
		if got := cfg.StoreOptions().StreamOptions(name); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
