package cold_test

import (
	"strings"
	"testing"

	"edgelog/cold"
)

func TestParseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"s3://logs":               "s3://logs",
		"S3://logs//edge/a b/":    "s3://logs/edge/a%20b",
		"file:///mnt/usb//logs/":  "file:///mnt/usb/logs",
		"file:///mnt/my disk/%3F": "file:///mnt/my%20disk/%3F",

		"oss://logs/edge?region=cn-hangzhou":                       "oss://logs/edge?region=cn-hangzhou",
		"s3://logs/?region=r1&endpoint=http%3A%2F%2FMinIO:9000%2F": "s3://logs?endpoint=http://minio:9000&region=r1",
		"s3://logs?addressing=path&endpoint=http://[::1]:9000":     "s3://logs?endpoint=http://[::1]:9000&addressing=path",
	} {
		for _, spelling := range []string{raw, want} {
			if got, err := cold.ParseURL(spelling); got != want || err != nil {
				t.Errorf("ParseURL(%q) = %q, %v; want %q", spelling, got, err, want)
			}
		}
	}
}

func TestBadURLsNameTheFixAndHideKeys(t *testing.T) {
	for raw, fix := range map[string]string{
		"":                                       "s3://BUCKET/PREFIX",
		"/mnt/usb":                               "file:///FULL/PATH",
		"https://id:hunter2@host/logs":           "s3://BUCKET/PREFIX",
		"file://mnt/usb":                         "three slashes",
		"file://id:hunter2@/usb":                 "three slashes",
		"file:///":                               "below the root",
		"file:///usb?region=r":                   "no settings",
		"file:///100%":                           "%25",
		"s3://":                                  "s3://BUCKET/PREFIX",
		"s3://a":                                 "3 characters",
		"s3://127.0.0.1:9000/logs":               "endpoint=http://HOST:PORT",
		"s3://id:hunter2@logs":                   "AWS_ACCESS_KEY_ID",
		"s3://id:hunter2/x@logs":                 "AWS_ACCESS_KEY_ID",
		"s3://logs?endpoint=http://id:hunter2@h": "AWS_ACCESS_KEY_ID",
		"s3://logs?secret=hunter2":               `unknown setting "secret"`,
		"s3://logs?endpoint=minio:9000":          "http://HOST:PORT",
		"s3://logs?endpoint=http://h/logs":       "ends after its host",
		"s3://logs?endpoint=http://h?region=r":   "join settings with &",
		"s3://logs?region=a&region=b":            "one value",
		"s3://logs?addressing=dns":               "path, virtual or domain",
		"s3://logs?addressing=domain":            "endpoint=https://DOMAIN",
		"oss://logs/edge":                        "region=",
	} {
		_, err := cold.ParseURL(raw)
		wantError(t, err, fix)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error shows the secret: %v", err)
		}
	}
}
